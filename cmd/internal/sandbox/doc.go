// Package sandbox runs a command so that it can write only where a Policy allows, with its
// terminal, signals and exit status intact. Three processes of this program stand above it:
//
//	keepfs run       the Job: what the user's shell waits for. Ends when the command does.
//	  supervisor     outside the sandbox. Holds the mounts until every descendant has gone.
//	    init         the command's parent, which adopts its orphans.
//	      command
//
// Whichever of them is killed, the command is never left both running and unprotected: without the
// Job it gets a hangup, without the init the supervisor adopts it, and without the supervisor the
// init kills it.
package sandbox
