package hook

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/guard"
	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/sandbox"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

// maxNotice is within the 10,000 characters that Claude Code takes.
const maxNotice = 9000

// after tells the model and the user what the call lost, and explains the failures that keepfs caused.
func (x *exchange) after(ctx context.Context) {
	call := x.session.find(x.callKey())
	switch {
	case call == nil: // the notes are gone, perhaps by this very call
		call = x.session.add(toolCall{Key: x.callKey(), Began: x.arrived, Projects: x.projectsInReach()})
	case call.Ended:
		return
	}
	since := x.session.untoldSince(call)
	call.Ended = true
	kept, _ := x.record(call.Projects)

	var notice strings.Builder
	for _, dir := range kept {
		lost, err := x.lostSince(dir, since)
		if err != nil {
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

// untoldSince returns where the notice after a call begins. Calls that run side by side share one
// notice, which the first to end gives.
func (s *session) untoldSince(ending *toolCall) time.Time {
	since := ending.Began
	for _, call := range s.Calls {
		if !call.Ended && len(call.Projects) > 0 && call.Began.Before(since) && call.Began.After(s.Told) {
			since = call.Began
		}
	}
	if since.Before(s.Told) {
		return s.Told
	}
	return since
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
