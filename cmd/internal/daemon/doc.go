// Package daemon starts, runs and stops the process behind a mount, and gives commands one way to
// a project's archive, whether that process has it open or nobody does.
package daemon
