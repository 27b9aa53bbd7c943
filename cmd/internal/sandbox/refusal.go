package sandbox

import (
	"os"
	"regexp"
)

// KindVariable tells a command, and the hooks that it calls, which sandbox it is in.
const KindVariable = "KEEPFS_SANDBOX"

// ExplainRefusal returns a note for the agent if a command's output looks like a write that this
// process's sandbox refused, and otherwise "".
func ExplainRefusal(output string) string {
	kind := Kind(os.Getenv(KindVariable))
	// ssh's "Permission denied (publickey)" is the server's.
	patterns := map[Kind]string{Bwrap: `(?i)read-only file system|\bEROFS\b`, Landlock: `(?i)permission denied($|[^ ]| [^(]| \(os)|\bEACCES\b`}
	if patterns[kind] == "" || !regexp.MustCompile(patterns[kind]).MatchString(output) {
		return ""
	}
	return "keepfs: if that was a write outside the project, the sandbox of 'keepfs run' refused it. Do not try to get round that. " +
		"Write in the project or in a temp folder, or ask the user to start the run with --also DIR (kept) or --allow DIR (not kept)."
}

// Refusal returns the error message that a write gets from the sandbox k, or "" if k refuses none.
func (k Kind) Refusal() string {
	return map[Kind]string{Bwrap: "Read-only file system", Landlock: "Permission denied"}[k]
}
