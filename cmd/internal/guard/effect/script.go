package effect

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/config"
)

const (
	// maxScript is how much of a script is read. Of a library it is less, since no limit of a script's
	// holds for its functions, which the call may go on to use: those of nvm.sh would have it refused.
	maxScript, maxLibrary = 4 << 20, 64 << 10
	// scriptLimit is how long one file is followed in all. As long again is left for the verdict.
	scriptLimit = 2 * time.Second
)

// inScript calls follow for the script in the file at path, and reports whether that came to its end.
// A script that is too much to follow is no reason to refuse the call, which cannot be split.
func (a *analysis) inScript(path string, args []string, follow func()) (whole bool) {
	start, spent, use := time.Now(), a.spent[path], fmt.Sprint(path, args)
	limit := scriptLimit - spent
	if end, ok := a.ctx.Deadline(); ok && len(a.following) == 0 {
		limit = min(limit, time.Until(end)-scriptLimit)
	}
	if a.following[use] || limit <= 0 || a.stopped() {
		return false
	}
	before := *a
	ctx, cancel := context.WithTimeout(a.ctx, limit)
	defer cancel()
	a.ctx, a.following = ctx, extended(a.following, use, true)
	follow()
	whole = !a.stopped()
	a.ctx, a.following, a.err, a.expanded = before.ctx, before.following, nil, before.expanded
	a.spent[path] = spent + time.Since(start)
	a.lastStep += a.steps - before.steps
	a.effects = a.effects[:min(len(a.effects), len(before.effects)+maxEffects/10)]
	for i := len(before.effects); i < len(a.effects); i++ {
		a.effects[i].Script = cmp.Or(a.effects[i].Script, path)
	}
	return whole
}

// scriptFile gives follow the text of the named file as its author sees it.
func (c call) scriptFile(name string, args []string, follow func(text string)) {
	c.inScript(c.target(name), args, func() { follow(string(config.UTF8([]byte(c.firstLines(name, maxScript))))) })
}

// carriageReturn stands for that character where it is part of a word. The parser takes it for a blank.
const carriageReturn = "\u240D"

// shellFile is scriptFile for sh. One that was saved on Windows is also followed as Unix reads it,
// where `cd build` fails for the carriage return after it, or the byte order mark before it.
func (c call) shellFile(name string, args []string, limit int, follow func(text string)) (whole bool) {
	return c.inScript(c.target(name), args, func() {
		saved := c.firstLines(name, limit)
		meant := strings.TrimPrefix(saved, "\uFEFF")
		if read := strings.ReplaceAll(saved, "\r", carriageReturn); read != meant && c.drive == nil {
			follow(read)
		}
		follow(meant)
	})
}

// firstLines returns the whole lines among a file's first limit bytes.
func (c call) firstLines(name string, limit int) string {
	text := c.beginning(name, limit)
	if len(text) == limit {
		return text[:strings.LastIndex(text, "\n")+1]
	}
	return text
}

// execute follows a program that is started by its path, if that is a shell's script.
func (c call) execute(name string, args []string) {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".ps1":
		c.powerShellFile(name, args)
	case ".bat", ".cmd":
		c.batchFile(name)
	default:
		if !strings.Contains(name, "/") {
			return
		}
		line, _, _ := strings.Cut(c.beginning(name, 1<<10), "\n")
		interpreter := []string{"sh"}
		if words, ok := strings.CutPrefix(line, "#!"); ok {
			interpreter = slices.DeleteFunc(strings.Fields(words), func(word string) bool { return Program(word) == "env" || word == "-S" })
		} else if strings.Contains(line, "\x00") { // a shell too takes only the first line to tell a binary
			return
		}
		if isShell(Program(first(interpreter))) {
			c.with(interpreter).shell(slices.Concat(interpreter[1:], []string{name}, args))
		}
	}
}

func isShell(program string) bool {
	return oneOf(program, "sh", "bash", "zsh", "dash", "ksh", "ash", "mksh", "fish")
}

// shell handles sh and its kin: a command string, a script file, or a script on the standard input.
func (c call) shell(args []string) (printed output) {
	w := world{scope: c.childScope(nil)}
	w.setOption("zsh", Program(c.args[0]) == "zsh")
	command, fromStdin := false, false
	for len(args) > 0 && strings.IndexAny(args[0], "-+") == 0 {
		flag, taken := args[0], 1
		switch {
		case oneOf(flag, "--rcfile", "--init-file"):
			taken = 2
		case strings.HasPrefix(flag, "--"):
		case flag[0] == '-' && strings.Contains(flag, "n"):
			return nil // only checks the syntax
		default:
			command = command || strings.Contains(flag, "c")
			fromStdin = fromStdin || strings.Contains(flag, "s")
			if strings.ContainsAny(flag, "oO") {
				taken = 2
			}
			w.applySet(args[:min(taken, len(args))])
		}
		args = after(args, taken)
	}
	w.setOption("noglob", false) // to zsh, -f means something else
	follow := func(source string, params []string) {
		w.edit().params = params
		printed = c.bashIn(w, source)
	}
	if len(args) > 0 && !Known(args[0]) {
		c.acts++ // xargs or find may supply the command or the script
	}
	switch {
	case command:
		w.set("0", cmp.Or(first(after(args, 1)), unknown))
		follow(first(args), after(args, 2))
	case fromStdin, len(args) == 0:
		follow(c.stdin.text(), args)
	case strings.HasPrefix(args[0], "/dev/"):
		follow(c.content(args[0]).text(), args[1:])
	default:
		c.with(args).emit(Run, "")
		w.set("0", args[0])
		w.set("BASH_SOURCE", args[0])
		if !c.shellFile(args[0], args[1:], maxScript, func(text string) { follow(text, args[1:]) }) {
			return nil
		}
	}
	return printed
}

// source follows a file in the shell itself. Other variables than those seen may be set after it.
func (sh shell) source(c call, w world) []world {
	name := first(c.args[1:])
	if name == "" || strings.HasPrefix(name, "/dev/") {
		return sh.script(c.content(name).text(), unchanged(w))
	}
	c.with(c.args[1:]).emit(Run, "")
	inner := w
	inner.set("BASH_SOURCE", name)
	if len(c.args) > 2 {
		inner.params = c.args[2:]
	}
	sh.inFunction = true // it may return
	var ends []world
	whole := c.shellFile(name, inner.params, maxLibrary, func(text string) { ends = arrive(sh.script(text, unchanged(inner)), returning) })
	// Each further outcome would have the rest of the line followed once more.
	ends = slices.DeleteFunc(ends, func(end world) bool { return end.leaving == exiting })
	if outer := w; whole && len(ends) == 1 {
		w = ends[0]
		w.setVariable("BASH_SOURCE", outer.get("BASH_SOURCE"))
		w.params = outer.params
	}
	w.edit().opaque = true
	return w.ending(maybe)
}

// packageManager follows the script of a package.json that npm or one of its kin is told to run.
func (c call) packageManager(program string, args []string) {
	o := parseOptions(args, "-C -w -F --prefix --cwd --dir --workspace --filter --loglevel")
	if o.has("-w", "-F", "-r", "--workspaces", "--filter", "--recursive") {
		return // they choose other packages
	}
	c.dir = c.target(o.value("-C", "--prefix", "--cwd", "--dir"))
	switch name := first(o.operands); {
	case oneOf(name, "run", "run-script"):
		c.packageScripts(first(o.operands[1:]), after(o.operands, 2))
	case program == "npm" && name == "t":
		c.packageScripts("test", after(o.operands, 1))
	case oneOf(name, "test", "start", "stop"), program != "npm":
		c.packageScripts(name, after(o.operands, 1))
	}
}

// packageScripts follows the matching scripts of the nearest package.json, and their pre and post scripts.
func (c call) packageScripts(pattern string, args []string) {
	for dir := c.dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if file := filepath.Join(dir, "package.json"); exists(file) || c.written[file] != nil {
			c.dir = dir
			break
		}
	}
	var manifest struct{ Scripts map[string]string }
	_ = json.Unmarshal(config.UTF8([]byte(c.content("package.json").text())), &manifest) // npm would run nothing either
	follow := func(name string, args []string) {
		source := manifest.Scripts[name]
		c.inScript(c.target("package.json"), append([]string{name}, args...), func() {
			c.bash(source+strings.Repeat(` "$@"`, min(len(args), 1)), args)
			if c.drive != nil { // there npm's shell is cmd
				c.cmd(source)
			}
		})
	}
	matches := wildcard(pattern, false)
	for _, name := range slices.Sorted(maps.Keys(manifest.Scripts)) {
		if matches(name) {
			follow("pre"+name, nil)
			follow(name, args)
			follow("post"+name, nil)
		}
	}
}
