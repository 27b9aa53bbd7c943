package daemon

import (
	"maps"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/session"
	"github.com/keepfs/keepfs/fs"
)

// NoteMoment keeps track of the tool calls whose changes are to be labelled.
func (v *visit) NoteMoment(m session.Moment) (err error) {
	hook := proc.StartOf(v.caller.pid)
	if m.Kind == agent.Before {
		return v.beginCall(m, hook)
	}
	v.server.callers.editAgents(func(a *session.Agent) *session.Agent { return a.After(m, hook) })
	if m.Kind == agent.Prompt {
		_, err = v.server.archive.AddMark(m.Mark())
	}
	return err
}

func (v *visit) beginCall(m session.Moment, hook proc.Start) (err error) {
	all, inEditor := v.server.callers, m.Agent == agent.Cursor || m.Agent == agent.Copilot
	pid, found := agentOfHook(proc.Lineage(v.caller.pid), inEditor)
	if !found {
		return nil
	}
	var prompt uint64
	if known := all.agent(pid); known != nil {
		prompt = known.PromptOf(m)
	}
	if prompt == 0 {
		prompt, err = v.server.archive.CurrentPrompt(m.Mark())
		if err != nil {
			return err
		}
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.agents[pid] == nil {
		all.agents[pid] = &session.Agent{InEditor: inEditor}
	}
	all.agents[pid] = all.agents[pid].Begin(m, prompt, hook)
	all.outdate()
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

// editAgents replaces each agent by what edit returns, or drops it for nil.
func (all *callers) editAgents(edit func(*session.Agent) *session.Agent) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for pid, known := range all.agents {
		all.agents[pid] = edit(known)
	}
	maps.DeleteFunc(all.agents, func(_ int, a *session.Agent) bool { return a == nil })
	all.outdate()
}

// agent returns nil for a process that makes no tool calls.
func (all *callers) agent(pid int) *session.Agent {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.agents[pid]
}

// agentAbove returns the nearest agent in a lineage, and the lineage up to it. The caller holds all.mu.
func (all *callers) agentAbove(lineage []proc.Process) (*session.Agent, []proc.Process) {
	for i, p := range lineage {
		if known := all.agents[p.PID]; known != nil {
			return known, lineage[:i+1]
		}
	}
	return nil, nil
}

// labelerFor returns what labels a process, given its lineage up to the agent.
func labelerFor(a *session.Agent, lineage []proc.Process) fs.Labeler {
	name := lineage[len(lineage)-1].Name
	var below []session.Process
	for _, p := range slices.Backward(lineage[:len(lineage)-1]) {
		args := p.Args()
		below = append(below, session.Process{Name: p.Name, CommandLine: commandLine(args), Start: proc.StartOf(p.PID), Hosts: hosts(p, args)})
		if last := below[len(below)-1]; !last.Hosts && last.Name != name { // it decides, and the rest are slow to read
			break
		}
	}
	return a.LabelerFor(name, below)
}
