package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

// timeFlag is an instant, or zero if the flag was not given. readTimes sets it.
type timeFlag struct {
	time.Time
	typed string // a time, or the name of a checkpoint
}

func (f *timeFlag) Set(value string) error {
	f.typed = value
	return nil
}

func (*timeFlag) String() string { return "" }
func (*timeFlag) Type() string   { return "T" }

func (f *timeFlag) given() bool { return !f.IsZero() }

// readTimes gives command's time flags their instants, and echoes what it has understood.
func (a *app) readTimes(command *cobra.Command, paths []string) (err error) {
	command.Flags().Visit(func(flag *pflag.Flag) {
		f, isTime := flag.Value.(*timeFlag)
		if !isTime || err != nil {
			return
		}
		var notTime error
		f.Time, notTime = text.ParseTime(f.typed, time.Now())
		if notTime != nil {
			f.Time, err = a.checkpointNamed(strings.TrimSpace(f.typed), paths, fmt.Errorf("--%s: %w", flag.Name, notTime))
		}
		if err == nil {
			fmt.Fprintf(a.stderr, "--%s %s is %s.\n", flag.Name, text.Quote(f.typed), f.Local().Format("Mon 2006-01-02 15:04:05 MST"))
		}
	})
	return err
}

// checkpointNamed returns the time of the newest checkpoint of that name, or else notTime with the names that there are.
func (a *app) checkpointNamed(name string, paths []string, notTime error) (time.Time, error) {
	var marks []journal.Mark
	dir, err := a.projectDir(paths...)
	if err == nil {
		marks, err = marksOf(dir)
	}
	if err != nil {
		return time.Time{}, usagef("%v\nIf it is the name of a checkpoint: %v", notTime, err)
	}
	var names []string
	for _, mark := range slices.Backward(marks) {
		if mark.Name == name && name != "" {
			return mark.Time, nil
		}
		if mark.Name != "" && !slices.Contains(names, mark.Name) {
			names = append(names, mark.Name)
		}
	}
	if len(names) == 0 {
		return time.Time{}, usagef("%v", notTime)
	}
	return time.Time{}, usagef("%v\nNor is it one of the named checkpoints: %s", notTime, text.Some(names, 10))
}

func marksOf(dir string) (marks []journal.Mark, err error) {
	err = project.With(project.OpenAsIs, dir, func(client *project.Client) (err error) {
		marks, err = client.Marks()
		return err
	})
	return marks, err
}

// period is --since and --until.
type period struct{ since, until timeFlag }

func (p *period) addTo(command *cobra.Command) {
	command.Flags().Var(&p.since, "since", "only from `T` on, such as 10m, 14:05 or yesterday")
	command.Flags().Var(&p.until, "until", "only up to `T`")
}

func (p *period) check() error {
	if p.until.given() && p.until.Before(p.since.Time) {
		return usagef("--until is before --since: swap them")
	}
	return nil
}

// checkPast refuses an instant that has not come yet.
func checkPast(at timeFlag) error {
	if at.After(time.Now().Add(time.Minute)) {
		return usagef("--at %s is in the future", at.Local().Format(time.DateTime))
	}
	return nil
}
