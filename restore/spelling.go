package restore

import (
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/keepfs/keepfs/journal"
)

// The disks of Windows and macOS find a file under any case of its name, and macOS's under any
// Unicode form. For bringing a file back that is right: the name is taken. But history knows
// "Readme" and "README" as two files, of which one may have replaced the other, so a disk with
// exactNames finds each file only as it is spelled.

// mayBeSpelledOtherwise reports whether f, which a lookup has found, may have another name on disk.
func (d *disk) mayBeSpelledOtherwise(f *file) bool {
	if utf8.RuneCountInString(f.name) != len(f.name) {
		return true
	}
	swapped := strings.Map(func(r rune) rune {
		if unicode.IsUpper(r) {
			return unicode.ToLower(r)
		}
		return unicode.ToUpper(r)
	}, f.name)
	if swapped == f.name {
		return false
	}
	info, err := journal.InfoAt(d.project.Root, join(f.parent.path, swapped))
	return err == nil && info.Inode == f.Inode
}

// namesake returns the file in dir that answers to name, though it is spelled otherwise, or nil.
func (d *disk) namesake(dir *file, name string) (found *file) {
	if staged := dir != d.root && dir.path == ""; staged || !d.exactNames || d.child(dir, name) != nil {
		return nil
	}
	info, err := journal.InfoAt(d.project.Root, join(dir.path, name))
	if err != nil {
		return nil
	}
	for _, other := range d.names(dir) {
		// Among hard links, case decides.
		if f := dir.children[other]; f.Inode == info.Inode && (found == nil || strings.EqualFold(other, name)) {
			found = f
		}
	}
	return found
}

// occupantFor returns what is in the place of want's child name in dir, which is at dirPath. A
// namesake that is to go anyway goes now, since the disk cannot hold both.
func (p *planner) occupantFor(dir *file, want *node, dirPath, name string) *file {
	if now := p.occupant(dir, name); now != nil || want.children[name] == nil {
		return now
	}
	other := p.disk.namesake(dir, name)
	if other == nil {
		return nil
	}
	spelled := path.Base(other.path)
	if p.occupant(dir, spelled) != other {
		return nil
	}
	kept, known := want.children[spelled]
	goes := known && kept == nil && p.exact && p.scope.Covers(join(dirPath, spelled)) && p.scope.Covers(join(dirPath, name))
	if goes && p.clear(other) {
		return nil
	}
	return other
}
