package cli

import (
	"errors"
	"slices"
	"strings"
	"syscall"

	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

func isReadOnly(err error) bool {
	return errors.Is(err, journal.ErrReadOnly) || errors.Is(err, syscall.EROFS)
}

// outsideAdvice returns a further line for a failure that a sandbox may have caused.
func (a *app) outsideAdvice() string {
	dir, err := a.workDir()
	if err != nil {
		return ""
	}
	return "\nIf a sandbox is in the way, run this outside it: " + project.KeepfsFor(dir) + " " + text.Words(withoutDirectory(a.args))
}

// wasForbidden reports whether a step was refused as a sandbox refuses. It goes by the words, since git gives no more.
func wasForbidden(problem restore.Problem) bool {
	return slices.ContainsFunc([]error{syscall.EROFS, syscall.EACCES, syscall.EPERM}, func(refusal error) bool {
		return strings.Contains(strings.ToLower(problem.Why), refusal.Error())
	})
}

// withoutDirectory takes -C DIR out of a command line.
func withoutDirectory(args []string) (rest []string) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			return append(rest, args[i:]...)
		case arg == "-C", arg == "--directory":
			i++
		case !strings.HasPrefix(arg, "-C") && !strings.HasPrefix(arg, "--directory="):
			rest = append(rest, arg)
		}
	}
	return rest
}
