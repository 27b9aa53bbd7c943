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

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// listingLimit is how long a large archive is read. Its later members are not known.
const listingLimit = 2 * time.Second

func (c call) tar(args []string) {
	const valued = "-C -f -T -X -I --directory --file --exclude --strip --strip-components"
	if !strings.HasPrefix(first(args), "-") { // as in `tar xfC a.tar dir`, the values follow the letters
		spelt, rest := []string(nil), after(args, 1)
		for _, letter := range first(args) {
			spelt = append(spelt, "-"+string(letter))
			if slices.Contains(strings.Fields(valued), last(spelt)) {
				spelt, rest = append(spelt, first(rest)), after(rest, 1)
			}
		}
		args = append(spelt, rest...)
	}
	o := parseOptions(args, valued)
	file, dir := cmp.Or(o.value("-f", "--file"), "-"), cmp.Or(o.value("-C", "--directory"), ".")
	switch {
	case o.has("-c", "--create") && file == "-":
		c.packed = map[string]string{}
		for _, name := range o.operands {
			c.packed[name] = proc.Physical(c.absolute(c.target(dir), name))
		}
	case o.has("-c", "--create"):
		c.write(Overwrite, file)
	case o.has("-x", "--extract", "--get") && !o.has("-O", "--to-stdout"):
		c.touch(Modify, o.value("-C", "--directory"))
		if o.has("-k", "--keep-old-files", "--skip-old-files", "--backup", "--one-top-level") {
			return
		}
		if file == "-" && len(c.upstream) > 0 {
			for _, name := range slices.Sorted(maps.Keys(c.packed)) { // as in `tar -c . | tar -x -C copy`
				c.copy(c.packed[name], filepath.Join(dir, name))
			}
			// As in `zcat a.tgz | tar -x`.
			file = first(slices.DeleteFunc(slices.Clone(c.upstream), func(word string) bool { return !isPlainFile(c.target(word)) }))
		}
		strip, _ := strconv.Atoi(o.value("--strip-components"))
		c.unpack(dir, strip, o.operands, o.values("--exclude"), func() []string { return c.tarMembers(c.target(file)) })
	}
}

// tarMembers asks tar, which knows every compression that the command could use.
func (c call) tarMembers(path string) []string {
	if !isPlainFile(path) {
		return nil
	}
	ctx, cancel := context.WithTimeout(c.ctx, listingLimit)
	defer cancel()
	// Tar would take a name with a colon before its first slash for another machine's.
	list := exec.CommandContext(ctx, "tar", "-tf", "./"+filepath.Base(path))
	list.Dir, list.WaitDelay = filepath.Dir(path), listingLimit/10
	listing, _ := list.Output() // the members before a failure are unpacked too
	members := printed(string(listing)).lines()
	for i, member := range members {
		if strings.Contains(member, `\`) {
			members[i] = unescape(member)
		}
	}
	return members
}

// compress handles gzip and its kin, which replace a file in their way only when forced.
func (c call) compress(program, suffix string, o options) {
	if o.has("-c", "-t", "-l", "--stdout") {
		return
	}
	for _, name := range o.operands {
		result := name + suffix
		if strings.Contains(program, "un") || o.has("-d", "--decompress") {
			result = strings.TrimSuffix(name, suffix)
		}
		if o.has("-f", "--force") {
			c.write(Overwrite, result)
		} else {
			c.touch(Modify, result)
		}
		if !o.has("-k", "--keep") {
			c.touch(Move, name)
		}
	}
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
