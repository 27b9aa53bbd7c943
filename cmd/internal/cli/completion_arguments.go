package cli

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/history/describe"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/session"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// addCompletions tells the shell what the arguments and flags of command, and of those under it, can be.
func addCompletions(a *app, command *cobra.Command) {
	folders := cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	words := func(words ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveKeepOrder)
	}
	times := words(someTimes()...)
	var agents []string
	for _, known := range agent.Hookable() {
		agents = append(agents, string(known.Name))
	}
	arguments := map[string]cobra.CompletionFunc{
		"undelete": a.completePaths(func(path string) bool { return !proc.Exists(path) }), "restore": a.completePaths(nil), "show": a.completePaths(nil),
		"undo": a.completeEventOrPaths, "pin": a.completeEvent, "unpin": a.completeEvent,
		"log": a.completeEventOrPaths, "diff": a.completeEventOrPaths, "lost": a.completePaths(nil), "grep": a.completeGrep,
		"mount": folders, "unmount": folders,
		"browse": words(), "status": words(), "doctor": words(), "prune": words(), "verify": words(),
		"checkpoint": words(), "enable": words(), "disable": words(),
	}
	flags := map[string]cobra.CompletionFunc{
		"directory": folders, "to": folders, "also": folders, "allow": folders,
		"at": a.completeInstants, "since": times, "until": times, "older-than": words("1d", "7d", "30d"),
		"event": a.completeEvents, "path": a.completePaths(nil), "id": words(), "limit": words(), "max-size": words(),
		"sandbox": words("auto", "bwrap", "landlock", "off"), "shell": words("bash", "powershell", "cmd"),
		"agent": words(agents...), "prompt": a.completePrompts,
	}
	var attach func(*cobra.Command)
	attach = func(command *cobra.Command) {
		if complete, ok := arguments[command.Name()]; ok {
			command.ValidArgsFunction = complete
		}
		for name, complete := range flags {
			if command.Flags().Lookup(name) != nil || command.PersistentFlags().Lookup(name) != nil {
				_ = command.RegisterFlagCompletionFunc(name, complete) // fails only for an inherited flag, which has it already
			}
		}
		for _, child := range command.Commands() {
			attach(child)
		}
	}
	attach(command)
}

// fewOffers is how many events or prompts are offered.
const fewOffers = 20

// peek reads the project as it is recorded: a key press takes no checkpoint. Where that fails, as
// outside a project, there is only nothing to offer.
func (a *app) peek(paths []string, use func(*project.Client) error) {
	if dir, err := a.projectDir(paths...); err == nil {
		_ = project.With(project.OpenAsIs, dir, use)
	}
}

func someTimes() []string { return []string{"10m", "1h", "yesterday", "1w"} }

// completeInstants offers the names of checkpoints, newest first, and some times.
func (a *app) completeInstants(*cobra.Command, []string, string) (instants []cobra.Completion, _ cobra.ShellCompDirective) {
	a.peek(nil, func(client *project.Client) error {
		marks, err := client.Marks()
		for _, mark := range slices.Backward(marks) {
			if mark.Name != "" && text.Escape(mark.Name) == mark.Name && !slices.Contains(instants, mark.Name) {
				instants = append(instants, mark.Name)
			}
		}
		return err
	})
	return append(instants, someTimes()...), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

func (a *app) completePrompts(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	offers := []cobra.Completion{cobra.CompletionWithDesc("last", "the newest that changed files")}
	a.peek(nil, func(client *project.Client) error {
		marks, err := session.Prompts(client)
		for _, mark := range marks {
			if number := strconv.FormatUint(mark.ID, 10); len(offers) <= fewOffers && strings.HasPrefix(number, typed) {
				offers = append(offers, cobra.CompletionWithDesc(number, session.PromptWords(mark, 60)))
			}
		}
		return err
	})
	return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

func (a *app) completeGrep(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) == 0 { // the pattern
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.completePaths(nil)(command, args, typed)
}

// completeEvent completes the one argument of a command that takes EVENT.
func (a *app) completeEvent(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.completeEvents(command, args, typed)
}

// completeEvents offers the newest events whose numbers begin as typed.
func (a *app) completeEvents(command *cobra.Command, _ []string, typed string) (events []cobra.Completion, _ cobra.ShellCompDirective) {
	const lookAt = 2000
	a.peek(nil, func(client *project.Client) error {
		list, err := client.Events(journal.EventQuery{Limit: lookAt})
		for _, event := range list.Events {
			number := strconv.FormatUint(event.ID, 10)
			if len(events) < fewOffers && strings.HasPrefix(number, typed) && (event.Pinned || command.Name() != "unpin") {
				what := text.When(event.Time, time.Now()) + " " + describe.Command(&event, 30) + ": " + describe.Effect(&event)
				events = append(events, cobra.CompletionWithDesc(number, what))
			}
		}
		return err
	})
	return events, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

func (a *app) completeEventOrPaths(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if !command.Flags().Changed("at") {
		if events, directive := a.completeEvent(command, args, typed); len(events) > 0 {
			return events, directive
		}
	}
	return a.completePaths(nil)(command, args, typed)
}

// completePaths offers the next name of the recorded paths that wanted, unless nil, accepts.
func (a *app) completePaths(wanted func(absolute string) bool) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		folder, start := filepath.Split(typed)
		names := a.recordedNames(folder, start, wanted)
		directive := cobra.ShellCompDirectiveNoFileComp
		for i, name := range names {
			names[i] = folder + name
			if strings.HasSuffix(name, "/") {
				directive |= cobra.ShellCompDirectiveNoSpace
			}
		}
		return names, directive
	}
}

// recordedNames returns the names in folder that begin with start and lead to a wanted path. Those of folders end in a slash.
func (a *app) recordedNames(folder, start string, wanted func(absolute string) bool) []string {
	const lookAt = 1 << 20
	absolute, err := a.absolute(folder)
	if err != nil {
		return nil
	}
	var prefix string
	var paths []string
	a.peek([]string{folder}, func(client *project.Client) (err error) {
		if relative, inside := proc.Below(client.Dir, proc.Physical(absolute)); inside {
			prefix = strings.TrimPrefix(relative+"/", "/")
			paths, err = client.Paths(prefix+start, lookAt)
		}
		return err
	})
	var byName class.Tree
	found := map[string]bool{}
	for _, path := range paths {
		rest := path[len(prefix):]
		name := strings.SplitAfterN(rest, "/", 2)[0]
		// Git's lock files are always missing, and no shell takes a control character in a candidate.
		gitFolder := byName.Git(path).Dir+"/" == prefix+name
		if !found[name] && (!gitFolder || start+"/" == name) && text.Escape(name) == name &&
			(wanted == nil || wanted(filepath.Join(absolute, rest))) {
			found[name] = true
		}
	}
	var names []string
	for name := range found {
		if !found[name+"/"] {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
