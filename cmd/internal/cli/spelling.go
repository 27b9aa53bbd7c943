package cli

import (
	"strings"

	"golang.org/x/text/unicode/norm"
)

// respell returns the project-relative path typed as the first of recorded spells it, or a folder
// above that. The disks of macOS and Windows take names for the same that differ in case, and
// those of macOS also names that differ in how their accents are encoded.
func respell(typed string, recorded []string) (string, bool) {
	want, depth := norm.NFC.String(typed), strings.Count(typed, "/")+1
	for _, path := range recorded {
		if names := strings.SplitN(path, "/", depth+1); len(names) > depth {
			path = strings.Join(names[:depth], "/")
		}
		if strings.EqualFold(norm.NFC.String(path), want) {
			return path, true
		}
	}
	return typed, false
}
