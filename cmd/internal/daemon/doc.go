// Package daemon starts, runs and stops the process that serves a mount.
package daemon
