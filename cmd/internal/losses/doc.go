// Package losses is the one judgement of what a destroyed version is worth. Built on that are the
// open losses, the event that a bare undelete or undo means, and what is said of them.
//
// The policy is judge, a pure function of facts. A reading gathers those from the log, the project
// and git, the cheap ones first. A fact that is not known only ever leaves the worth higher.
package losses
