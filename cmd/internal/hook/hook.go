// Package hook answers the calls that coding agents make during a session. It records the session's
// moments, asks the guard about each tool call, and tells of what a call lost.
//
// One call may arrive several times, even at once, since agents read several settings files. So
// hooks of one session take turns, and share their notes: see [session.Session].
package hook

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/guard"
	"github.com/keepfs/keepfs/cmd/internal/install"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/session"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// Hook answers one call from an agent.
type Hook struct {
	// Agent is the one that the hook was installed for.
	Agent agent.Name
	// Dir is the absolute folder to assume if the call names none.
	Dir string
	// GuardOnly leaves out checkpoints and history, unless another hook keeps them for the same session.
	GuardOnly bool
	// BlockByStatus puts a block's reason on Stderr, in place of an answer in JSON.
	BlockByStatus  bool
	Stdout, Stderr io.Writer
}

// exchange is one call, on its way to an answer.
type exchange struct {
	Hook
	call    agent.Call
	session *session.Session
	// reading is what the guard makes of the call, read once.
	reading func() guard.Reading
	keepers func() *project.Keepers
	// ownProject is the one that the session started in. Unless hasProject, keepfs refuses to protect that folder.
	ownProject func() string
	hasProject func() bool
	// made are the files outside any project that the call which is ending has made.
	made    []string
	arrived time.Time
	answer  agent.Answer
}

// Answer reads a call and answers it. It reports whether the process must exit 2 to block the call.
// A failure of its own never blocks.
func (h Hook) Answer(ctx context.Context, stdin io.Reader) (blocks bool) {
	x := &exchange{Hook: h, call: agent.Read(stdin, h.Agent, h.Dir)}
	aboutTool := x.call.Moment == agent.Before || x.call.Moment == agent.After
	if x.call.Moment != agent.Unknown && (!aboutTool || x.call.Action != agent.Reads) {
		x.answer = h.answerInTime(ctx, x.call)
	}
	if x.answer.Deny != "" && h.BlockByStatus {
		fmt.Fprintln(h.Stderr, x.answer.Deny)
		return true
	}
	x.complain(x.call.Reply(h.Stdout, x.answer))
	return false
}

func (x *exchange) handle(ctx context.Context) {
	x.call.Dir, x.call.Workspace = proc.Physical(x.call.Dir), proc.Physical(x.call.Workspace)
	var err error
	x.session, err = session.Open(x.call.Agent, x.call.Session)
	if err != nil {
		x.warnOnce("notes", fmt.Sprintf("it cannot keep its notes on this session, so losses may go unreported: %v", err))
	}
	defer func() { x.complain(x.session.Close()) }()
	x.keepers = sync.OnceValue(project.NewKeepers)
	x.findProject()
	if x.session.Folder == "" || x.call.Session == "" {
		x.settle()
	}
	x.reading = sync.OnceValue(func() guard.Reading { return guard.Read(ctx, x.call, x.session.Terminal.Folders()...) })
	x.session.Followed = !x.GuardOnly || x.session.Followed && x.call.Session != ""

	switch x.call.Moment {
	case agent.Start:
		x.start()
	case agent.Prompt:
		x.prompt()
	case agent.Before:
		x.before(ctx)
	case agent.After:
		if x.call.Lasting {
			x.session.Terminal.Settle()
		}
		x.after(ctx)
	case agent.Stop:
		x.stop()
	}
}

func (x *exchange) start() {
	if x.call.Continues {
		return
	}
	x.settle()
	if x.session.Followed {
		x.reviveMounts()
	}
	x.pass(x.call.Moment, slices.Concat(x.projectsInReach(), x.agentsFolder()))
	x.checkSettings()
}

func (x *exchange) prompt() {
	if !x.session.BeginTurn(session.Digest(x.call.Turn, x.call.Prompt), x.arrived) {
		return
	}
	projects := slices.Concat(x.projectsInReach(), x.projectsTouched(), x.endTurn())
	if !x.hasProject() { // or its prompts would be recorded nowhere
		projects = append(projects, project.OutsideOf(x.session.Folder))
	}
	x.pass(x.call.Moment, projects)
	x.checkSettings()
}

func (x *exchange) stop() {
	x.session.Prompt = ""
	x.pass(x.call.Moment, slices.Concat(x.projectsTouched(), x.endTurn(), x.agentsFolder()))
	if x.session.Followed {
		x.reviewTurn()
		install.PruneIfDue()
	}
}

// settle notes where the session has started.
func (x *exchange) settle() {
	s := x.session
	repo, _ := git.FindLayout(x.call.Workspace) // a dead mount is told of elsewhere
	s.Folder, s.Siblings, s.Git = x.call.Workspace, repo.Worktrees, ""
	x.findProject()
	if own := x.ownProject(); slices.Contains(repo.Worktrees, own) && !proc.Within(repo.Shared, own) && !proc.Within(own, repo.Shared) {
		s.Git = repo.Shared
	}
}

// checkSettings tells the user of a broken settings file. Agents show nobody the standard error of a hook that passes.
func (x *exchange) checkSettings() {
	for _, problem := range config.Problems(guard.ProjectOf(x.call.Dir)) {
		x.warnOnce(problem.Error(), problem.Error())
	}
}

// warnOnce tells the user of something once a session.
func (x *exchange) warnOnce(subject, warning string) {
	key := session.Digest(subject)
	if slices.Contains(x.session.Warned, key) || x.session.Forgetful() && x.call.Moment != agent.Start {
		return
	}
	x.session.Warned = append(x.session.Warned, key)
	x.answer.Warning += "keepfs: " + text.EscapeLines(warning) + "\n"
}

// complain reports a failure of the hook's own, which must not change its answer.
func (x *exchange) complain(err error) {
	if err != nil {
		fmt.Fprintln(x.Stderr, "keepfs:", text.Escape(err.Error()))
	}
}
