package journal

import "io"

// OpenVersion opens the kept file of an entry, whose version is the first Size bytes. It does not
// check them: see Check.
func (a *Archive) OpenVersion(entry uint64) (io.ReadCloser, error) { return a.openKept(entry) }
