package effect

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Whether a call only reads is told from its text, in which every branch counts. The analysis
// skips branches and later passes of loops, and so could not be sure.

// onlyReads reports whether a simple command surely changes no file.
func (a *analysis) onlyReads(words []string) bool {
	program, args := first(words), after(words, 1)
	if !oneOf(path.Dir(program), "/bin", "/usr/bin") && strings.ContainsAny(program, `/\`) || !a.enter() {
		return false
	}
	defer a.leave()
	name := Program(program)
	switch name {
	case "ls", "cat", "head", "tail", "wc", "grep", "egrep", "fgrep", "cut", "tr", "nl", "tac", "rev", "comm", "cmp", "diff", "jq", "od",
		"column", "paste", "strings", "stat", "du", "df", "md5sum", "shasum", "sha1sum", "sha256sum", "cksum",
		"basename", "dirname", "realpath", "readlink", "pwd", "which", "type", "whoami", "id", "uname", "printenv", "date", "nproc",
		"ps", "pgrep", "free", "uptime", "echo", "printf", "seq", "sleep", "wait", "true", "false", ":", "test", "[",
		"cd", "pushd", "popd", "read", "set", "exit", "break", "continue":
		return true
	case "xargs":
		return a.onlyReads(append(slices.Clip(parseLeadingOptions(args, xargsValued).operands), unknown))
	}
	// The others have options that write or run something, and an unknown word may be one.
	if !Known(strings.Join(args, "")) {
		return false
	}
	o := parseOptions(args, "")
	switch name {
	case "rg":
		return !o.has("--pre", "--hostname-bin")
	case "sort", "tree", "file":
		writes := func(arg string) bool { return arg == "/o" || arg == "/O" } // Windows's own sort
		return !o.has("-o", "-R", "-C", "--output", "--compress-program", "--compile") && !slices.ContainsFunc(args, writes)
	case "uniq":
		return len(o.operands) <= 1 && !strings.ContainsAny(first(o.operands), "*?[{")
	case "sed":
		return o.only("-n", "-E", "-r") && sedPrints().MatchString(first(o.operands))
	case "awk":
		o = parseOptions(args, "-F -v")
		return o.only("-F", "-v") && !strings.ContainsAny(first(o.operands), ">|@") && !strings.Contains(first(o.operands), "system")
	case "find":
		return !slices.ContainsFunc(args, func(arg string) bool {
			return oneOf(arg, "-delete", "-exec", "-execdir", "-ok", "-okdir", "-fls") || strings.HasPrefix(arg, "-fprint")
		})
	case "git":
		global := parseLeadingOptions(args, "-C")
		return global.only("-C", "-P", "--no-pager") && gitOnlyReads(first(global.operands), after(global.operands, 1))
	case "command", "timeout":
		inner, _ := call{analysis: a}.unwrap(name, args)
		return a.onlyReads(inner.args)
	case "sh", "bash", "zsh":
		if len(args) == 2 && oneOf(args[0], "-c", "-lc") {
			statements, ok := a.parse(args[1], syntax.LangBash)
			return ok && a.statementsOnlyRead(statements)
		}
	}
	return false
}

// sedPrints matches the scripts that only pick lines, such as 10,20p.
func sedPrints() *regexp.Regexp {
	return regexp.MustCompile(`^(((\+?\d+|\$|/[^/\\\[]*/),?){0,2}[pqd];? *)+$`)
}

func gitOnlyReads(name string, args []string) bool {
	o := parseOptions(args, "")
	action := first(o.operands)
	switch name {
	case "status", "log", "show", "diff", "blame", "grep", "shortlog", "describe", "rev-parse", "rev-list", "merge-base",
		"ls-files", "ls-tree", "cat-file", "show-ref", "for-each-ref", "check-ignore":
	case "branch", "tag", "remote":
		return o.only("-a", "-r", "-v", "-l", "--all", "--list", "--show-current") && (action == "" || o.has("--list"))
	case "config":
		return o.only("-l", "--list", "--get", "--global", "--local") && o.has("-l", "--list", "--get")
	case "stash", "worktree", "reflog":
		if !oneOf(first(args), "list", "show") && name+action != "reflog" {
			return false
		}
	default:
		return false
	}
	return !o.has("-O", "--output", "--open-files-in-pager", "--ext-diff")
}

func (a *analysis) statementsOnlyRead(statements []*syntax.Stmt) bool {
	reads := true
	for _, statement := range statements {
		syntax.Walk(statement, func(node syntax.Node) bool {
			reads = reads && a.nodeOnlyReads(node)
			return reads
		})
	}
	return reads
}

func (a *analysis) nodeOnlyReads(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.CallExpr:
		var words []string
		for _, word := range node.Args {
			words = append(words, spelling(word.Parts))
		}
		return len(words) == 0 || a.onlyReads(words)
	case *syntax.Assign: // PATH, zsh's path, and others in capitals choose what a program runs
		if node.Name == nil {
			return false
		}
		name := node.Name.Value
		return name == strings.ToLower(name) && name != "path" || oneOf(name, "IFS", "LANG", "LC_ALL", "TZ", "NO_COLOR")
	case *syntax.Redirect:
		target := spelling(node.Word.Parts)
		switch node.Op {
		case syntax.RdrIn, syntax.DplIn, syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
			return true
		case syntax.DplOut:
			return oneOf(target, "1", "2", "-")
		}
		return oneOf(target, "/dev/null", "/dev/stdout", "/dev/stderr")
	case *syntax.FuncDecl, *syntax.ExtGlob: // to zsh, *(e:code:) runs code
		return false
	}
	return true
}

// spelling returns a word without its quotes, and with what the shell would expand as unknown.
func spelling(parts []syntax.WordPart) string {
	var word strings.Builder
	for _, part := range parts {
		text := unknown
		switch part := part.(type) {
		case *syntax.Lit:
			if !strings.Contains(part.Value, "{") {
				text = strings.ReplaceAll(part.Value, `\`, "")
			}
		case *syntax.SglQuoted:
			if !part.Dollar {
				text = part.Value
			}
		case *syntax.DblQuoted:
			text = spelling(part.Parts)
		}
		word.WriteString(text)
	}
	return word.String()
}

// tokensOnlyRead is statementsOnlyRead for PowerShell.
func (a *analysis) tokensOnlyRead(tokens []psToken) bool {
	for _, statement := range splitTokens(tokens, psEnd) {
		for _, stage := range splitTokens(statement, psPipe) {
			if !a.stageOnlyReads(stage) {
				return false
			}
		}
	}
	return true
}

func (a *analysis) stageOnlyReads(tokens []psToken) bool {
	var words []string
	for i, token := range tokens {
		next := psToken{}
		if i+1 < len(tokens) {
			next = tokens[i+1]
		}
		mayBeMethod := strings.ContainsAny(token.text, ".:") && (next.kind == psGroup || next.kind == psBlock)
		writes := token.kind == psRedirect && variableName(next) != "null"
		if mayBeMethod || writes || token.invoked || token.text == "=" || !a.tokensOnlyRead(token.inner) {
			return false
		}
		if token.kind == psWord && !strings.Contains(token.text, psVariable) {
			words = append(words, token.text)
		} else if token.kind != psRedirect && variableName(token) != "null" {
			words = append(words, unknown)
		}
	}
	if head := tokens[0]; head.kind != psWord || head.quoted || strings.HasPrefix(head.text, psVariable) {
		return !strings.Contains(head.text, "$(") // a value; the code in a here-string is not read
	}
	switch strings.ToLower(first(words)) {
	case "get-childitem", "gci", "dir", "get-content", "gc", "get-item", "gi", "get-location", "gl", "get-command", "get-date",
		"get-process", "get-filehash", "set-location", "sl", "push-location", "pop-location", "test-path", "resolve-path", "join-path",
		"split-path", "select-string", "sls", "findstr", "select-object", "select", "sort-object", "where-object", "where", "?",
		"measure-object", "measure", "format-table", "ft", "format-list", "fl", "out-string", "out-null", "convertfrom-json",
		"convertto-json", "write-host", "write-output", "start-sleep":
		return !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, "$(") })
	case "foreach-object", "%": // given a name, it calls that method
		return len(tokens) == 2 && tokens[1].kind == psBlock
	}
	return !strings.Contains(strings.Join(words, " "), "$(") && a.onlyReads(words)
}
