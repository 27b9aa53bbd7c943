package effect

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/config"
)

const (
	// maxScript is more than people write, and less than a configure script or nvm.sh.
	maxScript = 64 << 10
	// scriptsLimit is how long after the first script file of a call such files are still followed.
	scriptsLimit = 2 * time.Second
)

// inScript calls follow for a script in the file at path, and reports whether that came to its end.
// A script that is too much to follow is no reason to refuse the call, which cannot be split.
func (a *analysis) inScript(path, name string, follow func()) (whole bool) {
	if a.scriptsEnd.IsZero() {
		a.scriptsEnd = time.Now().Add(scriptsLimit)
	}
	if a.following[path+name] || a.stopped() {
		return false
	}
	before := *a
	ctx, cancel := context.WithDeadline(a.ctx, a.scriptsEnd)
	defer cancel()
	a.ctx, a.following = ctx, extended(a.following, path+name, true)
	follow()
	whole = !a.stopped()
	a.ctx, a.following, a.err, a.expanded = before.ctx, before.following, nil, before.expanded
	a.lastStep += a.steps - before.steps
	a.effects = a.effects[:min(len(a.effects), len(before.effects)+maxEffects/10)]
	for i := len(before.effects); i < len(a.effects); i++ {
		if a.effects[i].Script == "" {
			a.effects[i].Script = path
		}
	}
	return whole
}

// scriptFile gives follow the text of the named file, unless that is too long or not known.
func (c call) scriptFile(name string, follow func(text string)) (whole bool) {
	text := c.scriptText(name)
	return text != "" && c.inScript(c.target(name), "", func() { follow(text) })
}

func (c call) scriptText(name string) string {
	if info, err := os.Stat(c.target(name)); err == nil && info.Size() > maxScript {
		return ""
	}
	text := string(config.UTF8([]byte(c.content(name).text())))
	if strings.HasPrefix(text, unknown) || strings.Contains(text, "\x00") {
		return ""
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
		line, _, _ := strings.Cut(c.scriptText(name), "\n")
		interpreter := []string{"sh"}
		if words, ok := strings.CutPrefix(line, "#!"); ok {
			interpreter = slices.DeleteFunc(strings.Fields(words), func(word string) bool { return Program(word) == "env" || word == "-S" })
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
	switch {
	case command:
		if !Known(first(args)) {
			c.acts++ // xargs may supply the command
		}
		follow(first(args), after(args, 2))
	case fromStdin, len(args) == 0:
		follow(c.stdin.text(), args)
	case strings.HasPrefix(args[0], "/dev/"):
		follow(c.content(args[0]).text(), args[1:])
	default:
		c.with(args).emit(Run, "")
		w.set("0", args[0])
		w.set("BASH_SOURCE", args[0])
		if !c.scriptFile(args[0], func(text string) { follow(text, args[1:]) }) {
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
	whole := c.scriptFile(name, func(text string) { ends = arrive(sh.script(text, unchanged(inner)), returning) })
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
		c.inScript(c.target("package.json"), name, func() {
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
