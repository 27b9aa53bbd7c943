package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/guard"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

type statusOptions struct{ json bool }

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
}

func newStatusCommand(a *app) *cobra.Command {
	options := &statusOptions{}
	command := &cobra.Command{
		Use:     "status",
		GroupID: groupProtect,
		Short:   "Say whether you are protected, and what is at risk",
		Example: `  keepfs status
  keepfs status --json`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return runStatus(command.Context(), a, options) },
	}
	command.Flags().BoolVar(&options.json, "json", false, "print one JSON object")
	return command
}

// status is all that is known of a project.
type status struct {
	statusJSON
	daemon   daemon.Info
	overview journal.Overview
	beneath  proc.Users
	settings config.User
	broken   error // why the settings could not be read
}

func runStatus(ctx context.Context, a *app, options *statusOptions) error {
	dir, err := a.mountTarget("")
	if err != nil {
		return err
	}
	s, err := statusOf(dir)
	if options.json && (err == nil || s.Dead) {
		writeJSON(a.stdout, s.statusJSON)
	}
	if err != nil || options.json {
		return err
	}
	table(a.stdout, func(out io.Writer) {
		s.tellProtection(out)
		s.tellArchive(out, a.keepfsFor(dir))
		tellRisk(ctx, out, dir)
		tellGuard(out, dir)
	})
	return nil
}

func statusOf(dir string) (*status, error) {
	s := &status{statusJSON: statusJSON{Project: dir, Beneath: []int{}}}
	s.settings, s.broken = config.LoadUser()
	err := withProject(dir, func(client *daemon.Client) (err error) {
		if s.Mounted = client.Mounted(); s.Mounted {
			if s.daemon, err = client.Info(); err != nil {
				return err
			}
		}
		s.overview, err = client.Overview(time.Now())
		return err
	})
	if _, s.Dead = errors.AsType[*daemon.DeadError](err); errors.Is(err, journal.ErrNoArchive) {
		err = nil
	}
	s.Versions, s.Bytes, s.OverCap = s.overview.Versions, s.overview.Stored, s.overview.Stored > s.settings.Retention.MaxSize.Bytes
	if mount, ok := proc.KeepfsMount(dir); ok && s.Mounted && err == nil {
		s.PID, s.ShellBeneath = &s.daemon.PID, shellIsBeneath(dir)
		for _, user := range withoutAncestors(proc.Beneath(dir, mount.Device, true)) {
			if user.Name != "keepfs" {
				s.beneath, s.Beneath = append(s.beneath, user), append(s.Beneath, user.PID)
			}
		}
	}
	return s, err
}

func (s *status) tellProtection(out io.Writer) {
	fmt.Fprintf(out, "Project:\t%s\n", text.Escape(s.Project))
	if !s.Mounted {
		fmt.Fprintln(out, "Protected:\tNO, it is not mounted. Use 'keepfs mount', or 'keepfs run -- COMMAND'.")
		return
	}
	until := "until unmounted or a reboot"
	if s.daemon.Temporary {
		until = "until its runs have ended and it is idle"
	}
	fmt.Fprintf(out, "Protected:\tyes, mounted since %s (pid %d), %s\n", text.When(s.daemon.Since, time.Now()), s.daemon.PID, until)
	mount, _ := proc.KeepfsMount(s.Project)
	if s.ShellBeneath {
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
	if len(s.daemon.Exclude) > 0 {
		fmt.Fprintf(out, "Excluded:\treally deleted: %s\n", text.Words(s.daemon.Exclude))
	}
}

func (s *status) tellArchive(out io.Writer, keepfs string) {
	o, limit := s.overview, s.settings.Retention.MaxSize.Bytes
	if s.broken != nil {
		fmt.Fprintf(out, "Settings:\t%s\n", text.Escape(s.broken.Error()))
	}
	if o.Entries == 0 {
		fmt.Fprintln(out, "Archive:\tempty")
		return
	}
	fmt.Fprintf(out, "Archive:\t%s, %s, reaching back to %s. Deleting frees no space until '%s prune'.\n",
		text.Count(o.Versions, "version"), text.Size(o.Stored), text.When(o.Oldest, time.Now()), keepfs)
	if s.OverCap {
		fmt.Fprintf(out, "Warning:\tthe archive is over its cap of %s. Only copies and pins are spared; to free them too: %s prune --max-size %d\n",
			text.Size(limit), keepfs, limit)
	}
	if o.Free < o.Total/20 {
		fmt.Fprintf(out, "Warning:\tthe disk has only %s free, and an overwrite that cannot be kept will fail. See '%s prune --help'.\n",
			text.Size(o.Free), keepfs)
	}
}

func tellRisk(ctx context.Context, out io.Writer, dir string) {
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
