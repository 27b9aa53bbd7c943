package checkpoint

import (
	"errors"
	"strings"
	"unicode/utf8"
)

// MaxDepth is how many folders deep a checkpoint looks. Paths take memory and time by the square of it.
const MaxDepth = 256

var errTooDeep = errors.New("too many folders deep")

func isTooDeep(folder string) bool {
	return len(folder) > 2*MaxDepth && strings.Count(folder, "/") >= MaxDepth
}

// TooManyError is ErrTooMany, with paths from all over what was counted.
type TooManyError struct{ Sample []string }

func (*TooManyError) Error() string { return ErrTooMany.Error() }
func (*TooManyError) Unwrap() error { return ErrTooMany }

// count adds a folder's files to those seen and, if it was listed anew, a few of their names to the sample.
func (s *scanner) count(folder string, names []string, files int) {
	const samples = 64
	seen := int(s.seen.Add(int64(files)))
	if s.MaxFiles == 0 {
		return
	}
	step := max(s.MaxFiles/samples, 1)
	for i := len(names) - 1 - seen%step; i >= 0; i -= step {
		if path := join(folder, names[i]); utf8.ValidString(path) { // it is to go into JSON
			s.mu.Lock()
			s.sample = append(s.sample, path)
			s.mu.Unlock()
		}
	}
}
