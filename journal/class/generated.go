package class

import (
	"path"
	"slices"
	"strings"
)

// Generated reports whether path is, or lies under, something whose name says that a tool makes
// it again. [Tree.Generated] finds more.
func Generated(path string) bool {
	for name := range strings.SplitSeq(path, "/") {
		switch name {
		case "node_modules", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox",
			".gradle", ".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".vite", ".sass-cache",
			".zig-cache", ".dart_tool", "bower_components", ".eslintcache", ".DS_Store":
			return true
		}
	}
	return false
}

// CacheTag is the file by which a tool marks its folder as a cache.
const CacheTag = "CACHEDIR.TAG"

// Maker says what has made a folder.
type Maker uint8

// The makers.
const (
	Person Maker = iota
	Build        // its name is one that builds use, and git ignores it; people keep things there too
	Tool         // unmistakably, by its name or by a mark in it
)

// Generated returns the outermost generated folder that path is or lies in, or path itself if it
// is a generated file. It returns "" for anything else, and for what git tracks, wherever that lies.
func (t *Tree) Generated(path string, isDir bool) string {
	if folder := t.outermost(path, isDir); folder != "" && !t.tracks(folder, path) {
		return folder
	}
	return ""
}

// Tracks reports whether file would be generated, but for git tracking it.
func (t *Tree) Tracks(file string) bool {
	folder := t.outermost(file, false)
	return folder != "" && t.tracks(folder, file)
}

func (t *Tree) outermost(path string, isDir bool) string {
	end := 0
	for name := range strings.SplitSeq(path, "/") {
		end += len(name)
		folder := path[:end]
		if name == ".git" { // a branch may have any name
			return ""
		}
		if Generated(name) || (isDir || end < len(path)) && t.maker(folder, name) != Person {
			return folder
		}
		end++
	}
	return ""
}

// Maker says what has made folder, whatever those above it are.
func (t *Tree) Maker(folder string) Maker {
	name := path.Base(folder)
	switch {
	case strings.Contains("/"+folder+"/", "/.git/"):
		return Person
	case Generated(name):
		return Tool
	}
	return t.maker(folder, name)
}

func (t *Tree) maker(folder, name string) Maker {
	if folder == "" || t.Has == nil && t.Ignored == nil {
		return Person
	}
	return remember(&t.makers, folder, func() Maker {
		switch {
		// A virtual environment made in a folder of another name may share it with sources.
		case t.has(folder, CacheTag), strings.Contains(name, "env") && t.has(folder, "pyvenv.cfg"):
			return Tool
		case buildFolder(name) && t.Ignored != nil && t.Ignored(folder) && len(t.trackedIn(folder)) == 0:
			return Build
		}
		return Person
	})
}

func (t *Tree) trackedIn(folder string) []string {
	if t.Tracked == nil {
		return nil
	}
	return remember(&t.tracked, folder, func() []string { return t.Tracked(folder) })
}

// tracks reports whether git tracks file, which is in folder, or a submodule above it.
func (t *Tree) tracks(folder, file string) bool {
	tracked := t.trackedIn(folder)
	for ; len(tracked) > 0 && len(file) >= len(folder) && file != "."; file = path.Dir(file) {
		if _, found := slices.BinarySearch(tracked, file); found {
			return true
		}
	}
	return false
}

// buildFolder reports whether builds write folders of this name. People use these names too, so
// such a folder is generated only if git ignores it.
func buildFolder(name string) bool {
	switch name {
	case "dist", "build", "_build", "target", "coverage", "htmlcov", "_site", "zig-out", ".angular", ".nyc_output",
		".output", ".docusaurus", "storybook-static", "playwright-report", "DerivedData":
		return true
	}
	return strings.HasSuffix(name, ".egg-info") || strings.HasPrefix(name, "cmake-build-")
}

// Disposable reports whether a file that git lacks is, by its name, unlikely to be missed.
// ignoredAs is the file or folder by which git ignores it, if git does. That is enough to let a
// command run, but not to leave the file out of a checkpoint or a backup.
func Disposable(file, ignoredAs string) bool {
	switch path.Ext(file) {
	case ".tmp", ".temp", ".pid", ".pyc", ".pyo", ".o", ".class", ".tsbuildinfo", ".orig", ".rej":
		return true
	}
	switch path.Base(file) {
	case "nohup.out", "Thumbs.db", ".coverage":
		return true
	}
	for name := range strings.SplitSeq(ignoredAs, "/") {
		switch name {
		case "obj", "vendor", "Pods", ".venv", "venv", ".cache", "tmp", "temp", ".tmp", ".expo", "test-results", ".terraform",
			"package-lock.json", "yarn.lock", "pnpm-lock.yaml", "Cargo.lock", "poetry.lock", "uv.lock", "Gemfile.lock", "composer.lock":
			return true
		}
		if buildFolder(name) {
			return true
		}
	}
	return Swap(file)
}
