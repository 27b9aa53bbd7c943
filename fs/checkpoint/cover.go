package checkpoint

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/keepfs/keepfs/journal"
)

// Summary sums up a private copy.
type Summary struct {
	Time  time.Time // of the last checkpoint
	Files int
	Bytes int64 // of disk that the copies take
}

// Exposure is a path that the last checkpoint does not protect, or only by half.
type Exposure struct {
	Path   string
	Why    string
	Linked bool  // it is safe from deletion, but not from a write in place
	Wants  int64 // the bytes for which there was no room, if that is why
}

const whyUnreadable = "cannot be read"

func (n *node) exposure() (Exposure, bool) {
	var why string
	var wants int64
	switch n.state {
	case linked:
		why = "too large to copy"
	case torn:
		why = "written all the while that it was copied, so the copy may not be whole"
	case pending:
		why = "not copied yet"
	case unreadable:
		why = whyUnreadable
		if n.isDir() && isTooDeep(n.path) {
			why = fmt.Sprintf("over %d folders deep", MaxDepth)
		}
	case inCloud:
		why = "in the cloud, and not downloaded"
	case tooLarge:
		why = "too large to copy, and cannot be linked"
	case noRoom:
		why, wants = "no room for a copy", max(n.cost(), 1)
	}
	return Exposure{n.path, why, n.state == linked, wants}, why != "" && n.role != output
}

func openManifest(archiveDir string) (*os.File, time.Time, error) {
	dir, err := journal.OpenFolder(filepath.Join(archiveDir, filepath.Dir(journal.ManifestPath)))
	if err != nil { // in a working tree, an archive's files are one level down
		dir, err = journal.OpenFolder(filepath.Join(archiveDir, ".git", filepath.Dir(journal.ManifestPath)))
	}
	if err != nil {
		return nil, time.Time{}, err
	}
	defer dir.Close()
	// Unlike os.Open, this lets a checkpoint replace the file meanwhile on Windows.
	file, err := journal.Location{Dir: dir.Dir, Name: filepath.Base(journal.ManifestPath)}.Open()
	if err != nil {
		return nil, time.Time{}, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, time.Time{}, err
	}
	return file, info.ModTime(), nil
}

// Summarize sums up the private copy in the archive's folder, if there is one. It takes no lock.
func Summarize(archiveDir string) (Summary, bool) {
	file, taken, err := openManifest(archiveDir)
	if err != nil {
		return Summary{}, false
	}
	defer file.Close()
	line, _ := bufio.NewReaderSize(file, 256).ReadSlice('\n')
	h, _ := parseHeader(bytes.TrimSpace(line)) // the next checkpoint mends a damaged one
	return Summary{taken, h.files, h.bytes}, true
}

// Cover says what the last checkpoint protects. Its paths are slash-separated and relative to the project.
type Cover struct{ root *node }

// ReadCover reads the cover of the private copy in the archive's folder. It takes no lock.
func ReadCover(archiveDir string) (*Cover, error) {
	file, _, err := openManifest(archiveDir)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	m, err := readManifest(file)
	return &Cover{m.root}, err
}

// protects reports whether n would come back after its deletion or, with overwrite, a write in place.
func (n *node) protects(overwrite bool) bool {
	return n.state == listed || n.state == built || n.state == copied || n.isLink() && !overwrite
}

// Holds reports whether the file at path, which info describes as it is now, would come back
// after its deletion or, with overwrite, a write in place.
func (c *Cover) Holds(path string, info *journal.Info, overwrite bool) bool {
	n := c.root.find(path)
	return n.path == path && n.protects(overwrite) && (n.isDir() && info.IsDir() || n.matches(info))
}

// Lacks returns what the checkpoint has left out at or under path. It does not know of later changes.
func (c *Cover) Lacks(path string, overwrite bool) (paths []string) {
	top := c.root.find(path)
	if top.path != path {
		return []string{path}
	}
	for n := range top.all {
		if !n.protects(overwrite) {
			paths = append(paths, n.path)
		}
	}
	return paths
}

// Exposed returns what is not protected, or only by half, besides what is left out on purpose.
func (c *Cover) Exposed() (exposed []Exposure) {
	for n := range c.root.all {
		if exposure, ok := n.exposure(); ok {
			exposed = append(exposed, exposure)
		}
	}
	return exposed
}
