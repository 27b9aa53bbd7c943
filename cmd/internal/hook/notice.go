package hook

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/guard"
	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/sandbox"
	"github.com/keepfs/keepfs/cmd/internal/session"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

// maxNotice is within the 10,000 characters that Claude Code takes.
const maxNotice = 9000

// after tells the model and the user what the call lost, and explains the failures that keepfs caused.
func (x *exchange) after(ctx context.Context) {
	var projects []string
	since := x.arrived
	switch call := x.session.Calls.Find(x.moment(agent.After)); {
	case call == nil: // the notes are gone, perhaps by this very call
		projects = x.projectsInReach()
		x.session.Begin(x.moment(agent.After), since, nil)
	case call.State == session.Ended:
		return
	default:
		projects, _ = call.Projects()
		since = x.session.UntoldSince(call)
		x.made = x.madeFiles(call)
		x.session.NoteWork(call)
	}

	var notice strings.Builder
	for _, place := range x.pass(agent.After, projects) {
		dir := place.Dir
		lost, err := x.lostSince(dir, since)
		if err != nil && !errors.Is(err, project.ErrOtherVersion) { // that has been told
			x.warnOnce("losses "+dir, fmt.Sprintf("it cannot tell what was lost in %s: %v", text.Quote(dir), err))
		}
		notice.WriteString(lost)
	}
	if notice.Len() > 0 {
		x.session.Told = time.Now()
	}
	for _, cause := range []string{guard.ExplainBusy(ctx, x.call.Command, x.call.Output, x.call.Dir), sandbox.ExplainRefusal(x.call.Output)} {
		if cause != "" {
			fmt.Fprintln(&notice, cause)
		}
	}
	x.answer.Notice = text.Shorten(text.EscapeLines(strings.TrimSpace(notice.String())), maxNotice)
	if !x.session.Followed { // or else the next prompt's hook does
		x.checkSettings()
	}
}

func (x *exchange) lostSince(dir string, since time.Time) (notice string, err error) {
	client, err := project.OpenAsIs(dir)
	if err != nil {
		return "", err
	}
	changes, err := client.Entries(journal.Query{Since: since, Limit: 1})
	if len(changes) > 0 { // most calls make none, and the agent is waiting
		notice, err = losses.Notice(client, losses.Query{Since: since}, project.KeepfsFor(dir))
	}
	return notice, errors.Join(err, client.Close())
}
