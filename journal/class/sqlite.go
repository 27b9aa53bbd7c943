package class

import "strings"

// The files that SQLite keeps beside a database have its name, and one of these endings.
const (
	Rollback     = "-journal" // the old pages of an unfinished transaction
	WriteAhead   = "-wal"     // commits that the database does not have yet
	SharedMemory = "-shm"     // an index of those, which SQLite makes anew
)

// DatabaseOf returns the SQLite database whose journal has the name or path file, if that could be
// one's. Otherwise it returns file.
func DatabaseOf(file string) (database string, isJournal bool) {
	for _, suffix := range [...]string{WriteAhead, SharedMemory, Rollback} {
		if database, ok := strings.CutSuffix(file, suffix); ok && database != "" && !strings.HasSuffix(database, "/") {
			return database, true
		}
	}
	return file, false
}

// DatabaseFiles returns the paths that hold a database's content: its own, and then its journals'.
func DatabaseFiles(database string) [3]string {
	return [3]string{database, database + Rollback, database + WriteAhead}
}
