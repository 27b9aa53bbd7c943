// Package text turns names, sizes and times into words for people, and their words back.
package text

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Escape makes s safe to print on one line: control characters and bytes that are not UTF-8
// become backslash escapes.
func Escape(s string) string {
	if !strings.ContainsFunc(s, unprintable) {
		return s
	}
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == '\n':
			out.WriteString(`\n`)
		case r == '\t':
			out.WriteString(`\t`)
		case unprintable(r):
			for _, b := range []byte(s[:size]) {
				fmt.Fprintf(&out, `\x%02x`, b)
			}
		default:
			out.WriteRune(r)
		}
		s = s[size:]
	}
	return out.String()
}

// EscapeLines is Escape for a message that may have several lines.
func EscapeLines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = Escape(line)
	}
	return strings.Join(lines, "\n")
}

// Quote returns s as one shell word, safe to print and to paste.
func Quote(s string) string {
	switch {
	case strings.ContainsFunc(s, unprintable):
		return "$'" + Escape(strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(s)) + "'"
	// cmd.exe knows no single quotes, and it reads these as PowerShell and Git's bash do.
	case runtime.GOOS == "windows" && strings.ContainsFunc(s, special) && !strings.ContainsAny(s, "\"$`%!") && !strings.Contains(s+`\`, `\\`):
		return `"` + s + `"`
	case s == "" || strings.ContainsFunc(s, special):
		return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
	}
	return s
}

func unprintable(r rune) bool {
	return r == utf8.RuneError || unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func special(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-+=.,/:@%", r)
}

// Words returns args as a command line.
func Words(args []string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = Quote(arg)
	}
	return strings.Join(quoted, " ")
}

// CommandWord returns a program's path as both sh and PowerShell take it. Its first character stays
// outside the quotes, or PowerShell would see a string and no command.
func CommandWord(program string) string {
	program = filepath.ToSlash(program)
	if Quote(program) == program && !strings.Contains(program, ",") {
		return program
	}
	return program[:1] + "'" + strings.NewReplacer("'", `'"'"'`, "’", `'"’"'`, "‘", `'"‘"'`).Replace(program[1:]) + "'"
}
