// Package restore brings files back: it works out the tree that a request asks for, plans the
// steps from today's tree to that one, and applies them.
//
// The past is found by taking the log's entries back, newest first, on a model of today's tree
// that is read from the disk only where an entry touches it.
package restore
