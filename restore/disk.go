package restore

import (
	"errors"
	"maps"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/journal"
)

// disk is today's tree, read as it is needed.
type disk struct {
	project    *Project
	root       *file
	unreadable map[string]error // folders, by path
	err        error            // the first failure of the store, or of the project's folder
}

// file is a file or folder of today's tree.
type file struct {
	journal.Meta
	path     string
	children map[string]*file // as found so far; nil for a name known to be absent
	listed   bool

	// The rest is the planner's, and follows the steps planned so far.
	parent      *file
	name        string
	changed     map[string]*file // children that steps have put in or (nil) taken out
	neededBy    *node            // that will use it instead of a copy
	holdsNeeded bool
}

func newDisk(p *Project) *disk {
	st := unix.Stat_t{Mode: unix.S_IFDIR | 0o755}
	var err error
	if p.Root >= 0 { // a folder that is gone reads as empty
		err = unix.Fstat(p.Root, &st)
	}
	return &disk{project: p, root: &file{Meta: journal.MetaOf(&st)}, unreadable: map[string]error{}, err: err}
}

// child returns the file called name that was in dir before any step, or nil.
func (d *disk) child(dir *file, name string) *file {
	if f, known := dir.children[name]; known || dir.listed || !dir.IsDir() {
		return f
	}
	d.read(dir, []string{name})
	return dir.children[name]
}

// names lists dir as it was before any step.
func (d *disk) names(dir *file) []string {
	if !dir.listed && dir.IsDir() {
		d.read(dir, nil)
		dir.listed = true
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(dir.children)), func(name string) bool { return dir.children[name] == nil })
}

// read looks up names in dir, or all if there are none.
func (d *disk) read(dir *file, names []string) {
	if dir.children == nil {
		dir.children = map[string]*file{}
	}
	fd, err := journal.OpenBeneath(d.project.Root, dir.path, unix.O_PATH|unix.O_DIRECTORY)
	if err == nil {
		defer unix.Close(fd)
		if names == nil {
			names, err = journal.Location{Dir: fd}.Names()
		}
	}
	if err != nil {
		d.fail(dir, err)
		return
	}
	for _, name := range names {
		if _, known := dir.children[name]; known {
			continue
		}
		dir.children[name] = nil
		if dir == d.root && name == d.project.Hidden {
			continue
		}
		at := journal.Location{Dir: fd, Name: name}
		var st unix.Stat_t
		err := at.Stat(&st)
		meta := journal.MetaOf(&st)
		if err == nil && meta.Type() == "symlink" {
			meta, err = at.Describe(&st)
		}
		if err != nil {
			d.fail(dir, err)
			continue
		}
		dir.children[name] = &file{Meta: meta, path: join(dir.path, name), parent: dir, name: name}
	}
}

func (d *disk) fail(dir *file, err error) {
	if !errors.Is(err, unix.ENOENT) {
		d.unreadable[dir.path] = err
	}
}

// xattrs returns f's extended attributes, which only a copy of it needs.
func (d *disk) xattrs(f *file) []journal.Xattr {
	at, err := journal.Locate(d.project.Root, f.path)
	if err != nil {
		return nil
	}
	defer at.Close()
	meta, _ := at.Describe(&unix.Stat_t{Mode: f.Mode}) // it fails only for a symlink, which has none
	return meta.Xattrs
}

// same reports whether two files are of one type and have the same content.
func (d *disk) same(one, other *node) bool {
	switch {
	case one == nil || other == nil:
		return one == other
	case one.Type() != other.Type():
		return false
	case one.IsDir():
		return true
	case one.missing != "" || other.missing != "":
		return one.Size == other.Size && one.Mtime.Equal(other.Mtime)
	case !one.IsRegular():
		return one.Target == other.Target
	case one.Size != other.Size || one.source == other.source:
		return one.Size == other.Size
	}
	same, err := d.project.Same(one.source, other.source)
	if d.err == nil {
		d.err = err
	}
	return same
}
