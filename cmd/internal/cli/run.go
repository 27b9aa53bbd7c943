package cli

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/sandbox"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

// runCommands are those that start a sandbox.
func runCommands(a *app) []*cobra.Command {
	return []*cobra.Command{newRunCommand(a), newDoctorCommand(a), newSupervisorCommand(), newInitCommand()}
}

type runOptions struct {
	also, allow []string
	force       bool
	dryRun      bool
	sandbox     sandbox.Kind
}

func newRunCommand(a *app) *cobra.Command {
	options := &runOptions{sandbox: sandbox.Auto}
	command := &cobra.Command{
		Use:     "run [flags] -- CMD...",
		GroupID: groupProtect,
		Short:   "Run an agent with the project protected and the rest read-only",
		Long: "Mounts the project and its git worktrees, runs CMD in a sandbox, reports what it deleted or\n" +
			"overwrote, and unmounts. Exits as CMD did.",
		Example: `  keepfs run -- claude
  keepfs run --also ../library --allow ~/Downloads -- codex`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usagef("name the command to run, as in: keepfs run -- claude")
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error { return runRun(a, options, args) },
	}
	flags := command.Flags()
	flags.SetInterspersed(false) // what follows CMD is CMD's, even without --
	flags.StringArrayVar(&options.also, "also", nil, "protect `DIR` too, and let CMD write it (repeatable)")
	flags.StringArrayVar(&options.allow, "allow", nil, "let CMD write `DIR`, without keeping anything there (repeatable)")
	flags.BoolVar(&options.force, "force", false, "mount even while a process holds a lock or a shared mapping in the project")
	flags.BoolVar(&options.dryRun, "dry-run", false, "list what would be protected and writable, and run nothing")
	flags.Var(&options.sandbox, "sandbox", "auto, bwrap, landlock or off")
	return command
}

func runRun(a *app, options *runOptions, argv []string) error {
	allowed, err := a.allowedPaths(options.allow)
	if err != nil {
		return err
	}
	mounts := &runMounts{app: a, force: options.force, dryRun: options.dryRun, held: map[string]*os.File{}}
	defer mounts.letGo()
	if err := mounts.find(options.also); err != nil {
		return err
	}
	dir, err := a.folder(".")
	if err != nil {
		return err
	}
	if err := mounts.mount(); err != nil {
		return err
	}
	spec := sandbox.Spec{
		Argv: argv, Dir: dir, Env: environmentIn(dir), Sandbox: options.sandbox, Allowed: allowed,
		Run: journal.Run{ID: rand.Text()[:12], Time: time.Now(), Command: text.Words(argv), Folders: mounts.folders},
	}
	if options.dryRun {
		a.describeRun(spec)
		return nil
	}

	job, outcome, err := a.execute(spec)
	if err != nil {
		return err
	}
	if outcome.Ran {
		mounts.follow()
		spec.Run.Folders = mounts.folders
		if !outcome.Background { // else the dead mount is what keeps those processes from the bare folder
			mounts.clearDead()
		}
		a.explainWorktrees(mounts.repository, spec)
		if outcome.Background {
			fmt.Fprintln(a.stderr, "keepfs: the command left processes running. They stay protected, and the project stays mounted until they end.")
		}
		a.reportRun(spec.Run, outcome.Background)
	}
	job.Close()
	if !outcome.Background {
		mounts.unmount()
	}
	job.DieIfInterrupted()
	return exitAs(outcome)
}

// execute runs the command to its end. The caller closes the job.
func (a *app) execute(spec sandbox.Spec) (*sandbox.Job, sandbox.Outcome, error) {
	if filepath.Base(spec.Argv[0]) == "claude" {
		guarded, temporary, err := guardClaude(spec.Argv, spec.Dir)
		if temporary != "" {
			defer func() { _ = os.Remove(temporary) }()
		}
		if err != nil {
			fmt.Fprintf(a.stderr, "keepfs: running without the guard hook, which could not be added to --settings: %s\n", text.Escape(err.Error()))
		} else {
			spec.Argv = guarded
		}
	}
	job, err := sandbox.Start(spec)
	if err != nil {
		return nil, sandbox.Outcome{}, err
	}
	return job, job.Wait(), nil
}

// environmentIn returns this process's environment for a command that starts in dir.
func environmentIn(dir string) []string {
	if physical(os.Getenv("PWD")) == dir {
		return os.Environ() // with the symlinks by which the user came
	}
	return sandbox.SetVariable(os.Environ(), "PWD", dir)
}

func (a *app) describeRun(spec sandbox.Spec) {
	fmt.Fprintf(a.stdout, "Would run %s in %s.\n", spec.Run.Command, text.Quote(spec.Dir))
	for _, folder := range spec.Run.Folders {
		fmt.Fprintln(a.stdout, "  protected ", text.Quote(folder))
	}
	if spec.Sandbox == sandbox.Off {
		fmt.Fprintln(a.stdout, "Everything else would be writable, and not protected.")
		return
	}
	for _, path := range spec.Unprotected() {
		fmt.Fprintln(a.stdout, "  writable  ", text.Quote(path))
	}
	fmt.Fprintln(a.stdout, "Agents and toolchains could also create their state folders. Everything else would be read-only.")
}

func exitAs(outcome sandbox.Outcome) error {
	if len(outcome.Refusals) > 0 {
		lines := []string{"no sandbox could start, so the command was not run:"}
		for _, refusal := range outcome.Refusals {
			lines = append(lines, fmt.Sprintf("  %s: %s", refusal.Sandbox, refusal.Reason))
		}
		lines = append(lines, "'keepfs doctor' gives the fix. With --sandbox off the project is still protected, but nothing outside it.")
		return &exitError{exitFailed, strings.Join(lines, "\n")}
	}
	if outcome.Status != 0 {
		return &exitError{outcome.Status, outcome.Problem}
	}
	return nil
}
