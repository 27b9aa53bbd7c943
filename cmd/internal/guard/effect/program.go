package effect

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Program returns the name that a command word runs: without its folder or a Windows extension.
func Program(word string) string {
	name := strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:])
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd")
}

// run records the effects of the program that c starts, and returns what it prints.
func (c call) run() output {
	if len(c.args) == 0 || !c.enter() {
		return nil
	}
	defer c.leave()
	c.emit(Run, "")
	name, args := Program(c.args[0]), c.args[1:]
	if oneOf(first(args), "--help", "--version") {
		return nil
	}
	if oneOf(name, "grm", "gmv", "gcp", "gsed", "gfind", "gxargs", "gshred", "gtruncate", "gtimeout", "gtar", "gln") {
		name = name[1:] // Homebrew's names for the GNU tools
	}
	if isShell(name) {
		return c.shell(args)
	}
	switch name {
	case "pwsh", "powershell":
		c.startPowerShell(args)
	case "cmd":
		c.startCmd(args)
	case "git", "hub":
		return c.git(args)
	case "git-filter-repo":
		return c.git(append([]string{"filter-repo"}, args...))
	case "find":
		return c.find(args)
	case "xargs":
		return c.xargs(args)
	case "parallel":
		c.parallel(args)
	case "rsync":
		c.rsync(args)
	case "keepfs":
		c.keepfs(args)
	case "fusermount", "fusermount3", "umount":
		c.unmount(name, args)
	case "kill", "pkill", "killall", "taskkill", "stop-process", "spps":
		c.kill(name, args)
	case "systemctl", "launchctl":
		c.service(parseOptions(args, "").operands)
	case "robocopy":
		c.robocopy(args)
	case "apply_patch":
		c.applyPatch(first(args) + "\n" + c.stdin.text())
	default:
		if inner, ok := c.unwrap(name, args); ok {
			return inner.run()
		}
		c.interpret(name, args)
		if !c.changeFiles(name, args) {
			c.runOther(name, args)
		}
		return c.prints(name, args)
	}
	return nil
}

// runOther handles a program that does not work on the files that it is given, as far as is known.
func (c call) runOther(name string, args []string) {
	switch name {
	case "npm", "pnpm", "yarn", "bun":
		c.packageManager(name, args)
	case "run-s", "run-p", "npm-run-all":
		for _, pattern := range parseOptions(args, "").operands {
			c.packageScripts(pattern, nil)
		}
	default:
		c.formatDisk(name, args)
		c.execute(c.args[0], args)
	}
	c.runWrapped(name, args)
}

func (c call) keepfs(args []string) {
	const valued = "-C --directory --agent --also --allow --sandbox --older-than --max-size --path"
	o := parseOptions(args, valued)
	on := func(o options, names ...string) bool {
		return o.has(names...) && oneOf(o.value(names...), "", "true")
	}
	if !Known(strings.Join(args, " ")) {
		c.acts++ // xargs may add the command, or a flag
	}
	switch command := first(o.operands); {
	case command == "run":
		// The options after CMD's first word are its own.
		own := parseLeadingOptions(slices.Delete(slices.Clone(args), slices.Index(args, "run"), slices.Index(args, "run")+1), valued)
		if !on(own, "--dry-run") {
			c.keepfsRun(own)
		}
	case on(o, "--dry-run"), on(o, "-h", "--help"):
	case o.has("--dismiss") && o.value("--dismiss") != "false":
		c.emit(SwitchOff, "")
	case oneOf(command, "prune", "unpin", "unmount", "umount", "disable"), command == "guard" && first(o.operands[1:]) == "uninstall":
		c.emit(SwitchOff, "")
	}
}

func (c call) keepfsRun(o options) {
	c.dir = c.target(o.value("-C", "--directory"))
	start := len(c.effects)
	c.with(o.operands).run()
	for i := start; i < len(c.effects); i++ {
		c.effects[i].RunFrom = c.dir
	}
}

func (c call) unmount(name string, args []string) {
	o := parseOptions(args, "-o -t -O --types")
	if name != "umount" && !o.has("-u", "--unmount") {
		return
	}
	if o.has("-a", "--all") || name == "umount" && first(o.operands) == "keepfs" {
		c.emit(SwitchOff, "")
	}
	for _, dir := range o.operands {
		c.emit(Unmount, c.target(dir))
	}
}

// service handles the units by which keepfs mounts at login and prunes.
func (c call) service(operands []string) {
	isKeepfs := func(unit string) bool { return strings.Contains(filepath.Base(unit), "keepfs") }
	if oneOf(first(operands), "stop", "kill", "disable", "mask", "unload", "bootout") && slices.ContainsFunc(operands[1:], isKeepfs) {
		c.emit(SwitchOff, "")
	}
}

// keepfsProcess is what pgrep and pidof are taken to print when they look for keepfs.
const keepfsProcess = unknown + "keepfs"

func (c call) kill(name string, args []string) {
	isKeepfs := func(arg string) bool {
		if name != "kill" {
			return namesKeepfs(arg)
		}
		if _, err := strconv.ParseUint(arg, 10, 32); err != nil {
			return arg == keepfsProcess
		}
		program, _ := os.ReadFile("/proc/" + arg + "/comm") // a process that is gone is not keepfs
		return string(program) == "keepfs\n"
	}
	c.acts++
	if first(args) != "-0" && slices.ContainsFunc(args, isKeepfs) {
		c.emit(SwitchOff, "")
	}
}

// namesKeepfs reports whether a pattern for process names looks for keepfs itself.
func namesKeepfs(pattern string) bool {
	pattern = strings.NewReplacer("[", "", "]", "").Replace(pattern) // [k]eepfs keeps grep from finding itself
	return Program(strings.Trim(first(strings.Fields(pattern)), "^$.*")) == "keepfs"
}
