package effect

import (
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/pattern"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// prints returns the output of the programs that commonly produce another's operands.
func (c call) prints(name string, args []string) output {
	switch name {
	case "echo":
		return func() string { return echo(args) }
	case "printf":
		return func() string { return printf(args) }
	case "pwd":
		return printed(c.dir + "\n")
	case "mktemp":
		return c.mktemp(parseOptions(args, "-p --suffix"))
	case "which":
		return printed(printedLines(args))
	case "pgrep", "pidof":
		if slices.ContainsFunc(args, namesKeepfs) {
			return printed(keepfsProcess + "\n")
		}
	case "dirname", "basename", "realpath", "readlink":
		return func() string { return c.pathName(name, parseOptions(args, "")) + "\n" }
	case "ls":
		return func() string { return c.ls(parseOptions(args, "")) }
	case "tee":
		return c.stdin
	case "cat", "sort", "uniq", "tac":
		return c.input(parseOptions(args, "-k -t -o").operands)
	case "head", "tail":
		return func() string { return c.someLines(name, args) }
	case "grep", "egrep":
		return func() string { return c.grep(parseOptions(args, "-e")) }
	case "cut":
		return func() string { return c.cut(parseOptions(args, "-d -f -c -b")) }
	case "awk", "gawk":
		return func() string { return c.awk(parseOptions(args, "-F -v -f")) }
	case "sed":
		return func() string { return c.sed(args) }
	case "tr":
		if len(args) == 2 && len(unescape(args[0])) == 1 && len(unescape(args[1])) == 1 {
			return func() string { return strings.ReplaceAll(c.stdin.text(), unescape(args[0]), unescape(args[1])) }
		}
	}
	return nil
}

func echo(args []string) string {
	end, escapes := "\n", false
	for ; oneOf(first(args), "-n", "-e", "-ne", "-en", "-E"); args = args[1:] {
		escapes = escapes || strings.Contains(args[0], "e")
		if strings.Contains(args[0], "n") {
			end = ""
		}
	}
	if escapes {
		return unescape(strings.Join(args, " ")) + end
	}
	return strings.Join(args, " ") + end
}

func printf(args []string) string {
	if first(args) == "--" {
		args = args[1:]
	}
	var out strings.Builder
	for format, rest := first(args), after(args, 1); out.Len() < MaxSource && strings.Count(format, "%") < maxDepth; {
		text, used, err := expand.Format(&expand.Config{}, format, append([]string{}, rest...))
		if err != nil {
			break
		}
		out.WriteString(text)
		rest = after(rest, used)
		if used == 0 || len(rest) == 0 {
			return out.String()
		}
	}
	return unknown
}

// unescape reads backslash escapes such as \n.
func unescape(s string) string { return printf([]string{strings.ReplaceAll(s, "%", "%%")}) }

func (c call) mktemp(o options) output {
	dir := os.TempDir()
	if given := o.value("-p", "--tmpdir"); given != "" {
		dir = c.target(given)
	}
	name := filepath.Join(dir, fmt.Sprint("tmp.", unknown, c.steps))
	c.made[proc.Physical(name)] = o.has("-d", "--directory")
	return printed(name + "\n")
}

func (c call) pathName(program string, o options) string {
	name := first(o.operands)
	switch {
	case name == "" || !Known(name):
		return unknown
	case program == "dirname":
		return path.Dir(strings.TrimSuffix(name, "/"))
	case program == "basename":
		return strings.TrimSuffix(path.Base(name), first(o.operands[1:]))
	}
	return c.target(name)
}

func (c call) ls(o options) string {
	if o.has("-l", "-R", "-I", "--ignore") {
		return unknown
	}
	if len(o.operands) == 0 {
		o.operands = []string{"."}
	}
	var names []string
	for _, operand := range o.operands {
		entries, err := os.ReadDir(c.target(operand))
		if err != nil || o.has("-d") {
			names = append(names, operand)
			continue
		}
		for _, entry := range entries {
			if entry.Name()[0] != '.' || o.has("-a", "-A") {
				names = append(names, entry.Name())
			}
		}
	}
	if o.has("-t", "-S", "-r") {
		return printedLines(names) + unordered
	}
	return printedLines(names)
}

// unordered ends a listing whose order is not known, so that head and tail do not guess.
const unordered = unknown + "\n"

// willHold notes what a file is to hold, so that a script or a list of names can be made and used in one line.
func (c call) willHold(name string, content output) {
	reading := false
	c.written[c.target(name)] = func() string {
		if reading { // it is made from itself
			return unknown + "\n"
		}
		reading = true
		defer func() { reading = false }()
		return content.text()
	}
}

// content returns the text of a file, if it is small and plain.
func (c call) content(name string) output {
	if substituted, ok := c.parent.substitution(name); ok {
		return substituted
	}
	if name == "-" || name == "/dev/stdin" {
		return c.stdin
	}
	path := name // /dev/fd/3 would resolve to one of the guard's own
	if !strings.HasPrefix(name, "/dev/fd/") {
		path = c.target(name)
	}
	if written, ok := c.written[path]; ok || path == name && strings.HasPrefix(name, "/dev/") {
		return written
	}
	return func() string {
		if info, err := os.Stat(c.today(path)); err != nil || info.Size() > MaxSource || c.stopped() {
			return unknown + "\n"
		}
		text := readPlain(c.today(path), MaxSource)
		c.expanded += len(text)
		return text
	}
}

// beginning is content for a file of any size, of which it reads up to limit bytes.
func (c call) beginning(name string, limit int) string {
	path := c.target(name)
	if written, ok := c.written[path]; ok {
		return written.text()
	}
	return readPlain(c.today(path), limit)
}

func readPlain(path string, limit int) string {
	// Files in /proc claim to be empty, and may block.
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		if file, err := os.Open(path); err == nil {
			defer func() { _ = file.Close() }()
			if text, err := io.ReadAll(io.LimitReader(file, int64(limit))); err == nil {
				return string(text)
			}
		}
	}
	return unknown + "\n"
}

// input returns what a filter reads: its files, or without any the standard input.
func (c call) input(files []string) output {
	if len(files) == 0 {
		return c.stdin
	}
	return func() string {
		var all strings.Builder
		for _, file := range files {
			if file != "/dev/null" && !c.stopped() {
				all.WriteString(c.content(file).text())
			}
		}
		return all.String()
	}
}

func (c call) someLines(program string, args []string) string {
	if _, err := strconv.Atoi(first(args)); err == nil {
		args = append([]string{"-n", args[0][1:]}, args[1:]...) // head -3
	}
	o := parseOptions(args, "-n --lines")
	count, lines := o.value("-n", "--lines"), c.input(o.operands).lines()
	n, err := strconv.Atoi(count)
	switch {
	case len(o.given) == 0:
		n = 10
	case n < 0 && program == "head":
		n = max(len(lines)+n, 0)
	case err != nil || n < 0:
		return unknown
	}
	switch {
	case !Known(last(lines)):
		return unknown
	case program == "head":
		return printedLines(lines[:min(n, len(lines))])
	case strings.HasPrefix(count, "+"):
		return printedLines(after(lines, n-1))
	}
	return printedLines(after(lines, len(lines)-n))
}

func (c call) grep(o options) string {
	patterns, files := o.values("-e"), o.operands
	if len(patterns) == 0 {
		patterns, files = []string{first(files)}, after(files, 1)
	}
	expression := strings.ReplaceAll(strings.Join(patterns, "|"), `\|`, "|")
	for _, given := range o.given {
		switch given.name {
		case "-i":
			expression = "(?i)" + expression
		case "-x":
			expression = "^(" + expression + ")$"
		case "-v", "-E", "-e", "-F":
		default:
			return unknown
		}
	}
	matcher, err := regexp.Compile(expression)
	if err != nil || !Known(expression) || len(expression) > proc.MaxPath {
		return unknown
	}
	lines := c.input(files).lines()
	if !o.has("-v") && namesKeepfs(expression) && slices.Equal(lines, []string{unknown}) { // ps aux | grep keepfs
		return keepfsProcess + "\n"
	}
	return printedLines(slices.DeleteFunc(lines, func(line string) bool {
		return Known(line) && matcher.MatchString(line) == o.has("-v")
	}))
}

// wildcard returns a test for a shell pattern in which * matches slashes too.
func wildcard(glob string, foldCase bool) func(string) bool {
	mode := pattern.EntireString
	if foldCase {
		mode |= pattern.NoGlobCase
	}
	if expression, err := pattern.Regexp(glob, mode); err == nil && len(glob) <= proc.MaxPath {
		if matcher, err := regexp.Compile(expression); err == nil {
			return matcher.MatchString
		}
	}
	return func(s string) bool { return s == glob }
}
