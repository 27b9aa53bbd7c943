package class

import (
	"path"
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

// Generated returns the outermost generated folder that path is or lies in, or path itself if it
// is a generated file. It returns "" for anything else.
func (t *Tree) Generated(path string, isDir bool) string {
	end := 0
	for name := range strings.SplitSeq(path, "/") {
		end += len(name)
		folder := path[:end]
		if name == ".git" { // a branch may have any name
			return ""
		}
		if Generated(name) || (isDir || end < len(path)) && t.generatedFolder(folder, name) {
			return folder
		}
		end++
	}
	return ""
}

func (t *Tree) generatedFolder(folder, name string) bool {
	if folder == "" || t.Has == nil && t.Ignored == nil {
		return false
	}
	return remember(&t.generated, folder, func() bool {
		// A virtual environment made in a folder of another name may share it with sources.
		return t.has(folder, CacheTag) || strings.Contains(name, "env") && t.has(folder, "pyvenv.cfg") ||
			buildFolder(name) && t.Ignored != nil && t.Ignored(folder)
	})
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
