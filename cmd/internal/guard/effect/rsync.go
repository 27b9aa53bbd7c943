package effect

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

func (c call) rsync(args []string) {
	o := parseOptions(args, "-e -f -T -B -M --rsh --filter --exclude --include --exclude-from --include-from --files-from "+
		"--rsync-path --port --bwlimit --timeout --chmod --chown --log-file --link-dest --backup-dir --max-size --min-size "+
		"--out-format --info --password-file --temp-dir --partial-dir --compare-dest --copy-dest --suffix --max-delete")
	if len(o.operands) < 2 || o.has("-n", "--dry-run", "--list-only") {
		return
	}
	sources, destination := o.operands[:len(o.operands)-1], last(o.operands)
	deletes := slices.ContainsFunc(o.given, func(given option) bool {
		return given.name == "--del" || strings.HasPrefix(given.name, "--delete")
	})
	if isRemote(destination) {
		if deletes {
			c.emit(RemoteDelete, "")
		}
		return
	}
	var excludes []string
	for _, given := range o.given {
		switch given.name {
		case "--exclude":
			excludes = append(excludes, given.value)
		case "--exclude-from":
			excludes = append(excludes, c.content(given.value).lines()...)
		}
	}
	if slices.Contains(args, "--delete-excluded") {
		excludes = nil
	}
	deletes = deletes && !o.has("-b", "--backup")
	for _, source := range sources {
		target := destination
		if !strings.HasSuffix(source, "/") && (len(sources) > 1 || c.isDir(c.path(source)) || c.isDir(c.path(target)) || isRemote(source)) {
			target += "/" + baseName(source)
		}
		if o.has("--remove-source-files") {
			c.touch(Move, source)
		}
		c.touch(Modify, target)
		from, to := c.target(source), c.target(target)
		send := func(path string) {
			switch name := filepath.ToSlash(cmp.Or(path[len(to):], "/"+filepath.Base(to))); {
			case excluded(excludes, name) && !excluded(o.values("--include"), name):
			case rsyncReplaces(o, from+path[len(to):], path):
				c.touchPath(Overwrite, path)
			default:
				c.touchPath(Modify, path)
			}
		}
		send(to)
		c.eachCounterpart(from, to, send)
		// What another machine lacks cannot be known, so all of the target is at stake.
		if deletes && (isRemote(source) || c.isDir(from)) {
			c.removeExtraneous(from, to, "", excludes)
		}
	}
}

// rsyncReplaces reports whether there is a file at target whose content rsync would drop for source's.
func rsyncReplaces(o options, source, target string) bool {
	old, err := os.Lstat(target)
	if err != nil || old.IsDir() || o.has("-b", "--backup", "--ignore-existing") {
		return false
	}
	sent, err := os.Lstat(source)
	if err != nil {
		return true // it is on another machine, or not made yet
	}
	lead := sent.ModTime().Unix() - old.ModTime().Unix()
	skipped := lead == 0 && sent.Size() == old.Size() && !o.has("-c", "--checksum", "-I", "--ignore-times")
	return !skipped && (lead >= 0 || !o.has("-u", "--update"))
}

// robocopy deletes from its destination when told to mirror.
func (c call) robocopy(args []string) {
	has := func(name string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return strings.EqualFold(arg, name) })
	}
	if len(args) < 2 || has("/l") || !has("/mir") && !has("/purge") {
		return
	}
	var excludes []string
	excluding := false
	for _, arg := range args[2:] {
		if strings.HasPrefix(arg, "/") {
			excluding = oneOf(strings.ToLower(arg), "/xd", "/xf")
		} else if excluding {
			excludes = append(excludes, arg)
		}
	}
	c.removeExtraneous(c.target(args[0]), c.target(args[1]), "", excludes)
}

func isRemote(operand string) bool {
	host, _, found := strings.Cut(operand, ":")
	return found && host != "" && !strings.Contains(host, "/") && !filepath.IsAbs(operand)
}

// baseName returns the last name of a path, which may be on another machine.
func baseName(operand string) string {
	if isRemote(operand) {
		_, operand, _ = strings.Cut(operand, ":")
	}
	return filepath.Base(operand)
}

// removeExtraneous removes what the folder target+relative holds and source+relative lacks.
func (c call) removeExtraneous(source, target, relative string, excludes []string) {
	entries, _ := os.ReadDir(target + relative) // what cannot be read cannot be emptied
	for _, entry := range entries {
		switch name := relative + "/" + entry.Name(); {
		case c.stopped(), excluded(excludes, name):
		case !exists(source + name):
			c.touchPath(Remove, filepath.Join(target, name))
		case entry.IsDir():
			c.removeExtraneous(source, target, name, excludes)
		}
	}
}

// excluded reports whether an rsync pattern covers name, which starts with a slash.
func excluded(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if !strings.HasPrefix(pattern, "/") {
			pattern = "/**/" + pattern
		}
		return doublestar.MatchUnvalidated(strings.TrimSuffix(pattern, "/")+"/**", name)
	})
}
