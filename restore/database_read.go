package restore

import (
	"bytes"
	"cmp"
	"io"
	"path"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
	"github.com/keepfs/keepfs/restore/sqlite"
)

// version returns s as one file, or nil if it has no database.
func (s state) version(file string) *Version {
	v := s[0].version()
	if v == nil {
		return nil
	}
	v.Rollback, v.Log = s[1].version(), s[2].version()
	for i, n := range s[1:] {
		if n == nil {
			continue
		}
		of := "its journal " + path.Base(class.DatabaseFiles(file)[i+1])
		if n.missing != "" {
			v.Missing = cmp.Or(v.Missing, "it is not whole without "+of+": "+n.missing)
		}
		if n.doubt != "" {
			v.Doubt = cmp.Or(v.Doubt, of+": "+n.doubt)
		}
	}
	return v
}

// WholeVersion is VersionOf, but gives a database with the journals of the same instant, whichever of
// their entries names it. If those cannot be had, it gives what the entry has, with a doubt.
func (p *Project) WholeVersion(version Deletion) *Version {
	alone := VersionOf(&version.Entry)
	g, err := p.Alone([]Deletion{version})
	if err != nil || g.databaseAt(version.Path) == nil {
		return alone
	}
	whole := g.File(ThingAt(version.Path))
	if whole == nil || whole.Missing != "" && version.Entry.Restorable() {
		alone.Doubt = cmp.Or(cmp.Or(whole, &Version{}).Missing, alone.Doubt)
		return alone
	}
	return whole
}

// Parts returns the files that make up v: itself, and a database's journals.
func (v *Version) Parts() []*Version {
	parts := []*Version{v}
	for _, part := range []*Version{v.Rollback, v.Log} {
		if part != nil {
			parts = append(parts, part)
		}
	}
	return parts
}

// Content returns a regular file's bytes. A database has its journal applied, so that it is whole
// as one file. It does not check them: see Store.Check.
func (p *Project) Content(v *Version) (*io.SectionReader, error) {
	return v.Combine(func(source journal.Source) io.ReaderAt { return sourceAt{p.Store, source} })
}

// Combine is Project.Content for a caller that reads the parts in its own way.
func (v *Version) Combine(open func(journal.Source) io.ReaderAt) (*io.SectionReader, error) {
	section := func(part *Version) *io.SectionReader {
		if part == nil || !part.IsRegular() {
			return nil
		}
		return io.NewSectionReader(open(part.Source), 0, part.Source.Size)
	}
	return sqlite.Combine(section(v), section(v.Rollback), section(v.Log))
}

type sourceAt struct {
	store  Store
	source journal.Source
}

func (s sourceAt) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		data, err := s.store.ReadAt(s.source, offset+int64(n), len(p)-n)
		if len(data) == 0 || err != nil {
			return n, cmp.Or(err, io.ErrUnexpectedEOF)
		}
		n += copy(p[n:], data)
	}
	return n, nil
}

// sameDatabase reports whether two states are known to have the same content, wherever in their
// files that lies.
func (d *disk) sameDatabase(one, other state) bool {
	return d.sameFiles(one, other) || d.project.SameContent(one.version(""), other.version(""))
}

// SameContent reports whether two versions, which may be nil, are known to be the same database.
func (p *Project) SameContent(one, other *Version) bool {
	var contents [2]*io.SectionReader
	for i, v := range []*Version{one, other} {
		if v == nil || !v.IsRegular() || v.Missing+v.Doubt != "" {
			return false
		}
		content, err := p.Content(v)
		if err != nil || !sqlite.HasHeader(content) {
			return false
		}
		contents[i] = content
	}
	return one.Mode == other.Mode && sameBytes(contents[0], contents[1])
}

func (d *disk) sameFiles(one, other state) bool {
	return d.same(one[2], other[2]) && d.same(one[1], other[1]) && d.same(one[0], other[0])
}

func sameBytes(one, other *io.SectionReader) bool {
	const chunk = 256 << 10
	if one.Size() != other.Size() {
		return false
	}
	a, b := make([]byte, chunk), make([]byte, chunk)
	for offset := int64(0); offset < one.Size(); offset += chunk {
		length := min(chunk, one.Size()-offset)
		n, _ := one.ReadAt(a[:length], offset)
		m, _ := other.ReadAt(b[:length], offset)
		if int64(min(n, m)) != length || !bytes.Equal(a[:length], b[:length]) {
			return false
		}
	}
	return true
}
