package losses

import (
	"fmt"
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// maxTold bounds the events in a notice or a report.
const maxTold = 6

// hookPatience bounds the time that one reading for a hook spends on comparing files.
const hookPatience = 3 * time.Second

// Notice tells what the command that q selects has lost, and how to get it back, in commands that
// begin with keepfs. It is "" unless one of its losses alarms.
func Notice(client *project.Client, q Query, keepfs string) (string, error) {
	var account *Account
	var losses []Loss
	// Knowing the agent's drafts only ever lowers a worth, and most commands lose nothing as it is.
	for _, lookBack := range []time.Duration{0, draftAge} {
		var err error
		q.deadline = time.Now().Add(hookPatience)
		account, err = read(client, q, lookBack)
		if err != nil {
			return "", err
		}
		losses = filter(account.Losses(), func(loss Loss) bool {
			return slices.ContainsFunc(slices.Concat(loss.Open, loss.Unkept), (*Version).alarms)
		})
		if len(losses) == 0 {
			return "", nil
		}
	}
	heading := "keepfs kept the only copy of files that this command deleted or overwrote:\n"
	if anyUnkept(losses) {
		heading = "keepfs did NOT keep all the files that this command deleted or overwrote:\n"
	}
	notice := heading + account.Tell(losses, maxTold, keepfs)
	if rest := account.Rest(); rest != "" {
		notice += "Also deleted or overwritten: " + rest + ".\n"
	}
	return notice, nil
}

func anyUnkept(losses []Loss) bool {
	return slices.ContainsFunc(losses, func(loss Loss) bool { return len(loss.Unkept) > 0 })
}

// warnAhead is how long before a lost version expires that is said.
const warnAhead = 7 * 24 * time.Hour

// Standing counts a project's open losses, in files.
type Standing struct {
	Open        int
	Expiring    int // those that retention will take within a week
	FirstExpiry time.Time

	oldest time.Time // of those that expire
}

// Count returns the standing of a whole project, whose versions go at maxAge.
func Count(client *project.Client, maxAge time.Duration) (Standing, error) {
	account, err := ReadLosses(client, Query{})
	if err != nil {
		return Standing{}, err
	}
	return account.Standing(maxAge, time.Now()), nil
}

// Standing counts a's open losses.
func (a *Account) Standing(maxAge time.Duration, now time.Time) Standing {
	var s Standing
	for _, v := range a.Versions {
		if !v.Open() || v.IsDir() {
			continue
		}
		s.Open++
		if expiry := v.Time.Add(maxAge); maxAge > 0 && !v.By.Pinned && !v.missing && expiry.Sub(now) < warnAhead {
			if s.Expiring == 0 {
				s.FirstExpiry, s.oldest = expiry, v.Time
			}
			s.Expiring++
		}
	}
	return s
}

// Warning returns a line on the lost files that are about to expire, without a newline, or "".
func (s Standing) Warning(keepfs string) string {
	if s.Expiring == 0 {
		return ""
	}
	return fmt.Sprintf("%s will be pruned for good within a week, the first on %s, unless you restore or pin them. To see them: %s lost --since %s",
		text.Count(s.Expiring, "lost file"), s.FirstExpiry.Local().Format(time.DateOnly), keepfs, s.oldest.Local().Format(time.DateOnly))
}
