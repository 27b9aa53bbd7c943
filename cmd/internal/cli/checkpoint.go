package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/fs/checkpoint"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

func newCheckpointCommand(a *app) *cobra.Command {
	var finish bool
	command := &cobra.Command{
		Use:     "checkpoint [NAME]",
		GroupID: groupProtect,
		Short:   "Protect the project as it is now, without a mount",
		Long: `Whatever is in the project now can be brought back, whatever removes or overwrites
it later: ignored files, .git and the project's own folder too. Generated folders
such as node_modules are left out. A file that is made and destroyed between two
checkpoints is not kept.

The first checkpoint copies the project into your data folder. Later ones copy
only what has changed. With a NAME, restore, diff and show take --at NAME. On a
mount, a checkpoint only marks the moment.`,
		Example: `  keepfs checkpoint
  keepfs checkpoint before-refactor
  keepfs restore --at before-refactor --exact`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(_ *cobra.Command, args []string) error {
			dir, err := a.projectHere()
			switch {
			case err != nil:
				return err
			case finish:
				return project.FinishCheckpoint(dir)
			}
			return runCheckpoint(a, dir, args)
		},
	}
	command.Flags().BoolVar(&finish, "finish", false, "copy what a hook had no time for")
	command.Flag("finish").Hidden = true
	return command
}

func runCheckpoint(a *app, dir string, args []string) error {
	var request project.Checkpoint
	if len(args) > 0 {
		if err := checkName(args[0]); err != nil {
			return err
		}
		request.Mark = &journal.Mark{Name: strings.TrimSpace(args[0])}
	}
	if _, err := config.LoadUser(); err != nil {
		fmt.Fprintf(a.stderr, "keepfs: %s\n", text.EscapeLines(err.Error()))
	}
	progress, wipe := a.progress("Copying files")
	request.Progress = progress
	var recorded journal.Counts
	request.Then = func(client *project.Client, taken project.Taken) error {
		if taken.Event == 0 {
			return nil
		}
		event, err := client.Event(taken.Event)
		recorded = event.Tally.All
		return err
	}
	taken, err := project.TakeCheckpoint(dir, request)
	wipe()
	if err != nil {
		return err
	}
	printTaken(a.stdout, dir, taken, recorded)
	if request.Mark != nil {
		fmt.Fprintf(a.stdout, "To come back here: %s restore --at %s\n", project.KeepfsFor(dir), text.Quote(request.Mark.Name))
	}
	a.printExposed(dir, taken.Exposed)
	a.warnIfBeneath(dir)
	if slices.ContainsFunc(taken.Exposed, func(e project.Exposure) bool { return !e.Linked }) {
		return &exitError{status: exitPartial}
	}
	return nil
}

// checkName refuses a name that --at would not read as one.
func checkName(name string) error {
	const longest = 100
	_, notTime := text.ParseTime(name, time.Now())
	switch {
	case strings.TrimSpace(name) == "":
		return usagef("NAME is empty: leave it out, or write one like before-refactor")
	case len(name) > longest || text.Escape(name) != name:
		return usagef("a NAME is one line of at most %d bytes, like before-refactor", longest)
	case name == "." || name == ".." || strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../") || strings.HasSuffix(name, "/") || isAbsolute(name):
		return usagef("%s looks like a folder: to take a checkpoint of that, write keepfs -C %[1]s checkpoint", text.Quote(name))
	case notTime == nil:
		return usagef("--at would read %s as a time: choose another NAME, like before-refactor", text.Quote(name))
	}
	return nil
}

func printTaken(out io.Writer, dir string, taken project.Taken, recorded journal.Counts) {
	if taken.Mounted {
		fmt.Fprintf(out, "%s is mounted, so every change through the mount is kept already.\n", text.Escape(dir))
		return
	}
	fmt.Fprintf(out, "Took a checkpoint of %s: %s, whose copy takes %s.\n", text.Escape(dir), text.Count(taken.Files, "file"), text.Size(taken.Bytes))
	var changes []string
	for i, count := range []int{recorded.Deleted, recorded.Overwritten, recorded.Appended, recorded.Renamed, recorded.Created} {
		if count > 0 {
			changes = append(changes, fmt.Sprint(count, " ", []string{"deleted", "overwritten", "appended to", "renamed", "created"}[i]))
		}
	}
	if len(changes) > 0 {
		fmt.Fprintf(out, "Event %d has the changes since the last one: %s.\n", taken.Event, strings.Join(changes, ", "))
	}
	// All but those that are known by their names may be a surprise, so they are told every time.
	var tools, overLimit []string
	classes := git.Classes(dir)
	for _, path := range taken.Generated {
		if classes.Maker(path) != class.Tool {
			overLimit = append(overLimit, path)
		} else if taken.First || !class.Generated(path) {
			tools = append(tools, path)
		}
	}
	if len(tools) > 0 {
		fmt.Fprintf(out, "Left out, since a tool makes them again: %s\n", text.Escape(text.Some(tools, 5)))
	}
	if len(overLimit) > 0 {
		fmt.Fprintf(out, "Left out, since a build folder is kept only up to %d files and %d MiB: %s\n",
			checkpoint.MaxBuildFiles, checkpoint.MaxBuildBytes>>20, text.Escape(text.Some(overLimit, 5)))
	}
}

// printExposed says what a checkpoint of dir does not protect, or only by half.
func (a *app) printExposed(dir string, exposed []project.Exposure) {
	var kinds []project.Exposure
	paths := map[project.Exposure][]string{}
	for _, e := range exposed {
		kind := project.Exposure{Why: e.Why, Linked: e.Linked}
		if paths[kind] == nil {
			kinds = append(kinds, kind)
		}
		paths[kind] = append(paths[kind], e.Path)
	}
	for _, kind := range kinds {
		how := "Not protected"
		if kind.Linked {
			how = "Safe from deletion, but not from a write in place"
		}
		const few = 5
		names := paths[kind]
		for i := range min(len(names), few+1) {
			names[i] = a.asTyped(dir, names[i])
		}
		fmt.Fprintf(a.stderr, "%s (%s): %s\n", how, kind.Why, text.EscapeLines(text.Some(names, few)))
	}
	if slices.ContainsFunc(kinds, func(e project.Exposure) bool {
		return strings.Contains(e.Why, "large") || strings.Contains(e.Why, "room")
	}) {
		fmt.Fprintf(a.stderr, "The limits are max_copy_size and checkpoint.max_size in %s, and the free space on its disk.\n", text.Quote(config.UserFile()))
	}
}
