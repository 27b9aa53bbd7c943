// Package checkpoint protects a project without a mount, on every system. Its archive holds a
// private copy of the project. A checkpoint compares the two, and the old copy of each changed or
// missing file becomes a kept version, with an ordinary entry.
//
// It cannot keep a file that is made and destroyed between two checkpoints, nor tell which
// process made a change. See docs/checkpoints.md.
package checkpoint

import (
	"errors"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// ErrTooMany means that a project has more files than Options.MaxFiles.
var ErrTooMany = errors.New("too large for checkpoints")

// grace is how long after its deadline a checkpoint still reads files to tell what has happened to them.
const grace = time.Second

// Options say how to take a checkpoint. Paths are slash-separated and relative to the project.
type Options struct {
	// Label returns the event for a change to path. Equal labels share an event. It is required.
	Label func(path string) journal.Event
	// Exclude lists patterns, as for journal.Matches, of what is left out. Default: none.
	Exclude []string
	// Skip lists folders that are left out, and not even looked at. Default: none.
	Skip []string
	// Only, if set, is all that is looked at. Default: the whole project.
	Only *Selection
	// Classes says which folders are generated. Without it, build folders are copied like any others.
	Classes *class.Tree
	// Announced are the files that a file tool is about to write, and Written those that one just has.
	// From then on they are kept as work, wherever they lie.
	Announced, Written []string
	// Committed returns the files that git holds as they are. They are copied last, when time or
	// room is short. Default: none.
	Committed func() map[string]bool

	// MaxFiles bounds the files and folders, each of which takes memory. Default: no limit.
	MaxFiles int
	// MaxCopy is the largest file that is copied where the disk has no clones. A larger one is
	// linked, and so safe from deletion only. Default: no limit.
	MaxCopy int64
	// Room returns how many bytes the private copy may have. A large file beyond that is linked too.
	// Default: no limit.
	Room func() int64
	// Deadline is when copying stops, even within a file. Every change is still recorded. Default: none.
	Deadline time.Time
	// Progress is told how many files have been copied, by one goroutine at a time.
	Progress func(done, total int)
	// Unasked leaves Summary.Time as it is, if nothing has changed.
	Unasked bool
	// FollowUp is for right after a recovery, which has begun with a whole checkpoint. It need not look
	// into the folders that the recovery has left alone, so Summary.Time stays as it is.
	FollowUp bool
	// NoLinks leaves out the files that would be linked. A mount has to copy a file with two names to keep it.
	NoLinks bool
}

func (o *Options) rules() uint32 {
	return crc32.ChecksumIEEE([]byte(strings.Join(slices.Concat(o.Exclude, o.Skip), "\x00")))
}

// Result is what a checkpoint did.
type Result struct {
	Summary
	Events    []uint64 // that it has recorded
	First     bool     // there was no private copy
	Pending   int      // files that the deadline has left for Finish or the next checkpoint
	Advanced  bool     // a large one of those has been copied in part, and Finish goes on from there
	Exposed   []Exposure
	Generated []string // what is left out, work aside: tools' folders, and what is over a build folder's limit
}

// Take takes a checkpoint of the project of archive, which is not mounted. If it fails, or is
// killed, the last checkpoint still holds.
func Take(archive *journal.Archive, options Options) (Result, error) {
	result, err := take(archive, &options, false, true)
	if errors.Is(err, errParted) { // now the scan finds that file changed too
		return take(archive, &options, false, false)
	}
	return result, err
}

// Finish copies the files that a deadline has left out, unless they have changed since. It does
// not look for changes, so it records none.
func Finish(archive *journal.Archive, options Options) (Result, error) {
	return take(archive, &options, true, false)
}

// Drop removes the private copy. Take a checkpoint first, or what has been lost since the last
// one goes with it.
func Drop(archive *journal.Archive) error {
	private, err := archive.PrivateCopy()
	if err != nil {
		return err
	}
	defer private.Close()
	return private.Remove()
}

// taking is one checkpoint.
type taking struct {
	comparison
	*Options
	archive *journal.Archive
	m       *manifest
	result  Result
	changed bool      // the manifest has to be written
	last    time.Time // of the checkpoint before
}

// errParted gives up a checkpoint that would hold a database and its journal of different instants.
var errParted = errors.New("a database was written between the scan and the copies")

func take(archive *journal.Archive, options *Options, onlyPending, mayGiveUp bool) (Result, error) {
	began := time.Now()
	private, err := archive.PrivateCopy()
	if err != nil {
		return Result{}, err
	}
	defer private.Close()
	if options.MaxCopy == 0 {
		options.MaxCopy = math.MaxInt64
	}
	t := &taking{comparison: comparison{root: archive.Root(), private: private}, Options: options, archive: archive}
	if !options.Deadline.IsZero() {
		t.deadline = time.Now().Add(max(time.Until(options.Deadline), 0) + grace)
	}
	if err := t.load(); err != nil {
		return Result{}, err
	}
	if onlyPending && (t.result.First || t.m.damaged) {
		return Result{}, nil
	}
	if t.m.damaged || private.Interrupted() {
		t.changed = true
		if err := t.sweep(t.m); err != nil {
			return Result{}, err
		}
	}
	placed := private.LinkPlaced(&t.m.nextSlot, options.Deadline)
	defer placed.Close()
	if !onlyPending {
		if err := t.compare(); err != nil {
			return Result{}, err
		}
	}
	t.checkCopies()
	c := &copier{Options: options, archive: archive, private: private, placed: placed, changes: t.changes, asListed: onlyPending}
	copied, err := c.run(t.m)
	placed.Close()
	timeForAnother := options.Deadline.IsZero() || time.Until(options.Deadline) > time.Since(began)
	if err == nil && mayGiveUp && c.parted.Load() && timeForAnother {
		return Result{}, errParted
	}
	t.spent = append(t.spent, c.spent...)
	if options.NoLinks {
		t.dropLinks()
	}
	if err == nil && (copied || t.changed || private.Interrupted()) {
		err = t.commit(onlyPending)
	} else if at, _ := private.Manifest(); err == nil && !options.Unasked {
		err = at.SetMtime(time.Now())
	}
	t.result.describe(t.m)
	if c.unfinished.Load() {
		t.result.Pending++
	}
	t.result.Advanced = private.Advanced()
	if err == nil {
		t.tidy()
	}
	return t.result, err
}

// tidy frees what no file that waits for its copy can use. No budget counts that, so it gets time of its own.
func (t *taking) tidy() {
	waiting := map[uint64]bool{}
	if t.result.Pending > 0 {
		for n := range t.m.root.all {
			if n.size >= journal.Large && (n.state == pending || n.state == linked) {
				waiting[n.inode] = true
			}
		}
	}
	if !t.deadline.IsZero() && time.Until(t.deadline) < grace {
		t.deadline = time.Now().Add(grace)
	}
	_ = t.private.Tidy(t.deadline, waiting) // else the next prune does
}

func (t *taking) load() error {
	at, exists := t.private.Manifest()
	if !exists {
		slots, err := t.private.Slots()
		t.m = &manifest{root: newRoot(), damaged: len(slots) > 0 && !t.private.Interrupted()}
		t.result.First, t.changed = true, true
		return err
	}
	file, err := at.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	t.last = info.ModTime()
	t.m, err = readManifest(file)
	return err
}

// compare scans the project, and makes its tree the manifest's.
func (t *taking) compare() (err error) {
	m := t.m
	recovered := m.nextEntry != 0 && m.nextEntry != t.private.NextEntry()
	if recovered && m.root.inode == 0 && t.root >= 0 { // no entry has the mode of the project's own folder
		_ = journal.Location{Dir: t.root}.Chmod(m.root.mode &^ typeMask)
	}
	var entries []journal.Entry
	if recovered {
		if entries, err = t.archive.Entries(journal.Query{First: m.nextEntry}); err != nil {
			return err
		}
	}
	rules := t.rules()
	now, unseen, err := scan(t.archive, m, t.Options, entries)
	if err != nil {
		return err
	}
	if quiet := t.result.First || m.damaged; recovered {
		t.compareSince(m.root, now, entries, quiet)
	} else if now != m.root {
		t.run(m.root, now, quiet)
	}
	if t.Only != nil {
		now = t.applySelection(now)
	}
	t.changed = t.changed || recovered || now != m.root || rules != m.rules
	m.root, m.rules, t.result.Exposed = now, rules, unseen
	return nil
}

func (t *taking) dropLinks() {
	for n := range t.m.root.all {
		if n.isLink() {
			t.spent, t.changed = append(t.spent, n.slot), true
			n.slot, n.state = 0, pending
		}
	}
}

func (t *taking) commit(onlyPending bool) error {
	if err := t.private.Begin(); err != nil {
		return err
	}
	t.settle(t.m.root)
	t.m.count()
	events := t.events(t.Label)
	t.date(events)
	err := t.private.Commit(journal.Findings{
		Events: events, Entries: t.entries, Spent: t.spent,
		Manifest: func(out io.Writer, nextEntry uint64) error {
			if !onlyPending {
				t.m.nextEntry = nextEntry
			}
			return t.m.write(out)
		},
	})
	for _, event := range events {
		t.result.Events = append(t.result.Events, event.ID)
	}
	if at, _ := t.private.Manifest(); err == nil && (onlyPending || t.FollowUp) { // it has not looked for all changes
		err = at.SetMtime(t.last)
	}
	return err
}

// date says of events which checkpoint their versions are as of. A mark is made right after its
// checkpoint, unless the project is mounted, which gives events a time of their own.
func (t *taking) date(events []journal.Event) {
	if len(events) == 0 {
		return
	}
	mark, _ := t.archive.LastMark() // without it, the checkpoint only lacks its name
	for i := range events {
		e := &events[i]
		e.AsOf = journal.Moment{Time: t.last}
		if e.Time.IsZero() && mark.Time.After(t.last) {
			e.AsOf = journal.Moment{Time: mark.Time, Name: mark.Name}
		}
	}
}

func (r *Result) describe(m *manifest) {
	r.Summary = Summary{time.Now(), m.files, m.bytes}
	for n := range m.root.all {
		switch exposure, exposed := n.exposure(); {
		case n.state == pending:
			r.Pending++
		case n.isLead():
		case n.incomplete():
			if len(r.Generated) == 0 || !journal.Under(n.path, r.Generated[len(r.Generated)-1]) {
				r.Generated = append(r.Generated, n.path)
			}
		case exposed:
			r.Exposed = append(r.Exposed, exposure)
		}
	}
}
