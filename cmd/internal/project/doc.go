// Package project says which project a folder is in and where its archive is, keeps its notes, opens
// it and takes its checkpoints. A Client works alike whether a daemon has the archive open or nobody does.
package project
