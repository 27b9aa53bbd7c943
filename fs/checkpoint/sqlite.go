package checkpoint

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/keepfs/keepfs/journal"
)

// A SQLite database in WAL mode that is in use never stands still, but it need not. Commits only add
// to its log, and any beginning of the log is valid, as long as the database itself is unchanged and
// the log has not been started afresh. See https://sqlite.org/walformat.html.

// readerLock is the byte of the -shm file by which a reader keeps the log from being written into
// the database. It holds up no commit.
const readerLock = 123

// isLog reports whether n, in a family of files, is the write-ahead log.
func isLog(n *node) bool { return strings.HasSuffix(n.path, "-wal") }

// tearOutdated marks those of a database's files whose earlier copies, which this checkpoint was to
// go on using, are of another instant than the rest. It reports whether there are any.
func (w *worker) tearOutdated(files, wanted []*node) (found bool) {
	for _, n := range files {
		if slices.Contains(wanted, n) || n.state != copied {
			continue
		}
		// Even a log that has only grown counts: the database may have been given those commits.
		if _, info, err := w.look(n); err == nil && !n.matches(&info) {
			n.state, n.racy, found = torn, true, true
			w.parted.Store(true)
		}
	}
	return found
}

// holdStill takes a reader's lock on database, if it is in use. The lock goes with the returned
// file, which may be nil, or when another worker has copied that. Without it, a try may fail.
func (w *worker) holdStill(database *node) *os.File {
	shared, err := openAt(w.archive.Root(), database.path+"-shm")
	if err != nil {
		return nil
	}
	for wait := time.Millisecond; !shareByte(shared, readerLock) && wait < 200*time.Millisecond; wait *= 2 {
		time.Sleep(wait) // the log is being written into the database just now
	}
	return shared
}

// onlyGrew reports whether the log n has not been started afresh since its copy was begun.
func (w *worker) onlyGrew(n *node) bool {
	live := headerOf(openAt(w.archive.Root(), n.path))
	return bytes.HasPrefix(live, []byte{0x37, 0x7f, 0x06}) && bytes.Equal(live, headerOf(w.private.Open(n.slot)))
}

// headerOf closes a log, and returns its header, which each fresh start changes.
func headerOf(log journal.Content, err error) []byte {
	if err != nil {
		return nil
	}
	defer log.Close()
	header := make([]byte, 32)
	size, _ := log.ReadAt(header, 0)
	return header[:size]
}

// isDatabase reports whether n's file is a SQLite database, of which no beginning is whole.
func (w *worker) isDatabase(n *node) bool {
	return bytes.HasPrefix(headerOf(openAt(w.archive.Root(), n.path)), []byte("SQLite format 3\x00"))
}
