package class

// The names of an archive's folder: the usual one, and that in a project with an _archive of its own.
const (
	ArchiveName         = "_archive"
	ArchiveFallbackName = "_archive.keepfs"
)

// Archive reports whether a folder of this name is keepfs's archive. has says whether it holds a
// file, given by its slash-separated path.
func Archive(name string, has func(file string) bool) bool {
	return (name == ArchiveName || name == ArchiveFallbackName) && (has("FORMAT") || has(".git/FORMAT"))
}
