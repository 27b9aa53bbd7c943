package effect

import (
	"slices"
	"strings"
)

// wrapperSyntax returns, for a program that runs another, its options that take a value and how
// many operands come before the command.
func wrapperSyntax(name string) (valued string, skip int, ok bool) {
	switch name {
	case "sudo", "doas", "run0", "pkexec":
		return "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir", 0, true
	case "env":
		return "-u -C -S -P -a --unset --chdir --split-string --argv0", 0, true
	case "timeout":
		return "-s -k --signal --kill-after", 1, true
	case "nice", "ionice":
		return "-n -c --adjustment --class --classdata", 0, true
	case "stdbuf":
		return "-i -o -e --input --output --error", 0, true
	case "time":
		return "-f -o --format --output", 0, true
	case "exec":
		return "-a", 0, true
	case "strace", "ltrace":
		return "-o -e -s -p -u -E -P", 0, true
	case "caffeinate":
		return "-t -w", 0, true
	case "chrt", "taskset", "setarch":
		return "", 1, true
	case "flock":
		return "-w -E --timeout --conflict-exit-code", 1, true
	case "watch":
		return "-n --interval", 0, true
	case "npx", "bunx", "pnpx":
		return "-p -c --package --call", 0, true
	case "sshpass":
		return "-p -f -d -P", 0, true
	case "systemd-run", "xvfb-run", "wsl":
		return "-p -u -E -d -s --property --unit", 0, true
	case "command", "builtin", "nohup", "setsid", "busybox", "toybox", "unbuffer", "chronic", "fakeroot", "eatmydata",
		"unshare", "prlimit", "setpriv", "noglob", "nocorrect", "shx", "cross-env", "rtk", "corepack":
		return "", 0, true
	}
	return "", 0, false
}

// unwrap returns the command that a wrapper such as sudo runs.
func (c call) unwrap(name string, args []string) (call, bool) {
	switch name + " " + first(args) {
	case "uv run", "poetry run", "pipenv run", "pdm run", "bundle exec", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx":
		return c.with(parseLeadingOptions(args[1:], "--with --python --package").operands), true
	case "conda run", "mamba run", "micromamba run":
		return c.with(parseLeadingOptions(args[1:], "-n -p --name --prefix").operands), true
	case "npm exec", "npm x":
		return c.unwrap("npx", args[1:])
	case "pnpm rimraf", "yarn rimraf", "pnpm git", "yarn git":
		return c.with(args), true
	case "mise exec", "mise x", "dotenvx run", "doppler run", "op run":
		return c.with(args[slices.Index(args, "--")+1:]), true
	case "direnv exec":
		return c.with(after(args, 2)), true
	}
	if oneOf(name, "su", "runuser", "script") {
		o := parseOptions(args, "-c -u -s -g --command --user --shell")
		if o.has("-c", "--command") {
			return c.with([]string{"sh", "-c", o.value("-c", "--command")}), true
		}
		return c.with(o.operands), o.has("-u", "--user")
	}
	valued, skip, ok := wrapperSyntax(name)
	if !ok {
		return c, false
	}
	o := parseLeadingOptions(args, valued)
	inner := after(o.operands, skip)
	switch name {
	case "command":
		if o.has("-v", "-V") {
			return c.with(append([]string{"which"}, inner...)), true
		}
	case "npx", "bunx", "pnpx":
		if o.has("-c", "--call") {
			inner = []string{"sh", "-c", o.value("-c", "--call")}
		} else if program, _, versioned := strings.Cut(first(inner), "@"); versioned && program != "" {
			inner = append([]string{program}, inner[1:]...)
		}
	case "watch":
		if !o.has("-x", "--exec") {
			inner = []string{"sh", "-c", strings.Join(inner, " ")}
		}
	case "flock":
		if oneOf(first(inner), "-c", "--command") {
			inner = []string{"sh", "-c", first(inner[1:])}
		}
	case "env", "sudo", "cross-env":
		chdir := "-C"
		if name == "sudo" {
			chdir = "-D"
			if len(inner) == 0 && o.has("-s", "-i") {
				inner = []string{"sh"}
			}
		} else if split := o.value("-S", "--split-string"); split != "" {
			inner = slices.Concat([]string{"sh", "-c", split + ` "$@"`, "sh"}, inner)
		}
		if dir := o.value(chdir, "--chdir"); dir != "" {
			c.dir = c.target(dir)
		}
		for ; first(inner) == "-" || strings.Contains(first(inner), "="); inner = inner[1:] {
			c.setenv(inner[0])
		}
	}
	return c.with(inner), true
}

// runWrapped takes an unknown program for a wrapper. It may run the value of an option such as
// --run, and its arguments from the first that names a program which can destroy files.
func (c call) runWrapped(name string, args []string) {
	if oneOf(name, "npm", "pnpm", "yarn", "bun", "uv", "pipx", "conda", "gem") { // rm may be their own, as in `npm rm left-pad`
		starts := slices.IndexFunc(args, func(arg string) bool { return oneOf(arg, "exec", "dlx", "x") || arg == "run" && name != "npm" })
		if starts < 0 {
			return
		}
		args = args[starts:]
	}
	if runsNothingHere(name) {
		return
	}
	if !slices.Contains(args, "xargs") {
		c.stdin = nil // as in `pygmentize -l sh -`, it is more likely the program's own
	}
	for i := 1; i < len(args); i++ {
		takesCommand := oneOf(args[i-1], "-c", "--command", "--run", "--exec") || oneOf(name, "tmux", "concurrently")
		if takesCommand && strings.Contains(args[i], " ") {
			c.bash(args[i], nil)
		}
	}
	if i := slices.IndexFunc(args, destructive); i >= 0 {
		c.with(args[i:]).run()
	}
}

func destructive(word string) bool {
	return (!strings.Contains(word, "/") || strings.Contains(word, "/bin/")) && oneOf(Program(word),
		"git", "rm", "unlink", "rimraf", "shred", "truncate", "dd", "mv", "cp", "ln", "sed", "tar", "unzip", "rsync", "find", "xargs",
		"sh", "bash", "zsh", "pwsh", "powershell", "keepfs")
}

// runsNothingHere reports whether a program's arguments are known not to be a command for this disk.
func runsNothingHere(name string) bool {
	return oneOf(name,
		// They print, search or explain.
		"echo", "printf", "print", "cat", "bat", "less", "more", "head", "tail", "ls", "file", "stat", "wc", "diff", "tr", "cut", "jq",
		"grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack", "fzf", "pgrep", "pidof", "ps", "locate", "man", "info", "help", "tldr", "apropos",
		"whatis", "which", "whereis", "where", "type", "hash", "alias", "history", "logger", "say", "notify-send", "figlet", "cowsay",
		"write-host", "write-output", "select-string", "findstr", "get-help", "get-command",
		// They run it elsewhere.
		"ssh", "mosh", "docker", "docker-compose", "podman", "nerdctl", "kubectl", "oc", "lxc", "incus", "vagrant", "multipass", "adb",
		"chroot", "heroku", "fly", "flyctl",
		// They are a script's, a query or a prompt.
		"python", "python3", "node", "tsx", "ts-node", "deno", "php", "java", "pytest", "jest", "vitest", "psql", "mysql", "sqlite3", "redis-cli",
		"claude", "codex", "gemini", "copilot", "opencode",
		// Words such as rm are their own, or those of the project's program.
		"cargo", "go", "pip", "pip3", "brew", "apt", "apt-get", "apk", "dnf", "yum", "pacman", "make", "just", "aws", "gcloud", "gsutil", "az",
		"mc", "s3cmd", "rclone", "hdfs", "hadoop", "gh", "glab", "terraform", "pulumi", "ollama", "vercel", "pass", "svn", "hg")
}

// changesFiles reports whether c could change files, given the right operands. Asking this first
// saves listing a tree for `find | xargs grep`.
func (c call) changesFiles() bool {
	acts := c.acts
	c.run()
	return c.acts > acts
}

const xargsValued = "-I -J -n -P -L -d -a -s -E --max-args --max-procs --delimiter --arg-file --max-chars"

func (c call) xargs(args []string) output {
	o := parseLeadingOptions(args, xargsValued)
	input := c.stdin
	if file := o.value("-a", "--arg-file"); file != "" {
		input = c.content(file)
	}
	c.stdin = nil
	placeholder := o.value("-I", "-J", "--replace")
	if placeholder == "" && o.has("-i", "--replace") {
		placeholder = "{}"
	}
	if len(o.operands) == 0 {
		return input
	}
	if !c.with(supply(o.operands, placeholder, unknown)).changesFiles() {
		return nil
	}
	var items []string
	switch text, delimiter := input.text(), unescape(o.value("-d", "--delimiter")); {
	case o.has("-0", "--null"):
		items = strings.Split(text, "\x00")
	case delimiter != "":
		items = strings.Split(text, delimiter)
	case placeholder != "":
		items = strings.Split(text, "\n")
	default:
		items = splitQuoted(text, `"'`)
	}
	items = slices.DeleteFunc(items, func(item string) bool { return item == "" })
	if placeholder == "" && o.value("-n", "--max-args") != "1" {
		c.with(slices.Concat(o.operands, items)).run()
		return nil
	}
	for _, item := range items {
		c.with(supply(o.operands, placeholder, item)).run()
	}
	return nil
}

func (c call) parallel(args []string) {
	o := parseLeadingOptions(args, "-j -P -n -N --jobs")
	command, input := o.operands, c.stdin
	if i := slices.Index(command, ":::"); i >= 0 {
		command, input = command[:i], printed(printedLines(command[i+1:]))
	}
	script := strings.NewReplacer("{1}", "{}", "{2}", "{}").Replace(strings.Join(command, " "))
	if !strings.Contains(script, "{}") {
		script += " {}"
	}
	job := []string{"sh", "-c", strings.ReplaceAll(script, "{}", `"$1"`), "sh"}
	if len(command) == 0 {
		job = job[:2] // each item is a command
	} else if !c.with(supply(job, "", unknown)).changesFiles() {
		return
	}
	for _, item := range strings.FieldsFunc(input.text(), func(r rune) bool { return r == '\n' || r == 0 }) {
		c.with(supply(job, "", item)).run()
	}
}

// supply puts item in place of the placeholder in command, or without a placeholder at its end.
func supply(command []string, placeholder, item string) []string {
	if placeholder == "" {
		return append(slices.Clip(command), item)
	}
	supplied := make([]string, len(command))
	for i, word := range command {
		supplied[i] = unknown
		if strings.Count(word, placeholder)*len(item) <= MaxSource {
			supplied[i] = strings.ReplaceAll(word, placeholder, item)
		}
	}
	return supplied
}

// splitQuoted splits text at blanks outside the given quotes, and drops the quotes.
func splitQuoted(text, quotes string) []string {
	var words []string
	var word strings.Builder
	var open rune
	for _, r := range text {
		switch {
		case open != 0 && r == open:
			open = 0
		case open == 0 && strings.ContainsRune(quotes, r):
			open = r
		case open == 0 && strings.ContainsRune(" \t\r\n", r):
			words = append(words, word.String())
			word.Reset()
		default:
			word.WriteRune(r)
		}
	}
	return slices.DeleteFunc(append(words, word.String()), func(word string) bool { return word == "" })
}
