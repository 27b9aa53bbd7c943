package daemon

import (
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/calls"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/journal"
)

// NoteMoment keeps track of the tool calls whose changes are to be labelled.
func (v *visit) NoteMoment(m calls.Moment) error {
	all := v.server.callers
	switch m.Kind {
	case agent.Before:
		return v.beginCall(m)
	case agent.After:
		now := proc.StartOf(v.caller.pid)
		all.editCalls(func(c toolCall) (toolCall, bool) {
			if c.Is(m) && c.running {
				c.running, c.until = false, now
			}
			return c, true
		})
		return nil
	}
	// Whatever the session's calls left running is on its own from here.
	all.editCalls(func(c toolCall) (toolCall, bool) { return c, c.Session != m.Session })
	all.setPrompt(m.Session, 0)
	if m.Kind != agent.Prompt {
		return nil
	}
	prompt, err := v.server.archive.AddMark(journal.Mark{Agent: string(m.Agent), Session: m.Session, Prompt: m.Prompt})
	if err == nil {
		all.setPrompt(m.Session, prompt)
	}
	return err
}

func (v *visit) beginCall(m calls.Moment) (err error) {
	all := v.server.callers
	all.mu.Lock()
	prompt := all.prompts[m.Session]
	all.mu.Unlock()
	if prompt == 0 {
		prompt, err = v.server.archive.CurrentPrompt(string(m.Agent), m.Session)
		if err != nil {
			return err
		}
		all.setPrompt(m.Session, prompt)
	}
	call := toolCall{Call: calls.Begin(m, prompt), running: true, from: proc.StartOf(v.caller.pid)}
	call.renew()
	inEditor := m.Agent == agent.Cursor || m.Agent == agent.Copilot
	if pid, found := agentOfHook(proc.Lineage(v.caller.pid), inEditor); found {
		all.addCall(pid, inEditor, call)
	}
	return nil
}

// agentOfHook returns the process that called a hook. An editor is many processes of one name: one
// runs hooks, another commands, and a third saves files. Then it is the first of them.
func agentOfHook(lineage []proc.Process, inEditor bool) (pid int, found bool) {
	for i := 1; i < len(lineage); i++ {
		args := lineage[i].Args()
		runsScript := func(arg string) bool { return strings.HasPrefix(arg, "-") && strings.ContainsAny(arg, "cC") }
		if isShell(programOf(args)) && slices.ContainsFunc(args[1:], runsScript) {
			continue
		}
		for inEditor && i+1 < len(lineage) && lineage[i+1].Name == lineage[i].Name {
			i++
		}
		return lineage[i].PID, true
	}
	return 0, false
}

func (all *callers) setPrompt(session string, prompt uint64) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.prompts[session] = prompt
	if prompt == 0 {
		delete(all.prompts, session)
	}
}

func (all *callers) addCall(pid int, inEditor bool, call toolCall) {
	const remembered = 256 // an ended call matters only while something that it started still runs
	all.mu.Lock()
	defer all.mu.Unlock()
	var earlier []toolCall
	if known := all.agents[pid]; known != nil {
		earlier = known.calls[max(len(known.calls)-remembered, 0):]
	}
	all.agents[pid] = &agentCalls{inEditor, append(slices.Clone(earlier), call)}
	all.outdate()
}

// editCalls replaces each call by what edit returns, or drops it.
func (all *callers) editCalls(edit func(toolCall) (edited toolCall, stays bool)) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for pid, known := range all.agents {
		next := &agentCalls{inEditor: known.inEditor}
		for _, call := range known.calls {
			if edited, stays := edit(call); stays {
				next.calls = append(next.calls, edited)
			}
		}
		all.agents[pid] = next
		if len(next.calls) == 0 {
			delete(all.agents, pid)
		}
	}
	all.outdate()
}

// renewCalls gives what calls do after a recovery new events, apart from those that it takes back.
func (all *callers) renewCalls() {
	all.editCalls(func(c toolCall) (toolCall, bool) {
		c.renew()
		return c, true
	})
}

func (all *callers) makesCalls(pid int) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.agents[pid] != nil
}

// agentAbove returns the calls of the nearest agent in a lineage, and the lineage up to that agent.
// The caller holds all.mu.
func (all *callers) agentAbove(lineage []proc.Process) (*agentCalls, []proc.Process) {
	for i, p := range lineage {
		if known := all.agents[p.PID]; known != nil {
			return known, lineage[:i+1]
		}
	}
	return nil, nil
}
