package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/guard"
	"github.com/keepfs/keepfs/cmd/internal/health"
	"github.com/keepfs/keepfs/cmd/internal/install"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

type statusOptions struct{ json, all bool }

type statusJSON struct {
	Project      string `json:"project"`
	Mounted      bool   `json:"mounted"`
	PID          *int   `json:"pid"`
	Dead         bool   `json:"dead"`
	ShellBeneath bool   `json:"shell_beneath"`
	Beneath      []int  `json:"beneath"`
	Versions     int    `json:"versions"`
	Bytes        int64  `json:"bytes"`
	OverCap      bool   `json:"over_cap"`

	Protection health.Protection `json:"protection"`
	Checkpoint time.Time         `json:"checkpoint,omitzero"`
	CopyBytes  int64             `json:"copy_bytes"`
	Gone       bool              `json:"gone"`
	Lost       int               `json:"lost"`
	Hooks      []hooksJSON       `json:"hooks"`
	Error      string            `json:"error,omitzero"`
}

func newStatusCommand(a *app) *cobra.Command {
	options := &statusOptions{}
	command := &cobra.Command{
		Use:     "status",
		GroupID: groupProtect,
		Short:   "Say whether you are protected, and what is at risk",
		Long: `Say whether this project is protected, by a mount or by checkpoints, and whether
your agents call their hooks. It also gives the archive's size, the files that are
lost and not back, and the work that git could not give back.`,
		Example: `  keepfs status
  keepfs status --all
  keepfs status --json`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return runStatus(command.Context(), a, options) },
	}
	command.Flags().BoolVar(&options.json, "json", false, "print one JSON object for each project")
	command.Flags().BoolVar(&options.all, "all", false, "list every known project")
	return command
}

// statusView is a project's status as this shell sees it.
type statusView struct {
	health.Project
	hooks    []health.Hooks
	settings config.User
	// beneath are the other programs that bypass the mount.
	beneath proc.Users
}

func viewOf(project health.Project, settings config.User) *statusView {
	s := &statusView{Project: project, hooks: health.HooksOf(""), settings: settings}
	if project.Err != nil {
		return s // its folder may not answer
	}
	s.hooks = health.HooksOf(project.Dir)
	if mount, ok := proc.KeepfsMount(s.Dir); ok {
		for _, user := range withoutAncestors(proc.Beneath(s.Dir, mount.Device, true)) {
			if user.Name != "keepfs" {
				s.beneath = append(s.beneath, user)
			}
		}
	}
	return s
}

func runStatus(ctx context.Context, a *app, options *statusOptions) error {
	settings, _ := config.LoadUser() // a broken file is told of below
	if options.all {
		return runStatusAll(a, settings, options.json)
	}
	dir, err := a.protectedHere()
	if err != nil {
		return err
	}
	s := viewOf(health.ProjectAt(dir, settings), settings)
	if options.json && (s.Err == nil || s.Dead()) {
		writeJSON(a.stdout, s.asJSON())
	}
	if s.Err != nil || options.json {
		return s.Err
	}
	keepfs := project.KeepfsFor(dir)
	table(a.stdout, func(out io.Writer) {
		fmt.Fprintf(out, "Project:\t%s\n", text.Escape(dir))
		s.tellProtection(out, keepfs)
		for _, caveat := range health.Caveats(dir, s.Protection == health.Mount) {
			fmt.Fprintf(out, "Note:\t%s\n", caveat)
		}
		tellHooks(out, s.hooks, true)
		tellProblems(out, dir)
		s.tellLosses(out, keepfs)
		s.tellArchive(out, keepfs)
		if !s.Gone {
			tellRisk(ctx, out, dir)
		}
		tellGuard(out, dir)
	})
	return nil
}

func (s *statusView) asJSON() statusJSON {
	object := statusJSON{
		Project: s.Dir, Mounted: s.Protection == health.Mount, Dead: s.Dead(), Beneath: []int{},
		Versions: s.Overview.Versions, Bytes: s.Overview.Stored, OverCap: s.overCap(),
		Protection: s.Protection, Checkpoint: s.Checkpoint.Local(), CopyBytes: s.CopySize, Gone: s.Gone,
		Lost: s.Losses.Open, Hooks: hooksAsJSON(s.hooks),
	}
	if s.Err != nil {
		object.Error = s.Err.Error()
	} else if object.Mounted {
		object.PID, object.ShellBeneath = &s.Daemon.PID, shellIsBeneath(s.Dir)
	}
	for _, user := range s.beneath {
		object.Beneath = append(object.Beneath, user.PID)
	}
	return object
}

func (s *statusView) overCap() bool {
	limit := s.settings.Retention.MaxSize.Bytes
	return limit > 0 && s.Overview.Stored > limit
}

func (s *statusView) tellProtection(out io.Writer, keepfs string) {
	switch {
	case s.Protection == health.Mount:
		s.tellMount(out)
	case s.Gone:
		fmt.Fprintf(out, "Protected:\tits folder is gone. To bring back what was kept of it: %s undelete\n", keepfs)
	case project.IsOutside(s.Dir):
		fmt.Fprintln(out, "Protected:\tonly what agents' calls are about to harm outside any project, and what people wrote in agents' folders")
	case s.Protection == health.Checkpoints:
		fmt.Fprintf(out, "Protected:\tby checkpoints: what was here at the last one, %s, can be brought back, except tools' folders such as node_modules\n", text.When(s.Checkpoint, time.Now()))
		s.tellExposed(out)
	case project.Refuse(s.Dir) != nil:
		fmt.Fprintln(out, "Protected:\tthis folder cannot be a project. 'keepfs status --all' lists your projects.")
	case slices.ContainsFunc(s.hooks, func(h health.Hooks) bool { return h.Level == install.Full && h.Fault == "" }):
		fmt.Fprintln(out, "Protected:\tfrom the moment that you start an agent here. Until then, nothing is kept.")
	default:
		fmt.Fprintf(out, "Protected:\tNO. 'keepfs enable' protects your agents' sessions, and '%s checkpoint' what is here now.\n", keepfs)
	}
	if s.Remounts && s.Protection != health.Mount {
		fmt.Fprintf(out, "Mount:\tNOT there now. It comes back at login or a session's start, or with '%s mount'.\n", keepfs)
	}
}

func (s *statusView) tellExposed(out io.Writer) {
	if isReadOnly(s.Behind) {
		fmt.Fprintln(out, "Note:\tthe archive is read-only here, as in an agent's sandbox, so this command took no checkpoint")
	} else if s.Behind != nil {
		fmt.Fprintf(out, "Warning:\tnewer work is NOT protected: %s\n", text.Escape(s.Behind.Error()))
	}
	const few = 5
	for _, exposure := range s.Exposed[:min(len(s.Exposed), few)] {
		how := "NOT protected"
		if exposure.Linked {
			how = "safe from deletion only"
		}
		fmt.Fprintf(out, "Left out:\t%s is %s: %s\n", text.Quote(exposure.Path), how, text.Escape(exposure.Why))
	}
	if more := len(s.Exposed) - few; more > 0 {
		fmt.Fprintf(out, "Left out:\tand %s\n", text.Count(more, "more path"))
	}
	if len(s.settings.Exclude) > 0 {
		fmt.Fprintf(out, "Excluded:\treally deleted: %s\n", text.Words(s.settings.Exclude))
	}
}

func (s *statusView) tellMount(out io.Writer) {
	until := "until unmounted or a reboot"
	switch {
	case s.Daemon.Temporary:
		until = "until its runs have ended and it is idle"
	case s.Remounts:
		until = "until unmounted"
	}
	fmt.Fprintf(out, "Protected:\tyes, mounted since %s (pid %d), %s\n", text.When(s.Daemon.Since, time.Now()), s.Daemon.PID, until)
	mount, _ := proc.KeepfsMount(s.Dir)
	if shellIsBeneath(s.Dir) {
		fmt.Fprintln(out, "This shell:\tNOT protected: it is beneath the mount. Type 'cd .' now.")
	} else if proc.Device("/proc/self/cwd") == mount.Device {
		fmt.Fprintln(out, "This shell:\tprotected: it is above the mount")
	}
	if len(s.beneath) > 0 {
		fmt.Fprintf(out, "Beneath:\tNOT protected: %s. Restart them, or 'cd .' in each shell.\n", s.beneath)
	}
	for _, inner := range proc.Mounts() {
		if inner.Parent == mount.ID && inner.Device != mount.Device {
			fmt.Fprintf(out, "Other disk:\tNOT protected: %s\n", text.Escape(inner.Dir))
		}
	}
	if len(s.Daemon.Exclude) > 0 {
		fmt.Fprintf(out, "Excluded:\treally deleted: %s\n", text.Words(s.Daemon.Exclude))
	}
}

func tellProblems(out io.Writer, project string) {
	for _, problem := range config.Problems(project) {
		fmt.Fprintf(out, "Settings:\t%s\n", text.Escape(problem.Error()))
	}
}

func (s *statusView) tellLosses(out io.Writer, keepfs string) {
	if s.Losses.Open > 0 {
		fmt.Fprintf(out, "Lost:\t%s, of which keepfs has the only copy. See '%s lost'.\n", text.Count(s.Losses.Open, "file"), keepfs)
	}
	if orphans := s.Overview.Orphans; orphans > 0 {
		fmt.Fprintf(out, "Warning:\ta crash or damage took the name of %s. See '%s restore --list keepfs-orphans'.\n", text.Count(orphans, "kept version"), keepfs)
	}
	if pruned := project.LossesPruned(s.Dir); pruned.Files > 0 {
		fmt.Fprintf(out, "Warning:\t%s\n", pruned)
	}
	if warning := s.Losses.Warning(keepfs); warning != "" {
		fmt.Fprintf(out, "Warning:\t%s\n", warning)
	}
}

func (s *statusView) tellArchive(out io.Writer, keepfs string) {
	o, limit := s.Overview, s.settings.Retention.MaxSize.Bytes
	if s.CopySize > 0 {
		fmt.Fprintf(out, "Private copy:\t%s, in %s\n", text.Size(s.CopySize), text.Quote(s.Archive))
	}
	if o.Entries == 0 {
		fmt.Fprintln(out, "Archive:\tempty")
		return
	}
	fmt.Fprintf(out, "Archive:\t%s, %s, reaching back to %s. Deleting frees no space until '%s prune --path PATH'.\n",
		text.Count(o.Versions, "version"), text.Size(o.Stored), text.When(o.Oldest, time.Now()), keepfs)
	if s.overCap() {
		fmt.Fprintf(out, "Warning:\tthe archive is over its cap of %s. See '%s prune --help' for how to free more.\n",
			text.Size(limit), keepfs)
	}
	if total, budget := project.Total(), s.settings.Retention.MaxTotal.Bytes; budget > 0 && total > budget {
		fmt.Fprintf(out, "Warning:\tall archives together take %s, which is over retention.max_total. See 'keepfs status --all'.\n", text.Size(total))
	}
	if o.Free < o.Total/20 {
		fmt.Fprintf(out, "Warning:\tthe disk has only %s free, and an overwrite that cannot be kept will fail. See '%s prune --help'.\n",
			text.Size(o.Free), keepfs)
	}
}

func tellRisk(ctx context.Context, out io.Writer, dir string) {
	if project.IsOutside(dir) { // that would be all of the disk
		return
	}
	const timeout = 5 * time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	summary, err := git.Survey(ctx, dir)
	risk := summary.String()
	if len(summary.Names) > 0 {
		risk += ": " + text.Escape(text.Some(summary.Names, 5))
	}
	switch {
	case err != nil:
		risk = strings.TrimPrefix(risk+"; not all could be counted", "; ")
	case summary.Empty():
		risk = "nothing: git could give everything back"
	}
	fmt.Fprintf(out, "Only here:\t%s\n", risk)
}

func tellGuard(out io.Writer, dir string) {
	const few = 3
	records, _ := guard.Latest(dir, few) // an unreadable log has nothing to show
	for _, record := range records {
		fmt.Fprintf(out, "Guard:\t%s %s: %s\n", text.When(record.Time, time.Now()), text.Escape(record.Outcome), text.Shorten(text.Escape(record.Command), 70))
	}
}
