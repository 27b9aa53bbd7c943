package hook

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/guard"
	"github.com/keepfs/keepfs/cmd/internal/install"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/session"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// echo is how soon after a call's checkpoint the same call must arrive again to share it. Later,
// it may be a second try at what the user refused, and files may have changed.
const echo = 2 * time.Second

// before judges every arrival of a call, so that none passes for having been seen.
func (x *exchange) before(ctx context.Context) {
	x.session.Prompt = "" // the same words again are a new prompt, even if this one is interrupted
	harm, reach := x.harmOutside(), x.session.Reach
	projects := x.projectsInReach()
	if !x.reading().OnlyReads {
		projects = append(projects, x.hold(harm)...)
	}
	moment := x.moment(agent.Before)
	call := x.session.Calls.Find(moment)
	if call == nil || call.State == session.Ended || x.call.Session == "" || x.arrived.Sub(call.Began) > echo {
		if len(harm.existing())+len(harm.atRisk) > 0 { // or another session's checkpoint could let go of the copies
			x.complain(x.session.Save())
		}
		places := x.record(moment, projects)
		call = x.session.Begin(moment, time.Now(), places)
		call.Made, call.Work = harm.made, harm.work
		if len(places) > 0 {
			x.complain(x.session.Save())
		}
	}
	projects, checkpointed := call.Projects()
	verdict, given := x.give(x.reading().Judge(ctx, x.kept(harm, checkpointed)))
	if !given {
		return
	}
	if verdict.Decision != guard.Block && len(verdict.Outdated) > 0 {
		call.State = session.Dropped // or the writes would be taken for its own, and undone with it
		x.complain(x.session.Save())
		x.record(moment, verdict.Outdated)
		call.State = session.Running
		x.complain(x.session.Save())
	}
	if !call.Logged {
		call.Logged = true
		if x.call.Lasting && verdict.Decision != guard.Block {
			x.session.Terminal.Expect(x.reading().Ends)
		}
		if verdict.Decision != guard.Block {
			x.tellWayBack(projects)
		}
		x.complain(guard.Log(verdict, string(x.call.Agent), x.label()))
	}
	if verdict.Decision == guard.Block {
		x.session.Reach = reach
		if call.State == session.Running { // the agent will not say that it has ended
			x.record(x.moment(agent.After), projects)
			call.State = session.Dropped
		}
	}
}

// give puts the verdict into the answer, as far as the agent can take it. It reports false if that is
// left to a later hook.
func (x *exchange) give(verdict guard.Verdict) (guard.Verdict, bool) {
	for _, warning := range verdict.Warnings {
		fmt.Fprintln(x.Stderr, "keepfs guard:", warning)
	}
	if verdict.Decision == guard.Ask && !x.call.CanAsk() {
		if x.askedLater(verdict.Project) {
			return verdict, false
		}
		verdict.Decision = guard.Block
		verdict.Reason += "\nThis needs the user's approval, which a hook cannot ask for in " + agent.Find(x.call.Agent).Title + ". The user can run the command."
	}
	switch verdict.Decision {
	case guard.Ask:
		x.answer.Ask = "keepfs guard: " + verdict.Reason
	case guard.Block:
		x.answer.Deny = "keepfs guard blocked this. " + verdict.Reason
	}
	return verdict, true
}

// tellWayBack gives the recovery command before a command removes the session's folder. Some agents
// start their hooks in that folder, so none may be left to tell of the loss.
func (x *exchange) tellWayBack(projects []string) {
	if !x.runsCommand() || !proc.WithinAny(x.session.Folder, x.reading().Deleted()) || !slices.Contains(projects, x.ownProject()) {
		return
	}
	x.answer.Notice = fmt.Sprintf("keepfs: this command would remove %s, the folder of this session, and keepfs's hooks may not start without it. "+
		"If it is gone afterwards, this brings it back: %s undelete %[1]s", text.Quote(x.session.Folder), project.KeepfsFor(x.ownProject()))
}

// askedLater reports whether Cursor will send this command again, in the event where a hook can ask.
func (x *exchange) askedLater(project string) bool {
	if x.call.Agent != agent.Cursor || x.call.Action != agent.Shell {
		return false
	}
	cursor := agent.Find(agent.Cursor)
	for _, target := range append(install.Project(cursor, project), install.User(cursor)) {
		if found, _ := target.Installed(); found.Level != install.Off {
			return true
		}
	}
	return false
}

// callKey is the same before and after a tool call. It is "" at other moments.
func (x *exchange) callKey() string {
	switch {
	case x.call.Moment != agent.Before && x.call.Moment != agent.After:
		return ""
	case x.call.ID != "":
		return session.Digest(x.call.ID)
	case x.runsCommand(): // Cursor sends it twice, in two shapes
		return session.Digest(x.call.Command)
	}
	return session.Digest(x.call.Tool, x.call.Arguments)
}

func (x *exchange) runsCommand() bool {
	return x.call.Action == agent.Shell || x.call.Action == agent.PowerShell
}

// namedFiles returns the files that a file tool or a patch changes, as it names them.
func (x *exchange) namedFiles() []string {
	switch x.call.Action {
	case agent.Writes, agent.Deletes:
		return x.call.Files
	case agent.Patches:
		var files []string
		for line := range strings.Lines(x.call.Command) {
			if action, name, ok := strings.Cut(strings.TrimSpace(line), ": "); ok && strings.HasPrefix(action, "*** ") {
				files = append(files, name)
			}
		}
		return files
	}
	return nil
}

// files is namedFiles, absolute and with no symlink above their last names.
func (x *exchange) files() []string {
	var files []string
	for _, file := range x.namedFiles() {
		if !filepath.IsAbs(file) {
			file = filepath.Join(x.call.Dir, file)
		}
		files = append(files, filepath.Join(proc.Physical(filepath.Dir(file)), filepath.Base(file)))
	}
	return files
}

// label says what a tool call is, such as "Write .env".
func (x *exchange) label() string {
	if x.runsCommand() {
		return x.call.Command
	}
	words := []string{x.call.Tool}
	for _, file := range x.files() {
		if relative, err := filepath.Rel(x.call.Workspace, file); err == nil && filepath.IsLocal(relative) {
			file = relative
		}
		words = append(words, text.Quote(filepath.ToSlash(file)))
	}
	return strings.Join(words, " ")
}
