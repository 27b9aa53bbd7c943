// Package fs is the FUSE overlay: it serves a project folder as it is, decides when a change
// would destroy something, and asks the journal to keep it first.
//
// It uses go-fuse's raw interface, because a node's path must change under the same lock as the
// rename that changes it.
package fs
