package git

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/journal"
)

// Kind says why git could not give an item back.
type Kind int

const (
	Edited     Kind = iota // tracked, and changed since its last commit
	Untracked              // also: in no repository, or in one that git cannot read
	Ignored                // by a .gitignore or its kin
	Repository             // a .git folder or file: see [Repo.History]
)

// Item is a file or symlink that only this disk holds, or a repository.
type Item struct {
	Path string // absolute
	Kind Kind
	Info fs.FileInfo
	// IgnoredAs is the file or folder that git ignores, slash-separated and relative to the working tree.
	IgnoredAs string
}

// Scanner finds items. It asks git once per repository, so make a new one to see changes.
type Scanner struct {
	// Project is never rebuildable, whatever it and the folders above it are called.
	Project string
	// Skip, if set, names more folders to leave out.
	Skip func(dir string) bool

	indexes   map[string]*index
	locations map[string]location
}

// Items yields what git lacks at or under path, nested repositories included, less rebuildable
// files and keepfs's archives. It follows no symlink, and goes on after an error unless ctx has ended.
func (s *Scanner) Items(ctx context.Context, path string) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		info, err := os.Lstat(path)
		if err != nil {
			return
		}
		parent := s.locate(filepath.Dir(path))
		walk{s, ctx, yield}.visit(path, fs.FileInfoToDirEntry(info), parent.root, parent.rebuildable)
	}
}

// location is what a folder's place says about the files in it.
type location struct {
	root        string // of its working tree, or ""
	rebuildable bool
}

// locate remembers its answers, since a caller may ask about every file of a tree in turn.
func (s *Scanner) locate(dir string) location {
	l, known := s.locations[dir]
	switch {
	case known:
		return l
	case isWorkTree(dir):
		l.root = dir
	case dir != filepath.Dir(dir):
		l = s.locate(filepath.Dir(dir))
		l.rebuildable = l.rebuildable || s.rebuildable(dir, true)
	}
	if s.locations == nil {
		s.locations = map[string]location{}
	}
	s.locations[dir] = l
	return l
}

func (s *Scanner) rebuildable(path string, isDir bool) bool {
	if proc.Within(s.Project, path) {
		return false
	}
	name := filepath.Base(path)
	markers := journal.CacheMarkers()
	if strings.Contains(name, "env") {
		markers = append(markers, "pyvenv.cfg")
	}
	return journal.Rebuildable(name) ||
		isDir && slices.ContainsFunc(markers, func(marker string) bool { return exists(filepath.Join(path, marker)) })
}

// IsArchive reports whether dir is the archive of a project that is not mounted.
func IsArchive(dir string) bool {
	name := filepath.Base(dir)
	return (name == "_archive" || name == "_archive.keepfs") && exists(filepath.Join(dir, "FORMAT"))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// walk is one pass of a Scanner. Its methods return false to end the pass.
type walk struct {
	*Scanner
	ctx   context.Context
	yield func(Item, error) bool
}

// visit handles path, which lies in the working tree at root, or in none if that is "".
func (w walk) visit(path string, entry fs.DirEntry, root string, rebuildable bool) bool {
	if err := w.ctx.Err(); err != nil {
		w.yield(Item{}, err)
		return false
	}
	if entry.Name() == ".git" && isWorkTree(filepath.Dir(path)) {
		return rebuildable || w.found(Item{Path: path, Kind: Repository}, entry)
	}
	if entry.IsDir() && (IsArchive(path) || w.Skip != nil && w.Skip(path)) {
		return true
	}
	x, err := w.index(root)
	if err != nil && !w.yield(Item{}, err) {
		return false
	}
	relative := strings.TrimPrefix(filepath.ToSlash(path[len(root):]), "/")
	// No tool can make an edit again, wherever it is.
	if rebuildable = rebuildable || w.rebuildable(path, entry.IsDir()); rebuildable && !x.edited[relative] {
		return true
	}
	switch {
	case entry.IsDir():
		return w.folder(path, root, rebuildable)
	case entry.Type()&^fs.ModeSymlink != 0:
		return true
	}
	item := Item{Path: path, Kind: Untracked}
	return root != "" && !x.classify(relative, &item) || w.found(item, entry)
}

func (w walk) folder(dir, root string, rebuildable bool) bool {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !w.yield(Item{}, err) {
		return false
	}
	if isWorkTree(dir) {
		root = dir
	}
	for _, entry := range entries {
		if !w.visit(filepath.Join(dir, entry.Name()), entry, root, rebuildable) {
			return false
		}
	}
	return true
}

func (w walk) found(item Item, entry fs.DirEntry) bool {
	var err error
	item.Info, err = entry.Info()
	return errors.Is(err, fs.ErrNotExist) || w.yield(item, err)
}

// index returns git's view of root. Only the first call for a root reports a failure.
func (w walk) index(root string) (*index, error) {
	if root == "" {
		return &index{}, nil
	}
	if x, ok := w.indexes[root]; ok {
		return x, nil
	}
	if w.indexes == nil {
		w.indexes = map[string]*index{}
	}
	x, err := Repo{Root: root, dir: root}.readIndex(w.ctx)
	w.indexes[root] = x
	return x, err
}
