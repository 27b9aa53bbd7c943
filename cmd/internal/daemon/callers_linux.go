package daemon

import (
	"cmp"
	"maps"
	"os"
	"sync"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/session"
	"github.com/keepfs/keepfs/fs"
)

// callers tells the overlay who is behind a request.
type callers struct {
	unprivileged bool // the daemon itself has no_new_privs, which then says nothing of a caller

	mu         sync.Mutex
	runs       map[int]*project.Lease // by the process whose descendants they are
	recoveries map[int]*fs.Recovery   // by process
	threads    map[uint32]caller      // by thread, for a second at most: ids are used again
	roles      map[uint32]fs.Role
	agents     map[int]*session.Agent // by the process that makes the calls
	changes    int                    // of runs and agents, each of which outdates threads
}

// caller is what a thread's lineage says of it.
type caller struct {
	pid       int
	recoverer int // the ancestor that is recovering files, if one is: it has git set refs
	group     int
	run       string
	confined  bool
	labeler   fs.Labeler
}

func newCallers() *callers {
	self, _ := proc.Find(os.Getpid())
	return &callers{
		unprivileged: self.NoNewPrivileges, runs: map[int]*project.Lease{}, recoveries: map[int]*fs.Recovery{},
		threads: map[uint32]caller{}, roles: map[uint32]fs.Role{},
		agents: map[int]*session.Agent{},
	}
}

func (all *callers) setRun(pid int, run *project.Lease) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.runs[pid] = run
	if run == nil {
		delete(all.runs, pid)
	}
	all.outdate()
}

func (all *callers) allRuns() map[int]*project.Lease {
	all.mu.Lock()
	defer all.mu.Unlock()
	return maps.Clone(all.runs)
}

// outdate has every thread looked at again. The caller holds all.mu.
func (all *callers) outdate() {
	all.changes++
	clear(all.threads)
}

func (all *callers) setRecovery(pid int, recovery *fs.Recovery) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.recoveries[pid] = recovery
	if recovery == nil {
		delete(all.recoveries, pid)
	}
}

// forget drops what is remembered of threads, and the calls of agents that have ended.
func (all *callers) forget() {
	all.mu.Lock()
	defer all.mu.Unlock()
	clear(all.threads)
	clear(all.roles)
	maps.DeleteFunc(all.agents, func(pid int, _ *session.Agent) bool { return proc.GroupOf(pid) < 0 })
}

func (all *callers) identify(tid uint32) caller {
	lineage := proc.Lineage(int(tid))
	if len(lineage) == 0 {
		return caller{confined: true} // it is out of sight, or gone
	}
	c := caller{pid: lineage[0].PID, group: lineage[0].Group, confined: lineage[0].NoNewPrivileges && !all.unprivileged}
	all.mu.Lock()
	changes := all.changes
	for _, ancestor := range lineage[1:] {
		if ancestor.PID == os.Getpid() { // the daemon's own prune is no part of the run that started the daemon
			break
		}
		if all.recoveries[ancestor.PID] != nil {
			c.recoverer = ancestor.PID
		}
		if run := all.runs[ancestor.PID]; run != nil {
			// The outermost: what a run within a run does is the outer one's too.
			c.run, c.confined = run.Run.ID, c.confined || run.Confined
		}
	}
	agent, below := all.agentAbove(lineage)
	all.mu.Unlock()
	if agent != nil {
		c.labeler = labelerFor(agent, below) // unlocked, since a command line can be slow to read
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	if changes == all.changes {
		all.threads[tid] = c
	}
	return c
}

func (all *callers) Group(tid uint32) fs.Group {
	if tid == 0 {
		return fs.Group{}
	}
	group := proc.GroupOf(int(tid)) // a thread that has been killed joins group -1
	all.mu.Lock()
	c, known := all.threads[tid]
	plain := len(all.runs)+len(all.recoveries)+len(all.agents) == 0
	all.mu.Unlock()
	if plain {
		return fs.Group{ID: group}
	}
	if !known || c.group != group {
		c = all.identify(tid)
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	return fs.Group{ID: group, Run: c.run, Recovery: all.recoveries[cmp.Or(c.recoverer, c.pid)], Labeler: c.labeler}
}

func (all *callers) Role(tid uint32) fs.Role {
	all.mu.Lock()
	role, known := all.roles[tid]
	all.mu.Unlock()
	if !known {
		role = roleOf(proc.Lineage(int(tid)))
		all.mu.Lock()
		defer all.mu.Unlock()
		all.roles[tid] = role
	}
	return role
}
