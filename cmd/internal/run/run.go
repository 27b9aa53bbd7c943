// Package run protects a project for as long as one command runs: by a mount where it can, by
// checkpoints where it cannot, and with the rest of the machine read-only.
package run

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/sandbox"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

// idVariable gives the run's id to the checkpoints that are taken from inside it.
const idVariable = "KEEPFS_RUN"

// Options describe a run. Its paths are absolute and without symlinks.
type Options struct {
	Argv        []string
	Dir         string // where the command starts
	Project     string // the folder that holds Dir, and has or gets the archive
	Also, Allow []string
	Sandbox     sandbox.Kind
	Force       bool
	AllowOther  bool
	DryRun      bool

	// Stderr gets the warnings and the report.
	Stderr io.Writer
	// Mounted and Checkpointed are told what protecting a folder left out, and Progress how far a checkpoint is.
	Mounted      func(dir string, started daemon.Started)
	Checkpointed func(dir string, exposed []project.Exposure)
	Progress     func(files, total int)
}

// Run is a command whose folders are protected.
type Run struct {
	Options
	spec    sandbox.Spec
	folders struct {
		layout   git.Layout
		projects []string // each has an archive of its own; the command's first, and none within another
		state    []string // of tools; the last is the project outside all others, which keeps their logins
	}
	mounts      map[string]*mount
	holdsLogins bool
	began       time.Time // once the first checkpoints were taken
	end         func()    // after it, checkpoints no longer take changes for this run's
}

// Prepare protects the run's folders. The caller closes the result.
func Prepare(options Options) (*Run, error) {
	r := &Run{Options: options, mounts: map[string]*mount{}, end: func() {}}
	r.spec = sandbox.Spec{
		Argv: options.Argv, Dir: options.Dir, Sandbox: options.Sandbox,
		Run: journal.Run{ID: rand.Text()[:12], Command: text.Words(options.Argv)},
	}
	for _, step := range []func() error{r.readSettings, r.findFolders, r.protect} {
		if err := step(); err != nil {
			r.Close()
			return nil, err
		}
	}
	return r, nil
}

// Spec says what the command may write.
func (r *Run) Spec() sandbox.Spec { return r.spec }

func (r *Run) readSettings() error {
	user, err := config.LoadUser()
	if err != nil {
		r.warnf("%s", text.EscapeLines(err.Error()))
	}
	r.AllowOther = r.AllowOther || user.Sandbox.AllowOther
	r.spec.Allowed = slices.Clone(r.Allow)
	for _, setting := range user.Sandbox.Allow {
		path := config.ExpandHome(setting)
		if !filepath.IsAbs(path) {
			return fmt.Errorf("%s: sandbox.allow has %q: write a path that starts with / or ~/", config.UserFile(), setting)
		}
		// One settings file may serve several machines.
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			r.spec.Allowed = append(r.spec.Allowed, resolved)
		}
	}
	if i := slices.IndexFunc(r.spec.Allowed, sandbox.IsSettings); i >= 0 {
		return fmt.Errorf("cannot allow %s: a command that could change keepfs's settings could switch its protection off", text.Quote(r.spec.Allowed[i]))
	}

	switch {
	case sandbox.Available, r.Sandbox == sandbox.Off:
	case r.Sandbox == sandbox.Auto:
		r.spec.Sandbox = sandbox.Off
		r.warnf("this system has no sandbox, so the command can write anywhere, and only the project is protected.")
	default:
		return fmt.Errorf("%w: leave --sandbox out", sandbox.ErrNoSandbox)
	}
	return nil
}

// Execute runs the command to its end, reports what it lost, and unmounts what only it needed.
func (r *Run) Execute() (sandbox.Outcome, error) {
	r.spec.Env = r.environment()
	defer r.prepareAgent()()
	if r.spec.Sandbox != sandbox.Off {
		startKeyAgent()
	}
	job, err := sandbox.Start(r.spec)
	if err != nil {
		return sandbox.Outcome{}, err
	}
	outcome := job.Wait()
	if outcome.Ran {
		r.report(outcome)
	}
	job.Close()
	if !outcome.Background {
		r.unmount()
	}
	job.DieIfInterrupted()
	return outcome, nil
}

func (r *Run) report(outcome sandbox.Outcome) {
	r.followMounts()
	if !outcome.Background { // else the dead mount is what keeps those processes from the bare folder
		r.clearDeadMounts()
	}
	unharmed, shared := r.checkpointAfter()
	r.end()
	r.dropLogins()
	r.explainWorktrees()
	if refusal := outcome.Sandbox.Refusal(); refusal != "" && outcome.Status != 0 && outcome.Signal == 0 {
		r.warnf("if the command failed with %q outside the project, keepfs refused that write. Add --also DIR to protect a folder too, or --allow DIR to leave it unkept.", refusal)
	}
	switch {
	case outcome.Background && len(r.mounts) == len(r.folders.projects):
		r.warnf("the command left processes running. They stay protected, and the project stays mounted until they end.")
	case outcome.Background:
		r.warnf("the command left processes running. The next checkpoint shows what they change.")
	}
	ending := losses.Ending{Own: r.spec.Protected[0], Unfinished: outcome.Background, Nested: os.Getenv(idVariable) != ""}
	ending.Open = outcome.Sandbox == sandbox.Off || len(r.spec.Allowed) > 0
	for _, dir := range shared {
		ending.Besides += fmt.Sprintf("keepfs: this run or another session destroyed files in %s. To list them: %s lost\n", text.Quote(dir), project.KeepfsFor(dir))
	}
	told := r.spec.Run
	told.Folders = slices.DeleteFunc(slices.Clone(told.Folders), func(dir string) bool { return slices.Contains(unharmed, dir) })
	fmt.Fprint(r.Stderr, losses.Report(told, ending))
}

func (r *Run) warnf(format string, args ...any) {
	fmt.Fprintf(r.Stderr, "keepfs: "+format+"\n", args...)
}
