package health

import (
	"errors"
	"os"
	"runtime"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/sandbox"
)

// Result is how a check came out.
type Result string

// The results, as they are printed.
const (
	OK     Result = "ok"
	Failed Result = "FAIL"
	Note   Result = "note"
)

// Finding is what one check showed.
type Finding struct {
	Result        Result
	Subject, Text string
	Fixes         []string
}

type examination struct {
	machine
	tell func(Finding)
}

// Examine checks the machine, and what applies to the folder dir unless that is "". It tells each
// finding as it comes, and returns how run would protect, or why it could not.
func Examine(dir string, tell func(Finding)) (verdict string, err error) {
	e := examination{inspectMachine(os.DirFS("/")), tell}
	mounts := runtime.GOOS == "linux" &&
		e.check("fuse", "fusermount3 and /dev/fuse are there", daemon.CheckFUSE(), e.mountFixes()) &&
		e.check("mount", "deleted a canary on a scratch mount, and recovered it", tryCanary(onMount), e.mountFixes())
	checkpoints := e.check("checkpoint", "deleted a canary after a checkpoint, and recovered it", tryCanary(fromCheckpoint), nil)
	confinement := e.trySandboxes()
	problems := config.Problems(dir)
	for _, problem := range problems {
		tell(Finding{Result: Failed, Subject: "settings", Text: problem.Error()})
	}
	for _, caveat := range caveatsOf(dir, mounts) {
		tell(Finding{Result: Note, Subject: "here", Text: caveat})
	}

	switch {
	case !mounts && !checkpoints:
		return "", errors.New("this machine cannot protect a project yet; guard and backup work even so")
	case len(problems) > 0:
		return "", errors.New("this machine is ready, once those settings are mended")
	case !mounts:
		return "This machine is ready, with checkpoints in place of a mount: " + confinement, nil
	case Unmountable(dir) != "":
		return "This machine is ready, but this folder gets checkpoints in place of a mount: " + confinement, nil
	}
	return "This machine is ready: " + confinement, nil
}

func caveatsOf(dir string, mounts bool) []string {
	if dir == "" {
		return nil
	}
	if _, isProject := project.Of(dir); isProject {
		return Caveats(dir, mounts)
	} else if mounts {
		return MachineCaveats(dir)
	}
	return nil
}

// trySandboxes returns a sentence on how run would confine a command.
func (e examination) trySandboxes() string {
	if !sandbox.Available {
		return "keepfs run has no sandbox on this system, and protects nothing outside the project."
	}
	const confined = "stopped a write outside the project"
	bwrap := e.check("bwrap", confined, sandbox.Probe(sandbox.Bwrap), e.bwrapFixes())
	if bwrap {
		e.check("nesting", "started an agent's own bubblewrap inside ours", sandbox.ProbeNesting(), e.nestingFixes())
	}
	landlock := e.check("landlock", confined, sandbox.Probe(sandbox.Landlock), e.landlockFixes())
	switch {
	case bwrap:
		return "keepfs run will use bubblewrap."
	case landlock:
		for _, gap := range append(sandbox.LandlockGaps(), "an agent's own bubblewrap sandbox cannot start inside it") {
			e.tell(Finding{Result: Note, Subject: "landlock", Text: gap})
		}
		return "keepfs run will use Landlock."
	}
	return "no sandbox works, so keepfs run needs --sandbox off, and protects nothing outside the project."
}

// check tells what a check showed, or its failure and the fixes, and reports whether it passed.
func (e examination) check(subject, shown string, err error, fixes []string) bool {
	if err != nil {
		e.tell(Finding{Failed, subject, err.Error(), fixes})
		return false
	}
	e.tell(Finding{Result: OK, Subject: subject, Text: shown})
	return true
}
