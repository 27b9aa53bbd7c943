package journal

import (
	"slices"
	"strings"
	"time"
)

// Event is the entries made by one command.
type Event struct {
	ID       uint64    `json:"id"`
	Time     time.Time `json:"time"`
	End      time.Time `json:"end,omitzero"` // of its last change
	Command  string    `json:"command"`
	Program  string    `json:"program,omitzero"` // the first to destroy something, if not Command itself
	Starter  string    `json:"starter,omitzero"` // the agent or shell that started Command
	Run      string    `json:"run,omitzero"`
	Prompt   uint64    `json:"prompt,omitzero"` // the Mark of the prompt that led to it
	Call     string    `json:"call,omitzero"`   // the tool call that later checkpoints may add to it for
	Recovery bool      `json:"recovery,omitzero"`
	FileTool bool      `json:"file_tool,omitzero"` // Command is a call of an agent's tool for files
	Pinned   bool      `json:"pinned,omitzero"`
	// Checkpoint says that its entries were found by comparing: their times are when they were seen.
	Checkpoint bool `json:"checkpoint,omitzero"`
	// AsOf is then the checkpoint before, which its versions are of. Earlier releases did not note it.
	AsOf Moment `json:"as_of,omitzero"`
	// Dir is the folder in which Command began. It is noted only outside any project, where none can be assumed.
	Dir string `json:"dir,omitzero"`
	// Launch tells the runs of one shell command apart. It is zero for an editor, an agent or a file tool.
	Launch int64 `json:"launch,omitzero"`
	// UndoneBy and UndeletedBy are the latest recoveries of this event.
	UndoneBy    uint64 `json:"undone_by,omitzero"`
	UndeletedBy uint64 `json:"undeleted_by,omitzero"`
	Partly      bool   `json:"partly,omitzero"` // UndeletedBy left some out
	// Dropped counts the entries, routine ones aside, that pruning or damage took from the log.
	Dropped int   `json:"dropped,omitzero"`
	Tally   Tally `json:"tally,omitzero"`
}

// Moment is when a checkpoint was taken, with its name if it has one.
type Moment struct {
	Time time.Time `json:"time"`
	Name string    `json:"name,omitzero"`
}

// Tally sums up an event's entries.
type Tally struct {
	First, Last uint64 // entry numbers
	LastReal    uint64 // the last entry that is not routine
	Entries     int
	All         Counts // everything but transient files
	Real        Counts // what is not routine
	Unkept      int    // versions that were too large, excluded or missed
	Throttled   int    // versions that were skipped, because a file was written too often
	Gone        int    // versions pruned or lost since
	// Places are the first few top-level names under which real changes were made.
	Places []Place
}

// Place is a top-level file or folder ("data/"), with how much was changed there.
type Place struct {
	Name   string
	Weight int64 // bytes, and some for each file
}

// Counts says how many files were changed in each way.
type Counts struct {
	Deleted     int   `json:",omitzero"`
	Folders     int   `json:",omitzero"` // deleted
	Overwritten int   `json:",omitzero"`
	Renamed     int   `json:",omitzero"`
	Created     int   `json:",omitzero"`
	Appended    int   `json:",omitzero"`
	Chmodded    int   `json:",omitzero"`
	Bytes       int64 `json:",omitzero"` // deleted or overwritten
}

// MaxPlaces bounds Tally.Places.
const MaxPlaces = 32

// Run is one `keepfs run`.
type Run struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Command string    `json:"command"`
	Folders []string  `json:"folders"` // every project that it protected
}

// Routine reports whether the event did only ordinary work, and all of it was kept.
func (e *Event) Routine() bool {
	return e.Tally.LastReal == 0 && e.Tally.Unkept+e.Tally.Throttled == 0 && !e.Recovery
}

func (e *Event) add(entry *Entry) {
	t := &e.Tally
	if t.First == 0 {
		t.First = entry.ID
	}
	t.Last = max(t.Last, entry.ID)
	t.Entries++
	if entry.Time.After(e.End) {
		e.End = entry.Time
	}
	t.All.add(entry)
	if entry.Has(TooLarge|Excluded|Missed) && entry.IsRegular() && !entry.Has(Fresh) && !entry.LeftOut() {
		t.Unkept++
	}
	if entry.Has(Throttled) && !entry.Has(Cache|Housekeeping) {
		t.Throttled++
	}
	if entry.Routine() && (!e.Recovery || entry.Has(Touch)) {
		return
	}
	t.LastReal = max(t.LastReal, entry.ID)
	t.Real.add(entry)
	if entry.Has(Pruned | Lost) {
		t.Gone++
	}
	t.addPlace(entry)
}

func (t *Tally) addPlace(entry *Entry) {
	place, _, nested := strings.Cut(entry.Home(), "/")
	if nested || entry.IsDir() {
		place += "/"
	}
	place = strings.ToValidUTF8(place, "?")
	i := slices.IndexFunc(t.Places, func(p Place) bool { return p.Name == place })
	if i < 0 && len(t.Places) < MaxPlaces {
		i, t.Places = len(t.Places), append(t.Places, Place{Name: place})
	}
	const perFile = 4 << 10
	if i >= 0 {
		t.Places[i].Weight += entry.Size + perFile
	}
}

func (c *Counts) add(entry *Entry) {
	switch {
	case entry.Has(Fresh):
		if entry.Op == Unlink || entry.Op == Replace {
			c.Created = max(c.Created-1, 0)
		}
	case entry.Op == Rmdir:
		c.Folders++
	case entry.DropsBackup():
		c.Overwritten++
		c.Renamed = max(c.Renamed-1, 0)
		c.Bytes += entry.Size
	case entry.Op == Unlink:
		c.Deleted++
		c.Bytes += entry.Size
	case entry.Destroys() && !entry.IsDir():
		c.Overwritten++
		c.Bytes += entry.Size
	case entry.Op == Rename:
		c.Renamed++
	case entry.Op == Create && !entry.IsDir():
		c.Created++
	case entry.Has(Append):
		c.Appended++
	case entry.Op == Chmod && !entry.Has(Touch):
		c.Chmodded++
	}
}
