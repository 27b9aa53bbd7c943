//go:build linux

package fs

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/keepfs/keepfs/journal"
)

// Callers says who is behind a request, given the id of the thread that waits for it.
type Callers interface {
	// Group is called for every change, and must be quick.
	Group(tid uint32) Group
	// Command describes the thread's command in Command and Starter, and its own process
	// in Program.
	Command(tid uint32) journal.Event
	// Role says what kind of program the thread is.
	Role(tid uint32) Role
}

// Role marks programs whose changes mean something else than they seem to.
type Role uint8

// The roles.
const (
	Ordinary   Role = iota
	TidyingGit      // git, at work that loses nobody's data
	Host            // an agent or its sandbox, not a command that it runs
)

// Group is what the processes of one command have in common.
type Group struct {
	ID       int
	Run      string
	Recovery *Recovery
	Labeler  Labeler // nil if their command line says it all
}

// Labeler knows what a group's changes are part of, such as an agent's tool call. It must be comparable.
type Labeler interface {
	// Label returns the event that a change to path belongs to, or nil for the group's own. The
	// mount records it on first use and sets its ID, and is then the only one to touch it.
	Label(path string) *journal.Event
}

// maxPause is the longest that a command may pause within one event.
const maxPause = 5 * time.Second

// event is a command that is making changes.
type event struct {
	group Group
	last  atomic.Int64 // when it last changed something, in Unix nanoseconds
	busy  atomic.Int32 // requests under way: the time that keeping takes is no pause

	// events.mu guards the rest.
	own    journal.Event // for changes without a label; its ID is 0 until there is one
	ids    []uint64      // of the events that have its entries: one, unless labels differ by path
	logged int64         // last, as far as the archive knows
	blamed bool          // the first program to destroy something has been looked at
}

// events sorts changes into events.
type events struct {
	archive *journal.Archive
	callers Callers

	mu   sync.Mutex
	open map[Group]*event
}

// actor is a thread that is making a change.
type actor struct {
	*event
	tid uint32
}

// actor returns who the thread tid is. Call done once its change is made.
func (o *overlay) actor(tid uint32) actor {
	return actor{o.events.of(o.Callers.Group(tid)), tid}
}

func (e *event) done() {
	e.last.Store(time.Now().UnixNano())
	e.busy.Add(-1)
}

func (e *event) ended() bool {
	return e.busy.Load() == 0 && time.Now().UnixNano()-e.last.Load() > int64(maxPause)
}

func (all *events) of(group Group) *event {
	all.mu.Lock()
	defer all.mu.Unlock()
	e := all.open[group]
	if e == nil || e.ended() {
		if e != nil {
			_ = all.extend(e) // settle has nearly always done so
		}
		e = &event{group: group}
		if group.Recovery != nil {
			e.own.ID, e.ids, e.blamed = group.Recovery.Event, []uint64{group.Recovery.Event}, true
		}
		all.open[group] = e
	}
	e.busy.Add(1)
	return e
}

// number gives entry the number of who's event, recording the event first if need be.
func (all *events) number(who actor, entry *journal.Entry) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	head := who.headOf(entry.Path)
	blame := !who.blamed && !entry.Routine() && head.Program == ""
	var err error
	if head.ID == 0 {
		err = all.begin(who, head, blame)
	} else if blame {
		head.Program = all.callers.Command(who.tid).Program
		if head.Program != "" {
			err = all.archive.BlameProgram(head.ID, head.Program)
		}
	}
	who.blamed = who.blamed || blame && err == nil
	if err == nil && !slices.Contains(who.ids, head.ID) {
		who.ids = append(who.ids, head.ID)
	}
	entry.Event = head.ID
	return err
}

func (e *event) headOf(path string) *journal.Event {
	if e.group.Labeler != nil && e.group.Recovery == nil {
		if label := e.group.Labeler.Label(path); label != nil {
			return label
		}
	}
	return &e.own
}

// begin records head. What a label leaves open comes from who's command line.
func (all *events) begin(who actor, head *journal.Event, blame bool) (err error) {
	seen := all.callers.Command(who.tid)
	head.Time, head.Run = time.Now(), who.group.Run
	if head.Command == "" {
		head.Launch = seen.Launch
	}
	head.Command, head.Starter = cmp.Or(head.Command, seen.Command), cmp.Or(head.Starter, seen.Starter)
	if blame && seen.Program != head.Command {
		head.Program = seen.Program
	}
	head.ID, err = all.archive.BeginEvent(*head)
	return err
}

func (all *events) extend(e *event) (err error) {
	last := e.last.Load()
	if e.busy.Load() > 0 {
		last = time.Now().UnixNano()
	}
	if len(e.ids) == 0 || last <= e.logged {
		return nil
	}
	e.logged = last
	for _, id := range e.ids {
		err = errors.Join(err, all.archive.ExtendEvent(id, time.Unix(0, last)))
	}
	return err
}

func (all *events) settle(ends func(Group, uint64) bool) (err error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for group, e := range all.open {
		err = errors.Join(err, all.extend(e))
		if e.ended() || ends(group, e.own.ID) || slices.ContainsFunc(e.ids, func(id uint64) bool { return ends(group, id) }) {
			delete(all.open, group)
		}
	}
	return err
}

// endAll ends every event, calls meanwhile before another can begin, and returns that instant. It
// waits a little for one at which no change is half made.
func (all *events) endAll(meanwhile func()) (now time.Time, err error) {
	const patience = 500 * time.Millisecond
	all.mu.Lock()
	defer all.mu.Unlock()
	for began := time.Now(); all.atWork() && time.Since(began) < patience; {
		all.mu.Unlock()
		time.Sleep(100 * time.Microsecond)
		all.mu.Lock()
	}
	for _, e := range all.open {
		err = errors.Join(err, all.extend(e))
	}
	clear(all.open)
	meanwhile()
	return time.Now(), err
}

// atWork reports whether a request is under way. The caller holds all.mu.
func (all *events) atWork() bool {
	for _, e := range all.open {
		if e.busy.Load() > 0 {
			return true
		}
	}
	return false
}
