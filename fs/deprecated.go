//go:build linux

package fs

// Witness is the former name of Callers.
//
// Deprecated: use [Callers].
type Witness = Callers
