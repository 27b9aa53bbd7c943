package journal

import (
	"path"
	"slices"
	"strings"
)

// Rebuildable reports whether the slash-separated, project-relative path is, or lies under, a
// folder whose name says that a tool can make it again. Folders that say so by a marker file
// are the caller's to find: see [CacheMarkers].
func Rebuildable(relative string) bool {
	for name := range strings.SplitSeq(relative, "/") {
		switch name {
		case "node_modules", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox",
			".gradle", ".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".vite", ".sass-cache",
			".zig-cache", ".dart_tool", "bower_components", ".eslintcache", ".DS_Store":
			return true
		}
	}
	return false
}

// CacheMarkers returns the names of the files that make their folder rebuildable.
func CacheMarkers() []string {
	return []string{"CACHEDIR.TAG"}
}

// InGit returns the part of a project-relative path below its .git folder, if it has one.
func InGit(relative string) (string, bool) {
	if rest, ok := strings.CutPrefix(relative, ".git/"); ok {
		return rest, true
	}
	_, rest, ok := strings.Cut(relative, "/.git/")
	return rest, ok
}

// SwapFile reports whether an editor makes and removes files of this name as it works.
func SwapFile(relative string) bool {
	name := path.Base(relative)
	emacs := strings.HasPrefix(name, ".#") || len(name) > 2 && name[0] == '#' && name[len(name)-1] == '#'
	return swapByExtension(name) || emacs || strings.HasSuffix(name, "~") ||
		strings.HasSuffix(name, "___jb_tmp___") || strings.HasSuffix(name, "___jb_old___") ||
		strings.HasPrefix(name, ".~lock.")
}

// swapByExtension reports whether name is vim's or Kate's, which add a dot and an extension to the file's.
func swapByExtension(name string) bool {
	extension := path.Ext(name)
	vim := name[0] == '.' && slices.Contains([]string{".swp", ".swo", ".swn", ".swx", ".swpx"}, extension)
	return vim || extension == ".kate-swp"
}
