package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/text"
)

// timeFlag is an instant, or zero if the flag was not given.
type timeFlag struct{ time.Time }

func (f *timeFlag) Set(value string) (err error) {
	f.Time, err = text.ParseTime(value, time.Now())
	return err
}

func (*timeFlag) String() string { return "" }
func (*timeFlag) Type() string   { return "T" }

func (f *timeFlag) given() bool { return !f.IsZero() }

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

// refuseEmpty keeps an unset variable in a script from passing for a flag that was left out.
func refuseEmpty(command *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := command.Flag(name); flag.Changed && flag.Value.String() == "" {
			return usagef("--%s is empty", name)
		}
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
