package effect

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/text"
)

// changeFiles records the effects of the programs that work on the files they are given.
// It reports whether it knows the program.
func (c call) changeFiles(name string, args []string) bool {
	switch name {
	case "rm", "unlink", "srm":
		o := parseOptions(args, "")
		c.remove(o.has("-r", "-R", "--recursive"), o.operands...)
	case "rimraf", "del-cli":
		c.remove(true, parseOptions(args, "").operands...)
	case "rmdir":
		c.remove(false, parseOptions(args, "").operands...)
	case "trash", "trash-put":
		c.touch(Move, parseOptions(args, "").operands...)
	case "shred":
		c.write(Erase, parseOptions(args, "-n -s --iterations --size --random-source").operands...)
	case "truncate":
		c.truncate(parseOptions(args, "-s -r --size --reference"))
	case "mv", "cp", "install", "ln":
		c.transfer(name, parseOptions(args, "-t -S -m -o -g --target-directory --suffix --mode --owner --group"))
	case "dd":
		c.dd(args)
	case "tee", "sponge":
		c.tee(name, parseOptions(args, ""))
	case "mkdir":
		for _, dir := range parseOptions(args, "-m --mode").operands {
			c.makeDir(dir)
		}
	case "touch":
		c.touch(Modify, parseOptions(args, "-d -t -r --date --reference").operands...)
	case "chmod", "chown", "chgrp", "chattr", "setfacl":
		c.touch(Modify, parseOptions(args, "").operands...)
	case "ed", "ex", "vi", "vim", "nvim", "nano":
		c.write(Overwrite, parseOptions(args, "-c -u -S").operands...)
	case "patch":
		o := parseOptions(args, "-p -i -d --input")
		if len(o.operands) == 0 && !o.has("--dry-run") {
			c.applyDiff(c.input(o.values("-i", "--input")))
		}
		c.touch(Edit, first(o.operands))
	case "sd":
		c.write(Overwrite, after(parseOptions(args, "-f -n").operands, 2)...)
	case "scp":
		if o := parseOptions(args, "-i -o -P -F -J -l -c -S"); !isRemote(last(o.operands)) {
			c.transfer("cp", options{operands: o.operands})
		}
	case "sed", "yq":
		c.editInPlace(parseOptions(args, "-e -f -I --expression --file"))
	case "perl", "ruby": // the options after a script's name are its own
		c.editInPlace(parseLeadingOptions(args, "-e -E -I -M -r"))
	case "awk", "gawk":
		if o := parseOptions(args, "-i -f -v -F"); o.value("-i") == "inplace" {
			c.write(Overwrite, o.operands...)
		}
	case "curl", "sort":
		c.write(Overwrite, parseOptions(args, "-o -H -d -X -u -A -k -t --output").values("-o", "--output")...)
	case "wget":
		c.write(Overwrite, parseOptions(args, "-O --output-document").values("-O", "--output-document")...)
	case "gzip", "gunzip":
		c.compress(name, ".gz", parseOptions(args, ""))
	case "bzip2", "bunzip2":
		c.compress(name, ".bz2", parseOptions(args, ""))
	case "xz", "unxz":
		c.compress(name, ".xz", parseOptions(args, "-T"))
	case "tar", "bsdtar":
		c.tar(args)
	case "unzip":
		c.unzip(parseOptions(args, "-d -P"))
	default:
		return false
	}
	return true
}

func (c call) tee(program string, o options) {
	for _, name := range o.operands {
		switch {
		case o.has("-a", "--append"):
			c.write(Append, name)
		case program == "tee" && c.isAmong(name, c.upstream): // sponge is made for this
			c.write(Erase, name)
		default:
			c.write(Overwrite, name)
			c.willHold(name, c.stdin.text)
		}
	}
}

// editInPlace handles sed -i and its kin, which keep the old content only if given a suffix for it.
func (c call) editInPlace(o options) {
	switch {
	case !o.has("-i", "--in-place", "--inplace"):
	case slices.ContainsFunc(c.args, regexp.MustCompile(`^(-[a-zA-Z0-9]*i[.~_]|--in-place=.|\.(bak|orig)$)`).MatchString):
		c.write(Edit, o.operands...)
	default:
		c.write(Overwrite, o.operands...)
	}
}

func (c call) remove(recursive bool, names ...string) {
	for _, name := range names {
		if recursive || !isRealDir(c.today(c.path(name))) {
			c.touch(Remove, name)
		}
	}
}

// write is touch for a program that opens its operands, and so fails on folders.
func (c call) write(kind Kind, names ...string) {
	for _, name := range names {
		// These would resolve to the guard's own streams.
		stream := oneOf(name, "-", "/dev/null", "/dev/stdout", "/dev/stderr") || strings.HasPrefix(name, "/dev/fd/")
		switch {
		case stream, name == "", c.isDir(c.path(name)):
		case isDisk(c.target(name)):
			c.emit(EraseDisk, "")
		default:
			c.touch(kind, name)
			if kind != Append {
				c.written[c.target(name)] = printed(unknown)
			}
			c.wrote[c.path(name)] = c.wrote[c.path(name)] || kind == Overwrite
		}
	}
}

func (c call) makeDir(name string) {
	if !c.isDir(c.path(name)) {
		c.touch(Modify, name)
	}
	for dir := c.path(name); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		c.made[dir] = true
	}
}

func (c call) truncate(o options) {
	size := o.value("-s", "--size")
	for _, name := range o.operands {
		wanted, err := strconv.ParseInt(size, 10, 64)
		if err != nil {
			wanted, _ = text.ParseSize(size) // what it cannot read counts as 0
		}
		info, err := os.Stat(c.path(name))
		if strings.IndexAny(size, "+>%") == 0 || err == nil && wanted >= info.Size() {
			c.write(Append, name)
		} else {
			c.write(Erase, name)
		}
	}
}

func (c call) dd(args []string) {
	kind := Overwrite
	if slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "if=/dev/") }) {
		kind = Erase
	}
	for _, arg := range args {
		if name, ok := strings.CutPrefix(arg, "of="); ok {
			c.write(kind, name)
		}
	}
}

// transfer handles the programs that take sources and a destination.
func (c call) transfer(name string, o options) {
	sources, destination := o.operands, o.value("-t", "--target-directory")
	into := destination != ""
	switch {
	case into:
	case name == "ln" && len(sources) == 1:
		destination, into = ".", true
	case len(sources) < 2:
		c.acts++ // xargs may add operands
		return
	default:
		sources, destination = sources[:len(sources)-1], last(sources)
		ontoLink := name == "ln" && o.has("-n", "-h", "--no-dereference") && !isRealDir(c.path(destination))
		into = !o.has("-T", "--no-target-directory") && !ontoLink &&
			(len(sources) > 1 || strings.HasSuffix(destination, "/") || c.isDir(c.path(destination)))
	}
	replaces := !o.has("-n", "--no-clobber", "-b", "--backup")
	if name == "ln" {
		replaces = o.has("-f", "--force") && !o.has("-b", "--backup")
	}
	for _, source := range sources {
		target := destination
		if into {
			target += "/" + baseName(source)
		}
		switch {
		case name == "mv":
			c.move(source, target, replaces)
			if o.has("-i", "-u", "--interactive", "--update") {
				c.doubtMoves(c.steps)
			}
		case !replaces:
			c.touch(Modify, target)
		case name == "ln":
			c.replace(target)
		case source == "/dev/null":
			c.write(Erase, target)
		default:
			c.copy(c.today(c.target(source)), target)
			c.willHold(target, c.content(source))
			c.copied[c.path(source)], c.copied[c.target(source)] = true, true
		}
	}
}

func (c call) move(source, target string, replaces bool) {
	from, to := c.path(source), c.path(target)
	if source == "" || from == to {
		return
	}
	c.touch(Move, source)
	origin := c.today(from)
	switch {
	case to == os.DevNull:
		c.touch(Remove, source)
	case !replaces || c.isDir(to):
		c.touch(Modify, target)
	case exists(origin) && !c.wrote[from] && !isDraftOf(from, to):
		c.replace(target)
	default:
		c.touch(Overwrite, target) // `filter file > new && mv new file` is an edit
	}
	c.eachCounterpart(origin, to, func(path string) { c.touchPath(Modify, path) })
	// Told to spare a file in its way, mv may move nothing and still succeed.
	if spared := !replaces && exists(c.today(to)); Known(from) && Known(to) && !spared {
		delete(c.gone, to)
		c.gone[from], c.moved[to] = c.steps, origin
	}
}

func (c call) replace(name string) {
	if !isRealDir(c.today(c.path(name))) {
		c.touch(Replace, name)
	}
}

// isDraftOf reports whether the names say that draft is another version of file.
func isDraftOf(draft, file string) bool {
	suffix, ok := strings.CutPrefix(filepath.Base(draft), filepath.Base(file))
	return ok && oneOf(suffix, ".new", ".tmp", ".bak", ".orig", ".backup", "~")
}

func (c call) copy(source, target string) {
	if !isRealDir(source) {
		c.write(Overwrite, target)
		return
	}
	c.makeDir(target)
	c.eachCounterpart(source, c.target(target), func(path string) { c.touchPath(Overwrite, path) })
}

// eachCounterpart visits the place under target of each file under the folder source. To stay
// quick it enters only folders that target has already, and hidden ones, where settings live.
func (c call) eachCounterpart(source, target string, visit func(path string)) {
	// In a new copy of a project there is nothing to lose, and no agent reads its settings yet.
	if !isRealDir(source) || c.stopped() || !exists(target) && !strings.HasPrefix(filepath.Base(target), ".") {
		return
	}
	entries, _ := os.ReadDir(source) // what cannot be read cannot be copied
	for _, entry := range entries {
		switch name, path := entry.Name(), filepath.Join(target, entry.Name()); {
		case !entry.IsDir():
			visit(path)
		case name[0] == '.' && name != ".git" || exists(path):
			c.eachCounterpart(filepath.Join(source, name), path, visit)
		}
	}
}
