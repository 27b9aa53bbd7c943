//go:build !windows

package agent

// beforeCodePage has nothing to undo: only Windows has an ANSI code page.
func beforeCodePage([]byte) (original []byte, misread bool) { return nil, false }
