package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/run"
	"github.com/keepfs/keepfs/cmd/internal/sandbox"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// newHelperCommand is a process that keepfs starts for a run.
func newHelperCommand(name string, work func(arg string) error) *cobra.Command {
	return &cobra.Command{
		Use:    name + " ARG",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE:   func(_ *cobra.Command, args []string) error { return work(args[0]) },
	}
}

func newRunCommand(a *app) *cobra.Command {
	options := &run.Options{Sandbox: sandbox.Auto}
	command := &cobra.Command{
		Use:     "run [flags] -- CMD...",
		GroupID: groupProtect,
		Short:   "Run an agent with the project protected and the rest read-only",
		Long: `Mount the project and its git worktrees, run CMD in a sandbox, report what it
deleted or overwrote, and unmount. Where it cannot mount, it takes checkpoints
instead. Only Linux has the sandbox. The exit status is that of CMD.

'keepfs undo --run' takes the whole run back.`,
		Example: `  keepfs run -- claude
  keepfs run --also ../library --allow ~/Downloads -- codex`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usagef("name the command to run, as in: keepfs run -- claude")
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error { return runRun(a, *options, args) },
	}
	flags := command.Flags()
	flags.SetInterspersed(false) // what follows CMD is CMD's, even without --
	flags.StringArrayVar(&options.Also, "also", nil, "protect `DIR` too, and let CMD write it (repeatable)")
	flags.StringArrayVar(&options.Allow, "allow", nil, "let CMD write `DIR`, without keeping anything there (repeatable)")
	flags.BoolVar(&options.AllowOther, "allow-other", false, "let other users into the mount, as Docker and sudo need")
	flags.BoolVar(&options.Force, "force", false, "mount even while a process holds a lock or a shared mapping in the project")
	flags.BoolVar(&options.DryRun, "dry-run", false, "list what would be protected and writable, and run nothing")
	flags.Var(&options.Sandbox, "sandbox", "auto, bwrap, landlock or off")
	return command
}

func runRun(a *app, options run.Options, argv []string) error {
	if err := a.resolveRunPaths(&options); err != nil {
		return err
	}
	options.Argv, options.Stderr = argv, a.stderr
	options.Mounted = func(dir string, started daemon.Started) { a.warnUnprotected(dir, started, false) }
	show, wipe := a.progress("Copying files")
	options.Progress = show
	options.Checkpointed = func(dir string, exposed []project.Exposure) {
		wipe()
		a.printExposed(dir, exposed)
	}
	r, err := run.Prepare(options)
	wipe()
	if err != nil {
		return err
	}
	defer r.Close()
	if options.DryRun {
		a.describeRun(r.Spec())
		return nil
	}
	outcome, err := r.Execute()
	if err != nil {
		return err
	}
	return exitAs(outcome)
}

// resolveRunPaths finds the project, and makes the flags' paths absolute and without symlinks.
func (a *app) resolveRunPaths(options *run.Options) (err error) {
	for i, flag := range options.Allow {
		if flag == "" {
			return usagef("--allow needs a folder, and got an empty name")
		}
		path, err := a.absolute(config.ExpandHome(flag))
		if err != nil {
			return err
		}
		if _, err := os.Stat(path); os.IsNotExist(err) {
			return fmt.Errorf("--allow: there is no %s: check the name, or create it first", text.Quote(path))
		}
		options.Allow[i] = proc.Physical(path)
	}
	for i, flag := range options.Also {
		if flag == "" {
			return usagef("--also needs a folder, and got an empty name")
		}
		options.Also[i], err = a.folder(config.ExpandHome(flag))
		if err != nil {
			return err
		}
	}
	options.Project, err = a.projectHere()
	if err != nil {
		return err
	}
	options.Dir, err = a.folder(".")
	return err
}

func (a *app) describeRun(spec sandbox.Spec) {
	fmt.Fprintf(a.stdout, "Would run %s in %s.\n", spec.Run.Command, text.Quote(spec.Dir))
	for _, folder := range spec.Protected {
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
