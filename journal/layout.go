package journal

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/keepfs/keepfs/journal/class"
	"github.com/keepfs/keepfs/journal/internal/sys"
)

const (
	format       = 2
	formatPrefix = "keepfs archive format "
	formatLine   = formatPrefix + "2\n"

	usualName    = class.ArchiveName
	fallbackName = class.ArchiveFallbackName

	formatName  = "FORMAT"
	logName     = "log"
	indexName   = "index.db"
	keptName    = "kept"
	listsName   = "lists"
	piecesName  = "pieces"
	readmeName  = "README.txt"
	scratchName = "scratch"
	reserveName = "reserve"
	currentName = "current"
	inUseName   = "in-use" // where folders have no modes to show it
	lockName    = "lock"

	// Neither mode lets rm -rf or git clean in. The first also shows that the archive was closed.
	modeAtRest = 0o500
	modeInUse  = 0o300
)

// ControlName is the hidden file on a mount through which commands reach its archive.
const ControlName = ".keepfs-control"

const readme = `This folder is keepfs's archive: the files that were deleted or overwritten in this project.

  keepfs undelete                 bring back the last deletion
  keepfs restore --list           list what is here
  keepfs prune --remove-archive   delete this folder

Without keepfs: find a path in the file "log" here. The second column is a number N,
and kept/N is that version of the file, whole. Copy it out. A large version may be in pieces:

  cd pieces && xargs zstd -dc < ../lists/N > ~/FILE
`

// ErrNoArchive means that a folder has no archive.
var ErrNoArchive = errors.New("no archive")

// Exists reports whether the folder dir, not mounted, has an archive.
func Exists(dir string) bool {
	root, err := OpenFolder(dir)
	if err != nil {
		return false
	}
	defer root.Close()
	_, err = findArchive(root.Dir, insideNames())
	return !errors.Is(err, ErrNoArchive)
}

// insideNames are the names that an archive in a project may have, the preferred one first.
func insideNames() []string { return []string{usualName, fallbackName} }

// findArchive returns which of names in root is an archive.
func findArchive(root int, names []string) (string, error) {
	for _, name := range slices.Backward(names) {
		// In this order, since its files only ever move down.
		for _, folder := range []string{name, name + "/" + gitName} {
			if found, err := holdsArchive(root, folder); found || err != nil {
				return name, err
			}
		}
	}
	return "", ErrNoArchive
}

func holdsArchive(root int, folder string) (bool, error) {
	head, err := readSmall(root, folder+"/"+formatName, 64)
	number, marked := strings.CutPrefix(strings.TrimSpace(head), formatPrefix)
	if version, _ := strconv.Atoi(number); marked && version > format {
		return false, fmt.Errorf("%s has format %d, and this keepfs reads only up to %d: install a newer keepfs", folder, version, format)
	}
	if marked {
		return true, nil
	}
	if errors.Is(err, syscall.EACCES) {
		if st, err := sys.Stat(root, folder); err == nil && st.Mode&0o177 == 0o100 && st.Mode&0o600 != 0o600 {
			return false, fmt.Errorf("%s belongs to user %d: run keepfs as that user", folder, st.UID)
		}
	}
	// A lost FORMAT file must not make the archive pass for the user's own folder.
	head, _ = readSmall(root, folder+"/"+logName, 64)
	return strings.HasPrefix(head[min(len(head), 8):], "\t"+`{"start":{"log":`), nil
}

// readSmall returns up to limit bytes of the file at path below root.
func readSmall(root int, path string, limit int64) (string, error) {
	fd, err := OpenBeneath(root, path, os.O_RDONLY|syscall.O_NONBLOCK)
	if err != nil {
		return "", err
	}
	file := os.NewFile(uintptr(fd), path)
	defer file.Close()
	content, err := io.ReadAll(io.NewSectionReader(file, 0, limit))
	return string(content), err
}

// createArchive builds an empty archive aside and renames it into place, so that a crash leaves
// no half-made one. Losing a race to another keepfs is no error.
func createArchive(root int, names []string) (created bool, err error) {
	name := names[0]
	if (Location{root, name}).exists() {
		name = names[len(names)-1]
	}
	draft := Location{root, ".keepfs-new-" + rand.Text()}
	if err := draft.mkdir(); err != nil {
		return false, err
	}
	err = fillNewArchive(draft)
	if err == nil {
		if _, found := findArchive(root, names); !errors.Is(found, ErrNoArchive) {
			return false, draft.removeTree()
		}
		err = draft.RenameNew(Location{root, name})
		if err == nil {
			return true, nil
		}
	}
	if errors.Is(err, syscall.EEXIST) {
		_, err = findArchive(root, names)
		if errors.Is(err, ErrNoArchive) {
			err = fmt.Errorf("the archive needs the name %s, which is taken: rename what is there", strings.Join(names, " or "))
		}
	}
	return false, errors.Join(err, draft.removeTree())
}

func fillNewArchive(at Location) error {
	dir, err := openFolder(at)
	if err != nil {
		return err
	}
	defer sys.Close(dir)
	first := record{Start: &start{Log: rand.Text(), NextEntry: 1, NextEvent: 1}}
	for name, content := range map[string]string{
		formatName: formatLine, ".gitignore": "*\n",
		readmeName: readme, lockName: "", logName: string(first.appendTo(nil)),
	} {
		// After a power cut, keepfs must know the archive, and git must not take it in.
		err = errors.Join(err, Location{dir, name}.write(content, name == formatName || name == ".gitignore"))
	}
	return err
}

// write makes a small file at l.
func (l Location) write(content string, durable bool) error {
	return l.Make(&Meta{Mode: typeRegular}, func(file *os.File) error {
		if _, err := io.WriteString(file, content); err != nil || !durable {
			return err
		}
		return file.Sync()
	})
}

// openFile opens a file of the archive's own. Root leaves none that the owner cannot use.
func (a *Archive) openFile(name string, flags int) (*os.File, error) {
	fd, err := sys.Open(a.dir, name, flags)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: a.name + "/" + name, Err: err}
	}
	if flags&os.O_CREATE != 0 {
		a.giveToOwner(fd)
	}
	return os.NewFile(uintptr(fd), a.name+"/"+name), nil
}

func (a *Archive) giveToOwner(fd int) { a.giveNameToOwner(Location{Dir: fd}) }

func (a *Archive) giveNameToOwner(at Location) {
	if os.Geteuid() == 0 {
		_ = sys.Chown(at.Dir, at.Name, a.owner, -1) // a disk without owners needs none
	}
}

// openFolder opens one of the archive's folders for listing, which its mode in use forbids.
func openFolder(at Location) (int, error) {
	return at.ReopenFd(sys.ForListing)
}

// listFolder lists a folder from openFolder. The caller holds a.careMu or is alone.
func listFolder(dir int) ([]string, error) { return sys.Names(dir) }

func (a *Archive) keptAt(id uint64) Location {
	return Location{a.kept, strconv.FormatUint(id, 10)}
}
