package hook

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/guard"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/session"
)

// After 30 seconds an agent gives up on a hook, and runs the call unchecked. Each step has a deadline
// of its own, but none of those ends a wait for a lock or a silent disk. Tests shorten these limits.
var keepingLimit, judgingLimit = 20 * time.Second, 7 * time.Second

// answerInTime handles the call. If that takes too long before a tool call, the guard judges it as if
// no checkpoint had been taken, and if it cannot either, the call is blocked. What is left running
// ends with the process, like a checkpoint that is killed.
func (h Hook) answerInTime(ctx context.Context, call agent.Call) agent.Answer {
	x := &exchange{Hook: h, call: call, arrived: time.Now()}
	if call.Moment != agent.Before {
		x.handle(ctx)
		return x.answer
	}
	if endsWithin(keepingLimit, func() { x.handle(ctx) }) {
		return x.answer
	}
	late := &exchange{Hook: h, call: call}
	if endsWithin(judgingLimit, func() { late.judgeUnkept(ctx) }) {
		return late.answer
	}
	return agent.Answer{Deny: "keepfs guard blocked this. It could not be checked in time: a disk may have stopped answering. Tell the user."}
}

func endsWithin(limit time.Duration, work func()) bool {
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		work()
	}()
	select {
	case <-ended:
		return true
	case <-time.After(limit):
		return false
	}
}

// judgeUnkept gives the verdict without a turn at the session's notes or at any archive.
func (x *exchange) judgeUnkept(ctx context.Context) {
	x.call.Dir = proc.Physical(x.call.Dir)
	terminal := session.TerminalOf(x.call.Agent, x.call.Session)
	reading := guard.Read(ctx, x.call, terminal.Folders()...)
	kept := guard.Kept{Missed: map[string]string{}}
	own, isTemporary := guard.ProjectOf(x.call.Dir), guard.Temporary(x.call.Dir)
	for _, path := range slices.Concat(reading.Moved(), reading.Overwritten()) {
		if !x.GuardOnly && !proc.Within(path, own) && !isTemporary(path) {
			kept.Missed[path] = "no checkpoint was finished in time"
		}
	}
	if verdict, given := x.give(reading.Judge(ctx, kept)); given {
		x.complain(guard.Log(verdict, string(x.call.Agent), x.label()))
	}
	if !x.GuardOnly {
		x.answer.Warning = fmt.Sprintf("keepfs: no checkpoint was finished within %v, so this tool call is NOT protected, except by the guard. "+
			"A disk may be slow, or may have stopped answering.", keepingLimit)
	}
}
