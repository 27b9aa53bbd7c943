//go:build linux

package daemon

import (
	"sync"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/fs"
)

// witness tells the overlay who is behind a request.
type witness struct {
	unprivileged bool // the daemon itself has no_new_privs, which then says nothing of a caller

	mu         sync.Mutex
	runs       map[int]*activeRun   // by the process whose descendants they are
	recoveries map[int]*fs.Recovery // by process
	callers    map[uint32]caller    // by thread, for a second at most: ids are used again
	roles      map[uint32]fs.Role
}

type activeRun struct {
	id       string
	confined bool
}

// caller is what a thread's lineage says of it.
type caller struct {
	pid      int
	group    int
	run      string
	confined bool
}

func newWitness() *witness {
	self, _ := proc.Find(unix.Getpid())
	return &witness{
		unprivileged: self.NoNewPrivileges, runs: map[int]*activeRun{}, recoveries: map[int]*fs.Recovery{},
		callers: map[uint32]caller{}, roles: map[uint32]fs.Role{},
	}
}

func (w *witness) setRun(pid int, run *activeRun) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.runs[pid] = run; run == nil {
		delete(w.runs, pid)
	}
	clear(w.callers)
}

func (w *witness) setRecovery(pid int, recovery *fs.Recovery) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.recoveries[pid] = recovery; recovery == nil {
		delete(w.recoveries, pid)
	}
}

// forget drops what is remembered of threads.
func (w *witness) forget() {
	w.mu.Lock()
	defer w.mu.Unlock()
	clear(w.callers)
	clear(w.roles)
}

func (w *witness) identify(tid uint32) caller {
	lineage := proc.Lineage(int(tid))
	if len(lineage) == 0 {
		return caller{confined: true} // it is out of sight, or gone
	}
	c := caller{pid: lineage[0].PID, group: lineage[0].Group, confined: lineage[0].NoNewPrivileges && !w.unprivileged}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, ancestor := range lineage[1:] {
		if run := w.runs[ancestor.PID]; run != nil {
			// The outermost: what a run within a run does is the outer one's too.
			c.run, c.confined = run.id, c.confined || run.confined
		}
	}
	w.callers[tid] = c
	return c
}

func (w *witness) Group(tid uint32) fs.Group {
	if tid == 0 {
		return fs.Group{}
	}
	group, _ := unix.Getpgid(int(tid)) // a thread that has been killed joins group -1
	w.mu.Lock()
	c, known := w.callers[tid]
	plain := len(w.runs)+len(w.recoveries) == 0
	w.mu.Unlock()
	if plain {
		return fs.Group{ID: group}
	}
	if !known || c.group != group {
		c = w.identify(tid)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return fs.Group{ID: group, Run: c.run, Recovery: w.recoveries[c.pid]}
}

func (w *witness) Role(tid uint32) fs.Role {
	w.mu.Lock()
	role, known := w.roles[tid]
	w.mu.Unlock()
	if !known {
		role = roleOf(proc.Lineage(int(tid)))
		w.mu.Lock()
		defer w.mu.Unlock()
		w.roles[tid] = role
	}
	return role
}
