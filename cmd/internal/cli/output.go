package cli

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/keepfs/keepfs/cmd/internal/history/describe"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// progressDelay spares short work a flicker.
const progressDelay = 300 * time.Millisecond

// progress returns a function that shows how far long work has come, and one that wipes that away.
func (a *app) progress(verb string) (show restore.Progress, wipe func()) {
	const interval = 100 * time.Millisecond
	next, shown := time.Now().Add(progressDelay), false
	terminal := isTerminal(a.stderr)
	show = func(done, total int) {
		if terminal && time.Now().After(next) {
			next, shown = time.Now().Add(interval), true
			fmt.Fprintf(a.stderr, "\r%s: %d of %d (%d%%)\x1b[K", verb, done, total, 100*done/max(total, 1))
		}
	}
	return show, func() {
		if shown {
			fmt.Fprint(a.stderr, "\r\x1b[K")
		}
	}
}

// busy says on a terminal that work without a measure is going on, until done is called.
func (a *app) busy(verb string) (done func()) {
	if !isTerminal(a.stderr) {
		return func() {}
	}
	fmt.Fprint(a.stderr, verb+"…")
	return func() { fmt.Fprint(a.stderr, "\r\x1b[K") }
}

// The JSON objects. Their fields are a promise to programs: add to them, but change none.
type (
	pathJSON struct {
		Path       string `json:"path"`
		PathBase64 string `json:"path_base64,omitzero"`
	}
	entryJSON struct {
		Action restore.Action `json:"action,omitzero"`
		ID     uint64         `json:"id,omitzero"`
		Event  uint64         `json:"event,omitzero"`
		Time   time.Time      `json:"time,omitzero"`
		Op     journal.Op     `json:"op,omitzero"`
		pathJSON
		From    string `json:"from,omitzero"`
		Type    string `json:"type"`
		Size    int64  `json:"size"`
		Command string `json:"command,omitzero"`
		Kept    bool   `json:"kept"`
		// AsOf is the checkpoint that the version is of.
		AsOf time.Time `json:"as_of,omitzero"`
	}
	eventJSON struct {
		ID        uint64    `json:"id"`
		Time      time.Time `json:"time"`
		Command   string    `json:"command"`
		Program   string    `json:"program,omitzero"`
		StartedBy string    `json:"started_by,omitzero"`
		Prompt    uint64    `json:"prompt,omitzero"`
		countsJSON
		Routine  bool `json:"routine"`
		Recovery bool `json:"recovery"`
		Pinned   bool `json:"pinned"`
	}
	countsJSON struct {
		Deleted     int   `json:"deleted"`
		Overwritten int   `json:"overwritten"`
		Renamed     int   `json:"renamed"`
		Created     int   `json:"created"`
		Bytes       int64 `json:"bytes"`
		Unkept      int   `json:"unkept"`
	}
)

func pathAsJSON(path string) pathJSON {
	if utf8.ValidString(path) {
		return pathJSON{Path: path}
	}
	return pathJSON{path, base64.StdEncoding.EncodeToString([]byte(path))}
}

func entryAsJSON(e *journal.Entry, event *journal.Event) entryJSON {
	return entryJSON{
		ID: e.ID, Event: e.Event, Time: e.Time.Local(), Op: e.Op, pathJSON: pathAsJSON(e.Path), From: e.From,
		Type: e.Type(), Size: e.Size, Command: event.Command, Kept: e.Restorable(), AsOf: event.AsOf.Time.Local(),
	}
}

func eventAsJSON(event *journal.Event) eventJSON {
	return eventJSON{
		ID: event.ID, Time: event.Time.Local(), Command: event.Command, Program: event.Program, StartedBy: event.Starter,
		Prompt: event.Prompt, countsJSON: countsAsJSON(&event.Tally),
		Routine: event.Routine(), Recovery: event.Recovery, Pinned: event.Pinned,
	}
}

func countsAsJSON(tally *journal.Tally) countsJSON {
	all := tally.All
	return countsJSON{all.Deleted, all.Overwritten, all.Renamed, all.Created, all.Bytes, tally.Unkept}
}

// writeJSON writes one of the objects above, or one that embeds them to add fields.
func writeJSON[T any](out io.Writer, object T) {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(object) // like every other line of output
}

// table aligns the tab-separated lines that fill writes.
func table(out io.Writer, fill func(io.Writer)) {
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	fill(columns)
	_ = columns.Flush() // a Builder takes all
	for line := range strings.Lines(aligned.String()) {
		fmt.Fprintln(out, strings.TrimRight(line, " \n"))
	}
}

// listEntries writes entries as a table, with their commands unless they are all one event's, or as JSON.
func listEntries(out io.Writer, client *project.Client, entries []journal.Entry, commands, asJSON bool) error {
	events, err := client.EventsOf(entries)
	if err != nil || len(entries) == 0 {
		return err
	}
	if asJSON {
		for i := range entries {
			writeJSON(out, entryAsJSON(&entries[i], events[entries[i].Event]))
		}
		return nil
	}
	now := time.Now()
	table(out, func(out io.Writer) {
		command := func(cell string) string {
			if commands {
				return cell + "\t"
			}
			return ""
		}
		fmt.Fprintf(out, "ID\tTIME\t%sCHANGE\t   SIZE\tPATH\n", command("COMMAND"))
		for i := range entries {
			e, size := &entries[i], ""
			if e.IsRegular() && e.Op != journal.Create {
				size = text.Size(e.Size)
			}
			fmt.Fprintf(out, "%d\t%s\t%s%s\t%7s\t%s\n", e.ID, text.When(e.Time, now),
				command(describe.Command(events[e.Event], 24)), describe.Change(e), size, describe.Path(e))
		}
	})
	return nil
}
