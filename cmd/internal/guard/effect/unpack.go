package effect

import (
	"archive/zip"
	"cmp"
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// listingLimit is how long a large archive is read. Its later members are not known.
const listingLimit = 2 * time.Second

func (c call) tar(args []string) {
	if letters := first(args); !strings.HasPrefix(letters, "-") && letters != "" { // as in `tar xfz a.tgz`
		letters = strings.Replace(letters, "f", "", 1) + strings.Repeat("f", min(strings.Count(letters, "f"), 1))
		args = append([]string{"-" + letters}, args[1:]...)
	}
	o := parseOptions(args, "-C -f -T -X -I --directory --file --exclude --strip-components")
	file, dir := cmp.Or(o.value("-f", "--file"), "-"), cmp.Or(o.value("-C", "--directory"), ".")
	switch {
	case o.has("-c", "--create") && file == "-":
		c.packed = map[string]string{}
		for _, name := range o.operands {
			c.packed[name] = Physical(absolute(c.target(dir), name))
		}
	case o.has("-c", "--create"):
		c.write(Overwrite, file)
	case o.has("-x", "--extract", "--get") && !o.has("-O", "--to-stdout"):
		c.touch(Modify, o.value("-C", "--directory"))
		if o.has("-k", "--keep-old-files", "--skip-old-files", "--backup") {
			return
		}
		if file == "-" && len(c.upstream) > 0 { // as in `tar -c . | tar -x -C copy`
			for _, name := range slices.Sorted(maps.Keys(c.packed)) {
				c.copy(c.packed[name], filepath.Join(dir, name))
			}
		}
		strip, _ := strconv.Atoi(o.value("--strip-components"))
		c.unpack(dir, strip, o.operands, o.values("--exclude"), func() []string { return c.tarMembers(file, o) })
	}
}

// tarMembers asks tar, which knows every compression that the command could use.
func (c call) tarMembers(file string, o options) []string {
	ctx, cancel := context.WithTimeout(c.ctx, listingLimit)
	defer cancel()
	list := exec.CommandContext(ctx, "tar", "-tf", "-")
	list.WaitDelay = listingLimit / 10
	if file == "-" {
		list.Stdin = strings.NewReader(c.stdin.text())
		list.Args = append(list.Args, slices.DeleteFunc([]string{"-z", "-j", "-J"}, func(flag string) bool { return !o.has(flag) })...)
	} else {
		if !isPlainFile(c.target(file)) {
			return nil
		}
		// Tar would take a name with a colon before its first slash for another machine's.
		list.Dir, list.Args[2] = filepath.Dir(c.target(file)), "./"+filepath.Base(c.target(file))
	}
	listing, _ := list.Output() // the members before a failure are unpacked too
	members := printed(string(listing)).lines()
	for i, member := range members {
		if strings.Contains(member, `\`) {
			members[i] = unescape(member)
		}
	}
	return members
}

func (c call) unzip(o options) {
	if len(o.operands) == 0 || o.has("-l", "-t", "-p", "-c", "-v", "-Z", "-z") {
		return
	}
	c.touch(Modify, o.value("-d"))
	if o.has("-n", "-B") || !o.has("-o") && c.stdin == nil { // it asks first, and nothing answers
		return
	}
	wanted, excludes, strip := o.operands[1:], []string(nil), 0
	if i := slices.Index(c.args, "-x"); i >= 0 {
		excludes = c.args[i+1:]
		wanted = slices.DeleteFunc(slices.Clone(wanted), func(name string) bool { return slices.Contains(excludes, name) })
	}
	if o.has("-j") {
		strip = allFolders
	}
	c.unpack(cmp.Or(o.value("-d"), "."), strip, wanted, excludes, func() []string { return zipMembers(c.target(o.operands[0])) })
}

func zipMembers(path string) []string {
	if !isPlainFile(path) {
		path += ".zip"
	}
	if !isPlainFile(path) {
		return nil
	}
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil
	}
	defer func() { _ = archive.Close() }()
	var members []string
	for _, member := range archive.File {
		members = append(members, member.Name)
	}
	return members
}

// allFolders strips each member to its last name.
const allFolders = -1

// unpack overwrites the files in dir that an archive's members would replace, each less its first
// strip names. If any are wanted, only those are unpacked.
func (c call) unpack(dir string, strip int, wanted, excludes []string, members func() []string) {
	dir = c.target(dir)
	if !isRealDir(c.today(dir)) {
		return
	}
	for _, member := range members() {
		names, whole := strings.Split(strings.TrimLeft(member, "/"), "/"), "/"+member
		if strip == allFolders {
			names = names[len(names)-1:]
		}
		path := filepath.Join(dir, filepath.Join(after(names, strip)...))
		if !c.stopped() && (len(wanted) == 0 || excluded(wanted, whole)) && !excluded(excludes, whole) && isPlainFile(c.today(path)) {
			c.touchPath(Overwrite, c.path(path))
		}
	}
}

// isPlainFile keeps the analysis from opening a pipe, which would block.
func isPlainFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
