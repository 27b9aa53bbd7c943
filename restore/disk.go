package restore

import (
	"errors"
	"maps"
	"slices"
	"syscall"

	"github.com/keepfs/keepfs/journal"
)

// disk is today's tree, read as it is needed.
type disk struct {
	project    *Project
	root       *file
	exactNames bool             // see spelling.go
	unreadable map[string]error // folders, by path
	recorded   *recorded        // see leadsIn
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

// impliedFolder is the mode of a folder of which nothing is known.
const impliedFolder = 0o040755

func newDisk(p *Project) *disk {
	d := &disk{project: p, root: &file{Meta: journal.Meta{Mode: impliedFolder}}, unreadable: map[string]error{}}
	if p.Root >= 0 { // a folder that is gone reads as empty
		info, err := journal.Location{Dir: p.Root}.Info()
		d.root.Meta, d.err = info.Meta, err
	}
	return d
}

// child returns the file called name that was in dir before any step, or nil.
func (d *disk) child(dir *file, name string) *file {
	if f, known := dir.children[name]; known || dir.listed || !dir.IsDir() {
		return f
	}
	d.read(dir, []string{name})
	if f := dir.children[name]; f != nil && d.exactNames && d.mayBeSpelledOtherwise(f) {
		delete(dir.children, name)
		d.names(dir)
	}
	return dir.children[name]
}

// names lists dir as it was before any step.
func (d *disk) names(dir *file) []string {
	if leads, only := d.leadsIn(dir); only {
		for _, name := range leads {
			if _, known := dir.children[name]; !known {
				d.read(dir, []string{name})
			}
		}
	} else if !dir.listed && dir.IsDir() {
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
	folder, err := journal.Locate(d.project.Root, dir.path+"/")
	if err == nil {
		defer folder.Close()
		if names == nil {
			names, err = folder.Names()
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
		info, err := journal.Location{Dir: folder.Dir, Name: name}.Info()
		if err != nil {
			d.fail(dir, err)
			continue
		}
		dir.children[name] = &file{Meta: info.Meta, path: join(dir.path, name), parent: dir, name: name}
	}
}

func (d *disk) fail(dir *file, err error) {
	if !errors.Is(err, syscall.ENOENT) {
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
	return xattrsOf(at, &f.Meta)
}

func xattrsOf(at journal.Location, m *journal.Meta) []journal.Xattr {
	if m.Type() == "symlink" {
		return nil
	}
	return at.Xattrs()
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
