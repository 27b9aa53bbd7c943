package effect

import (
	"regexp"
	"strings"
)

// interpret follows the code that another language's interpreter is given on its command line or
// standard input. Its files are not read.
func (c call) interpret(program string, args []string) {
	language := strings.TrimRight(program, "0123456789.")
	var flags, valued string // those that give code, and the others that take a value
	switch language {
	case "python", "py":
		flags, valued = "-c", " -m -W -X"
	case "node", "nodejs", "bun", "tsx":
		flags, valued = "-e -p --eval --print", " -r --require --import --run"
	case "perl", "ruby", "osascript":
		flags, valued = "-e -E", " -I -M -r"
	case "php":
		flags = "-r"
	case "awk", "gawk":
		c.code(language, first(parseOptions(args, "-F -v -f").operands))
		return
	default:
		return
	}
	o := parseLeadingOptions(args, flags+valued)
	if language == "node" && o.has("--run") {
		c.packageScripts(o.value("--run"), o.operands)
	}
	code := strings.Join(o.values(strings.Fields(flags)...), "\n")
	if code == "" && oneOf(first(o.operands), "", "-") && !o.has("-m") {
		code = c.stdin.text()
	}
	c.code(language, code)
}

// literalMark stands for a string literal in the outline of some code.
const literalMark = "\x01"

// code follows the calls that hand string literals to a shell, start a program with them, or delete them.
func (c call) code(language, code string) {
	if !strings.ContainsAny(code, "\"'`") {
		return
	}
	outline, literals := c.outline(language, code)
	if strings.Contains(outline, "chdir") || regexp.MustCompile(`cwd *[=:]`).MatchString(outline) {
		c.dir = "/" + unknown
	}
	c.stdin = nil
	// A function, its leading literals, and the sign after them; or a literal by itself.
	calls := regexp.MustCompile(`([\w.]*)[\s(\[]*(\x01(?:[\s,\[]+\x01)*)\s*(\.split|.?)`)
	for _, match := range calls.FindAllStringSubmatch(outline, -1) {
		function, next := match[1], match[3]
		words := literals[:strings.Count(match[2], literalMark)]
		literals = literals[strings.Count(match[0], literalMark):]
		if oneOf(next, "+", "%", ".", "/") { // it is only a part of the argument
			words[len(words)-1] = strings.NewReplacer("%s", unknown, "{}", unknown).Replace(last(words)) + unknown
		}
		switch {
		case deletes(function):
			c.with([]string{function, words[0]}).remove(true, expandHome(words[0]))
		case !starts(function):
		case len(words) == 1 && !strings.Contains(match[0], "["):
			c.bash(words[0], nil)
		case next == ",":
			c.with(supply(words, "", unknown)).run()
		default:
			c.with(words).run()
		}
	}
}

// outline returns code without its comment lines and with a mark for each string literal, and the literals.
func (c call) outline(language, code string) (outline string, literals []string) {
	tokens := regexp.MustCompile(`(?sm)^[ \t]*(#|//)[^\n]*|(\b[rf])?(""".*?"""|'''.*?'''|"(\\.|[^"\\])*"|'(\\.|[^'\\])*'|` + "`[^`]*`)")
	interpolation := regexp.MustCompile(`[$#]?\{[^}]*\}`)
	unescaper := strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, `'`, `\n`, "\n")
	backticksRun := oneOf(language, "perl", "ruby", "php")
	code = strings.NewReplacer(literalMark, "", "os.path.expanduser", "").Replace(code)
	return tokens.ReplaceAllStringFunc(code, func(token string) string {
		quoted := strings.TrimLeft(token, "rf")
		if strings.IndexAny(quoted, "\"'`") != 0 {
			return ""
		}
		width := 1
		if len(quoted) >= 6 && quoted[0] == quoted[1] {
			width = 3
		}
		text := unescaper.Replace(quoted[width : len(quoted)-width])
		if token[0] == 'f' || token[0] == '`' || backticksRun && token[0] == '"' {
			text = interpolation.ReplaceAllString(text, unknown)
		}
		if oneOf(language, "perl", "php") && token[0] != '\'' {
			text = strings.ReplaceAll(text, "$", unknown)
		}
		literals = append(literals, text)
		if token[0] == '`' && backticksRun {
			return " system(" + literalMark + ")"
		}
		return literalMark
	}), literals
}

func starts(function string) bool {
	owner, name := splitFunction(function)
	if oneOf(name, "run", "call", "exec", "spawn") { // databases and patterns have these too
		return oneOf(owner, "", "subprocess", "sp", "child_process", "cp")
	}
	return oneOf(name, "system", "popen", "Popen", "check_call", "check_output", "getoutput", "getstatusoutput",
		"execSync", "spawnSync", "execFile", "execFileSync", "shell_exec", "passthru", "script") // AppleScript's `do shell script`
}

func deletes(function string) bool {
	_, name := splitFunction(function)
	return oneOf(function, "os.remove", "fs.rm", "fs.promises.rm", ".promises.rm", "File.delete") ||
		oneOf(name, "rmtree", "unlink", "unlinkSync", "rmSync", "rmdirSync", "rm_rf", "rm_r", "remove_tree")
}

func splitFunction(function string) (owner, name string) {
	dot := strings.LastIndex(function, ".")
	return function[:max(dot, 0)], function[dot+1:]
}
