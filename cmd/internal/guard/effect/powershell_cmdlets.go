package effect

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// psParameters is a cmdlet's arguments, by the full name of the parameter.
type psParameters struct {
	named      map[string][]string
	positional [][]string
}

func bindParameters(arguments []psArgument) psParameters {
	// Where an abbreviation fits several, the first is meant: -r is -Recurse, -f is -Force.
	switches := []string{"-recurse", "-force", "-whatif", "-append", "-file", "-directory", "-confirm"}
	valued := []string{
		"-path", "-literalpath", "-lp", "-filepath", "-destination", "-newname", "-name", "-filter", "-include", "-exclude",
		"-value", "-itemtype", "-encoding", "-erroraction", "-ea", "-childpath", "-command", "-argumentlist", "-inputobject",
	}
	p, all := psParameters{named: map[string][]string{}}, slices.Concat(switches, valued)
	for i := 0; i < len(arguments); i++ {
		given, attached, hasValue := strings.Cut(arguments[i].parameter, ":")
		if oneOf(given, "-rf", "-fr", "--recursive") { // where rm is the Unix program
			given = "-recurse"
		}
		index := slices.IndexFunc(all, func(name string) bool { return abbreviates(given, name) })
		switch {
		case arguments[i].glued: // one argument too many for a cmdlet
		case given == "":
			p.positional = append(p.positional, arguments[i].values)
		case index < 0, attached == "false":
		case index < len(switches):
			p.named[all[index]] = nil
		case hasValue && attached != "":
			_, value, _ := strings.Cut(first(arguments[i].values), ":")
			p.named[all[index]] = []string{value}
		case i+1 < len(arguments):
			i++
			p.named[all[index]] = arguments[i].values
		}
	}
	return p
}

func (p *psParameters) has(name string) bool {
	_, ok := p.named[name]
	return ok
}

// take returns the value of one of the named parameters, or else the next positional one.
func (p *psParameters) take(names ...string) []string {
	for _, name := range names {
		if p.has(name) {
			return p.named[name]
		}
	}
	if len(p.positional) == 0 {
		return nil
	}
	values := p.positional[0]
	p.positional = p.positional[1:]
	return values
}

// selects applies -Filter, -Include and -Exclude to a file's name.
func (p *psParameters) selects(path string) bool {
	matches := func(glob string) bool {
		return doublestar.MatchUnvalidated(strings.ToLower(glob), strings.ToLower(filepath.Base(path)))
	}
	wanted := slices.Concat(p.named["-filter"], p.named["-include"])
	return (len(wanted) == 0 || slices.ContainsFunc(wanted, matches)) && !slices.ContainsFunc(p.named["-exclude"], matches)
}

func (ps *powerShell) command(arguments []psArgument, piped objects) objects {
	var args []string
	for _, argument := range arguments {
		args = append(args, argument.values...)
	}
	if len(args) == 0 {
		return these()
	}
	c := ps.with(args)
	p := bindParameters(arguments[1:])
	if p.has("-whatif") && !strings.Contains(args[0], ".") && !oneOf(Program(args[0]), "git", "rsync") {
		return these()
	}
	name := strings.TrimPrefix(strings.ToLower(args[0]), `microsoft.powershell.management\`)
	if oneOf(name, "rmdir", "rd", "del", "erase") && slices.ContainsFunc(args, isSwitch) {
		c.startCmd(append([]string{"/c"}, args...)) // meant for cmd, and perhaps bound for it
		return these()
	}
	c.emit(Run, "")
	sources := func() []string {
		if piped != nil && !p.has("-path") && !p.has("-literalpath") {
			return ps.paths(piped())
		}
		return ps.paths(p.take("-path", "-literalpath", "-lp"))
	}
	switch name {
	case "remove-item", "ri", "rm", "rmdir", "rd", "del", "erase":
		paths := append(sources(), ps.paths(slices.Concat(p.positional...))...)
		if p.has("-recurse") && (p.has("-include") || p.has("-filter")) {
			paths = append(paths, ps.children(paths, &p)...)
		}
		c.remove(p.has("-recurse"), slices.DeleteFunc(paths, func(path string) bool { return !p.selects(path) })...)
	case "move-item", "mi", "mv", "move", "copy-item", "cpi", "cp", "copy":
		o := options{operands: append(sources(), ps.paths(p.take("-destination"))...)}
		if name[0] == 'c' {
			c.transfer("cp", o)
			break
		}
		if !p.has("-force") {
			o.given = []option{{name: "--no-clobber"}}
		}
		c.transfer("mv", o)
	case "rename-item", "rni", "ren":
		source := first(sources())
		c.move(source, filepath.Join(filepath.Dir(source), first(p.take("-newname"))), false)
	case "clear-content", "clc":
		c.write(Erase, sources()...)
	case "set-content", "sc", "out-file", "tee-object", "tee", "add-content", "ac", "new-item", "ni", "mkdir", "md":
		ps.writeCmdlet(c, name, &p)
	case "set-location", "cd", "sl", "chdir", "push-location", "pushd":
		if strings.HasPrefix(name, "push") {
			ps.dirStack = append(ps.dirStack, ps.dir)
		}
		ps.dir = c.enterIfThere(first(sources()))
	case "cd..":
		ps.dir = c.entering(filepath.Dir(ps.dir))
	case "pop-location", "popd":
		if len(ps.dirStack) > 0 {
			ps.dir, ps.dirStack = last(ps.dirStack), ps.dirStack[:len(ps.dirStack)-1]
		}
	case "get-location", "pwd", "gl":
		return these(ps.dir)
	case "sort-object", "get-item", "gi", "resolve-path", "convert-path":
		return these(sources()...)
	case "select-object", "select":
		if piped != nil && strings.EqualFold(last(args), "fullname") {
			return piped
		}
	case "join-path":
		if parent := p.take("-path"); first(parent) != "" { // it refuses an empty one
			return these(strings.Join(slices.Concat(parent, p.take("-childpath")), "/"))
		}
	case ".":
		c.with(nativeArguments(args[1:])).run()
	case "get-childitem", "gci", "ls", "dir":
		paths := sources()
		if len(paths) == 0 {
			paths = []string{ps.dir}
		}
		p.named["-filter"] = p.take("-filter")
		return func() []string { return ps.children(paths, &p) }
	case "invoke-expression", "iex":
		if piped != nil {
			return ps.script(strings.Join(piped(), "\n"))
		}
		return ps.script(first(p.take("-command")))
	case "start-process", "saps", "start":
		c.with(append(slices.Clip(p.take("-filepath")), splitQuoted(strings.Join(p.take("-argumentlist"), " "), `"`)...)).run()
	default:
		if class, method, ok := strings.Cut(name, "]::"); ok && (strings.HasSuffix(class, "io.file") || strings.HasSuffix(class, "io.directory")) {
			c.dotNetFile(method, ps.paths(args[1:]))
			break
		}
		c = c.with(nativeArguments(args))
		printed := c.run()
		return printed.lines
	}
	return these(unknown)
}

func (ps *powerShell) writeCmdlet(c call, name string, p *psParameters) {
	paths := ps.paths(p.take("-path", "-literalpath", "-filepath"))
	if p.has("-name") {
		paths = ps.paths([]string{filepath.Join(first(paths), first(p.named["-name"]))})
	}
	switch {
	case oneOf(name, "mkdir", "md"), strings.EqualFold(first(p.named["-itemtype"]), "directory"):
		for _, path := range paths {
			c.makeDir(path)
		}
	case oneOf(name, "add-content", "ac"), p.has("-append"), oneOf(name, "new-item", "ni") && !p.has("-force"):
		c.write(Append, paths...)
	default:
		c.write(Overwrite, paths...)
	}
}

func (c call) dotNetFile(method string, paths []string) {
	switch {
	case method == "delete":
		c.remove(len(paths) > 1, first(paths))
	case method == "move" && len(paths) > 1:
		c.move(paths[0], paths[1], false)
	case strings.HasPrefix(method, "write"), strings.HasPrefix(method, "append"):
		c.write(Edit, first(paths))
	}
}

func (ps *powerShell) children(paths []string, p *psParameters) []string {
	var children []string
	visited := 0
	for _, root := range paths {
		// The walk reports no errors: what cannot be listed cannot be passed on.
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			visited++
			if err != nil || visited > maxFound || ps.stopped() {
				return filepath.SkipDir
			}
			if path == root && entry.IsDir() {
				return nil
			}
			if p.selects(path) && !p.has(map[bool]string{true: "-file", false: "-directory"}[entry.IsDir()]) {
				children = append(children, path)
			}
			if entry.IsDir() && (!p.has("-recurse") || entry.Name() == ".git" && !p.has("-force")) {
				return filepath.SkipDir
			}
			return nil
		})
	}
	return children
}
