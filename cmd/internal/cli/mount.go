package cli

import (
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/cmd/internal/health"
	"github.com/keepfs/keepfs/cmd/internal/install"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

type mountOptions struct {
	daemon.Options
	foreground bool
}

const beneathWarning = "This shell is NOT protected: it was in the folder before the mount. Type 'cd .' now."

func newMountCommand(a *app) *cobra.Command {
	options := &mountOptions{}
	command := &cobra.Command{
		Use:     "mount [DIR]",
		GroupID: groupProtect,
		Short:   "Protect a project until it is unmounted",
		Long: `Mount a folder over itself, so that whatever any program deletes or overwrites
there is kept. Without DIR it takes the current project, else the top of the git
repository, else the current folder. It also heals a mount whose daemon has died.
After 'keepfs enable', the project is mounted again at each login, until
'keepfs unmount'. Only Linux can mount.`,
		Example: `  keepfs mount ~/kenku && cd ~/kenku
  keepfs mount && cd .`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return runMount(a, options, append(args, "")[0]) },
	}
	flags := command.Flags()
	flags.BoolVar(&options.foreground, "foreground", false, "serve from this process, until Ctrl-C")
	flags.BoolVar(&options.AllowOther, "allow-other", false, "let other users in, as Docker and sudo need")
	flags.BoolVar(&options.Force, "force", false, "mount even while a program there holds a lock or a shared mapping")
	flags.BoolVar(&options.DryRun, "dry-run", false, "only check that it could")
	return command
}

// newServeCommand is what mount and run start in the background.
func newServeCommand() *cobra.Command {
	var options daemon.Options
	command := &cobra.Command{
		Use:    daemon.ServeCommand + " DIR",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE:   func(_ *cobra.Command, args []string) error { return daemon.Background(args[0], options) },
	}
	command.Flags().BoolVar(&options.Temporary, "temporary", false, "")
	command.Flags().BoolVar(&options.AllowOther, "allow-other", false, "")
	return command
}

// mountTarget returns the folder that arg names or, without one, the current project.
func (a *app) mountTarget(arg string) (string, error) {
	if arg != "" {
		return a.folder(arg)
	}
	return a.projectHere()
}

func runMount(a *app, options *mountOptions, arg string) error {
	dir, err := a.mountTarget(arg)
	if err != nil {
		return err
	}
	notes := health.Caveats(dir, true) // first, since the bare folder is quicker, and a daemon must not read its own mount
	if options.foreground && !options.DryRun {
		return mountInForeground(a, dir, options.Options, notes)
	}
	if _, err := config.LoadUser(); err != nil {
		fmt.Fprintf(a.stderr, "keepfs: %s\n", text.EscapeLines(err.Error()))
	}
	started, err := daemon.Start(dir, options.Options)
	if err != nil {
		return err
	}
	if options.DryRun && !started.Already {
		fmt.Fprintf(a.stdout, "Would protect %s.\n", text.Quote(dir))
		return nil
	}
	until := "'keepfs unmount' or a reboot"
	if !options.DryRun && a.rememberMount(dir, options.AllowOther) && install.LoginUnit().Installed() {
		until = "'keepfs unmount'. It is mounted again at each login"
	}
	if started.Already {
		fmt.Fprintf(a.stdout, "%s is already protected.\n", text.Quote(dir))
	} else {
		fmt.Fprintf(a.stdout, "%s is protected, until %s.\n"+
			"After an accident, type 'keepfs lost' there. Deleting frees no space until a prune.\n", text.Quote(dir), until)
		a.describeNewMount(dir, started.Opened, notes)
	}
	a.warnUnprotected(dir, started, true)
	return nil
}

// rememberMount reports whether it could note that dir is to be mounted again.
func (a *app) rememberMount(dir string, allowOther bool) bool {
	err := project.Remount{Dir: dir, AllowOther: allowOther}.Remember()
	if err != nil {
		fmt.Fprintf(a.stderr, "It will not be mounted again at login: %s\n", text.Escape(err.Error()))
	}
	return err == nil
}

func (a *app) describeNewMount(dir string, opened daemon.Opened, notes []string) {
	a.noteNewArchive(opened.NewArchive)
	if opened.Orphans > 0 {
		fmt.Fprintf(a.stderr, "Kept files whose names were lost: %d. To see them: %s restore --list --all %s\n",
			opened.Orphans, project.KeepfsFor(dir), journal.OrphanFolder)
	}
	for _, note := range notes {
		fmt.Fprintln(a.stderr, note)
	}
}

// noteNewArchive warns of the archive that has just been made in a project, if name is not "".
func (a *app) noteNewArchive(name string) {
	if name != "" {
		fmt.Fprintf(a.stdout, "Old versions, old secrets too, go in %[1]s/, which shows once the project is unmounted.\n"+
			"Leave it out of what you ship: use tar --exclude=%[1]s, and put %[1]s in .dockerignore.\n", name)
	}
}

func mountInForeground(a *app, dir string, options daemon.Options, notes []string) error {
	started, err := daemon.StartWith(dir, options, func(started daemon.Started) (daemon.Opened, error) {
		return daemon.Opened{}, daemon.Serve(dir, options, log.New(a.stderr, "keepfs: ", 0), func(opened daemon.Opened) {
			fmt.Fprintf(a.stdout, "%s is protected, until Ctrl-C, 'keepfs unmount' or a reboot.\n", text.Quote(dir))
			a.describeNewMount(dir, opened, notes)
			a.warnUnprotected(dir, started, true)
		})
	})
	if err == nil && started.Already {
		return fmt.Errorf("%s is already mounted by another keepfs: unmount it first", text.Quote(dir))
	} else if err == nil {
		fmt.Fprintf(a.stdout, "%s is no longer protected.\n", text.Quote(dir))
	}
	return err
}

// warnUnprotected names what can still change dir unseen. shell says whether the caller's own is of concern.
func (a *app) warnUnprotected(dir string, started daemon.Started, shell bool) {
	if started.Healed {
		fmt.Fprintf(a.stderr, "The last mount of %s had died. Shells and programs that were inside need 'cd .' or a restart.\n", text.Quote(dir))
	}
	if others := withoutAncestors(started.Beneath); len(others) > 0 {
		fmt.Fprintf(a.stderr, "Not protected, since they were in the folder before the mount: %s. Restart them, or 'cd .' in each shell.\n", others)
	}
	if shell && shellIsBeneath(dir) {
		fmt.Fprintln(a.stderr, beneathWarning)
	} else if shell && len(withoutAncestors(started.Beneath)) < len(started.Beneath) {
		fmt.Fprintln(a.stderr, "A program that started this command was in the folder before the mount, and is not protected: 'cd .' there.")
	}
}

func withoutAncestors(users proc.Users) proc.Users {
	lineage := proc.Lineage(os.Getpid())
	return slices.DeleteFunc(slices.Clone(users), func(user proc.User) bool {
		// The rest of this command's own pipeline is no news either.
		return slices.ContainsFunc(lineage, func(p proc.Process) bool { return p.PID == user.PID }) || user.Group == lineage[0].Group
	})
}
