package effect

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// cmdShell follows a command line of cmd.exe.
type cmdShell struct {
	call
	variables map[string]string // by upper-case name
}

// startCmd handles the command line of cmd.exe. Git Bash needs its /c written //c.
func (c call) startCmd(args []string) {
	i := slices.IndexFunc(args, func(arg string) bool { return oneOf(strings.ToLower(arg), "/c", "//c", "/k") })
	if i < 0 {
		return
	}
	words := slices.Clone(args[i+1:])
	for j, word := range words {
		if strings.Contains(word, " ") {
			words[j] = `"` + word + `"`
		}
	}
	line := strings.Join(words, " ")
	// From a line that starts with a quote, cmd takes that and the last one, wherever it stands.
	if end := strings.LastIndex(line, `"`); end > 0 && line[0] == '"' {
		line = line[1:end] + line[end+1:]
	}
	c.cmd(line)
}

// batchFile follows a batch file up to its first jump, and of its conditions only `if exist`. A jump
// that only an error leads to does not count, unless that may be the error of a cd.
func (c call) batchFile(name string) {
	const (
		cd      = `^\s*@?(cd|pushd)\s+(/d\s+)?"?[^%\s"/].*\n.*`
		remark  = `^\s*@?(rem\b.*|::.*|echo[^>&|\n]*$)`
		onError = `(\|\||\bif\s+(errorlevel 1|%errorlevel% neq 0))\s*(\([^()]*\)|(goto|exit)\b.*)`
	)
	c.scriptFile(name, nil, func(text string) {
		text = regexp.MustCompile(`(?im)(`+cd+`)|`+remark+`|`+onError).ReplaceAllString(text, "$1")
		stop := regexp.MustCompile(`(?im)\b(goto|exit)\b|^\s*@?if\s+(not\s+)?("|%|/i|defined|errorlevel)`).FindStringIndex(text + "\nexit")
		c.cmd(strings.ReplaceAll(text[:min(stop[0], len(text))], "%~dp0", filepath.Dir(c.target(name))+"/"))
	})
}

func (c call) cmd(source string) {
	c.expanded += len(source)
	shell := cmdShell{c, map[string]string{}}
	var line strings.Builder
	quoted := false
	for i := 0; i < len(source); i++ {
		switch next := source[i]; {
		case next == '"' || quoted && next != '\n':
			quoted = quoted != (next == '"')
			line.WriteByte(next)
		case next == '^' && i+1 < len(source):
			i++
			line.WriteByte(source[i])
		case next == '&' || next == '|' || next == '\n':
			shell.line(line.String())
			line.Reset()
			quoted = false
		case next == '>' || next == '(' || next == ')':
			line.WriteString(" " + string(next) + " ")
		default:
			line.WriteByte(next)
		}
	}
	shell.line(line.String())
}

func (s *cmdShell) line(line string) {
	parts := strings.Split(line, "%")
	var expanded strings.Builder
	for i := 0; i < len(parts) && !s.stopped(); i++ {
		expanded.WriteString(parts[i])
		if i+2 < len(parts) && parts[i+1] != "" && !strings.Contains(parts[i+1], " ") {
			i++
			value := s.variable(strings.ToUpper(parts[i]))
			s.expanded += len(value)
			expanded.WriteString(value)
		} else if i+1 < len(parts) {
			expanded.WriteByte('%')
		}
	}
	var args []string
	words := splitQuoted(expanded.String(), `"`)
	for i := 0; i < len(words); i++ {
		if words[i] != ">" {
			args = append(args, words[i])
			continue
		}
		kind := Overwrite
		i++
		if first(after(words, i)) == ">" {
			kind, i = Append, i+1
		}
		if kind == Overwrite && oneOf(strings.ToLower(strings.Join(args, " ")), "type nul", "echo.", "break") {
			kind = Erase
		}
		s.with(words).write(kind, s.paths([]string{first(after(words, i))})...)
	}
	defer s.doubtMoves(s.steps + 1)
	s.command(args)
}

func (s *cmdShell) variable(name string) string {
	if value, ok := s.variables[name]; ok {
		return value
	}
	switch name {
	case "CD":
		return s.dir
	case "USERPROFILE":
		return expandHome("~")
	case "TEMP", "TMP":
		return os.TempDir()
	}
	if value, ok := os.LookupEnv(name); ok {
		return value
	}
	return unknown
}

func (s *cmdShell) command(args []string) {
	if len(args) == 0 || !s.enter() {
		return
	}
	defer s.leave()
	c := s.with(args)
	name, switches, _ := strings.Cut(strings.ToLower(strings.TrimPrefix(args[0], "@")), "/")
	var operands []string
	for _, arg := range args[1:] {
		if isSwitch(arg) {
			switches += strings.ToLower(arg)
		} else if arg != ")" {
			operands = append(operands, arg)
		}
	}
	recursive := slices.Contains(strings.Split(switches, "/"), "s")
	switch name {
	case "rem":
	case "(", ")", "else", "call":
		s.command(args[1:])
	case "if":
		condition := slices.IndexFunc(args, func(arg string) bool {
			return oneOf(strings.ToLower(arg), "exist", "defined", "errorlevel") || strings.Contains(arg, "==")
		})
		if condition >= 0 && (args[condition] == "==" || !strings.Contains(args[condition], "==")) {
			condition++
		}
		s.command(after(args, max(condition, 0)+1))
	case "for": // for %f in ( items ) do command
		if open, end := slices.Index(args, "("), slices.Index(args, ")"); open > 2 && end > open {
			for _, item := range s.paths(args[open+1 : end]) {
				s.command(supply(after(args, end+2), args[open-2], item))
			}
		}
	case "set":
		variable, value, _ := strings.Cut(strings.Join(operands, " "), "=")
		s.variables[strings.ToUpper(variable)] = value
		if strings.EqualFold(variable, BypassVariable) {
			s.bypass = value == "1"
		}
	case "cd", "chdir", "pushd":
		s.dir = c.enterIfThere(first(s.paths([]string{strings.Join(operands, " ")})))
	case "cd..":
		s.dir = c.entering(filepath.Dir(s.dir))
	case "rd", "rmdir":
		c.remove(recursive, s.paths(operands)...)
	case "del", "erase":
		for _, operand := range operands {
			c.del(operand, recursive)
		}
	case "move":
		c.transfer("mv", options{operands: s.paths(operands)})
	case "copy":
		c.transfer("cp", options{operands: s.paths(operands)})
	case "ren", "rename":
		source := first(s.paths([]string{first(operands)}))
		c.move(source, filepath.Join(filepath.Dir(source), last(operands)), false)
	default:
		c.with(nativeArguments(args)).run()
		return
	}
	c.emit(Run, "")
}

// isSwitch tells /s, //s, /s/q and /a:h from a path.
func isSwitch(arg string) bool {
	return len(arg) > 1 && arg[0] == '/' && !slices.ContainsFunc(strings.Split(arg, "/"), func(part string) bool {
		return len(part) > 1 && part[1] != ':' && part[0] != '-'
	})
}

// del deletes files: those that match, or all in a folder; with /s, in the folders below too.
func (c call) del(operand string, recursive bool) {
	path := filepath.Clean(c.absolute(c.dir, strings.ReplaceAll(operand, `\`, "/")))
	if c.isDir(path) {
		path = filepath.Join(path, "*")
	}
	if !recursive {
		c.remove(false, c.paths([]string{path})...)
		return
	}
	glob := strings.ToLower(strings.Replace(filepath.Base(path), "*.*", "*", 1))
	visited := 0
	// The walk reports no errors: what cannot be listed cannot be deleted.
	_ = filepath.WalkDir(filepath.Dir(path), func(file string, entry fs.DirEntry, err error) error {
		visited++
		if err != nil || visited > maxFound || c.stopped() {
			return filepath.SkipDir
		}
		if !entry.IsDir() && doublestar.MatchUnvalidated(glob, strings.ToLower(entry.Name())) {
			c.touch(Remove, file)
		}
		return nil
	})
}
