package class

import "strings"

// DatabaseOf returns the SQLite database whose journal has the name or path file, if that could be one's.
func DatabaseOf(file string) (string, bool) {
	for _, suffix := range []string{"-wal", "-shm", "-journal"} {
		if database, ok := strings.CutSuffix(file, suffix); ok {
			return database, true
		}
	}
	return "", false
}
