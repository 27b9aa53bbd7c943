// Package describe puts events, entries and differences into words, for the commands and for browse.
// All that it returns is safe to print.
package describe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

// Command returns an event's command in at most width characters. If that does not show the
// program that did the damage, the program comes first.
func Command(event *journal.Event, width int) string {
	command := text.Shorten(text.Escape(event.Command), width)
	name, _, _ := strings.Cut(event.Program, " ")
	if event.Program == "" || strings.Contains(command, name[strings.LastIndexByte(name, '/')+1:]) {
		return command
	}
	return text.Shorten(text.Escape(event.Program)+", in "+command, width)
}

// Effect says what an event did: "deleted 412 files, 38 MB, in data/ and 2 more".
func Effect(event *journal.Event) string {
	tally := event.Tally
	counts, made := tally.Real, "created"
	if tally.LastReal == 0 {
		counts = tally.All
	}
	if counts.Deleted > 0 && tally.All.Deleted > counts.Deleted { // rebuildable files went too, and come back too
		counts.Deleted, counts.Bytes = tally.All.Deleted, tally.All.Bytes
	}
	counts.Created = tally.All.Created
	if event.Recovery {
		made = "restored"
	}
	var parts []string
	add := func(verb string, n int, noun string) {
		if n > 0 {
			parts = append(parts, verb+" "+text.Count(n, noun))
		}
	}
	add("deleted", counts.Deleted, "file")
	if counts.Deleted == 0 {
		add("deleted", counts.Folders, "folder")
	}
	if counts.Overwritten > 1 { // some may be saves of one file
		add("overwrote", counts.Overwritten, "version")
	} else {
		add("overwrote", counts.Overwritten, "file")
	}
	if counts.Bytes > 0 {
		parts = append(parts, text.Size(counts.Bytes))
	}
	add("renamed", counts.Renamed, "path")
	add("changed", counts.Chmodded, "mode")
	if len(parts) == 0 || event.Recovery {
		add(made, counts.Created, "file")
		add("appended to", counts.Appended, "file")
	}
	if len(parts) == 0 {
		parts = []string{"changed only folders, times or short-lived files"}
	}
	if len(tally.Places) > 0 {
		parts = append(parts, "in "+places(tally.Places))
	}
	return strings.Join(parts, ", ") + Caveats(event)
}

func places(all []journal.Place) string {
	heaviest := slices.MaxFunc(all, func(a, b journal.Place) int { return cmp.Compare(a.Weight, b.Weight) })
	name := text.Shorten(text.Escape(heaviest.Name), 40)
	switch len(all) {
	case 1:
		return name
	case journal.MaxPlaces:
		return name + " and many more"
	}
	return fmt.Sprintf("%s and %d more", name, len(all)-1)
}

// Caveats says, after a semicolon, what of an event is not in the archive, or nothing.
func Caveats(event *journal.Event) string {
	caveats := ""
	if n := event.Tally.Unkept; n > 0 {
		caveats += "; " + text.Count(n, "file") + " not kept"
	}
	if n := event.Tally.Throttled; n > 0 {
		caveats += "; at least " + text.Count(n, "version") + " not kept (written too often)"
	}
	if n := event.Tally.Gone + event.Dropped; n > 0 {
		caveats += fmt.Sprintf("; %d pruned or lost since", n)
	}
	return caveats
}

// Marks says, after a space and in brackets, whether an event is pinned or recovered, or nothing.
func Marks(event *journal.Event) string {
	marks := ""
	if event.Pinned {
		marks += " [pinned]"
	}
	if event.Partly && event.UndeletedBy > event.UndoneBy {
		return marks + " [recovered in part]"
	} else if by := max(event.UndoneBy, event.UndeletedBy); by != 0 {
		marks += fmt.Sprintf(" [recovered by %d]", by)
	}
	return marks
}

// Event returns one line on an event: "event 12, 14:05:07, rm -rf data (claude): deleted 4 files, in data/".
func Event(event *journal.Event) string { return Heading(event) + ": " + Effect(event) }

// Heading is Event without the effect.
func Heading(event *journal.Event) string {
	by := ""
	if event.Starter != "" {
		by = " (" + text.Escape(event.Starter) + ")"
	}
	return fmt.Sprintf("event %d, %s, %s%s", event.ID, text.When(event.Time, time.Now()), Command(event, 60), by)
}

// Change says in a word what an entry did.
func Change(e *journal.Entry) string {
	switch {
	case e.Has(journal.Append):
		return "appended"
	case e.Has(journal.Touch):
		return "touched"
	}
	return cmp.Or(map[journal.Op]string{
		journal.Unlink: "deleted", journal.Rmdir: "deleted", journal.Replace: "replaced", journal.Truncate: "truncated",
		journal.Write: "overwritten", journal.Rename: "renamed", journal.Create: "created", journal.Chmod: "chmod",
	}[e.Op], "changed")
}

// Path returns an entry's path, with where it came from and what is missing of it.
func Path(e *journal.Entry) string {
	path := text.Escape(e.Path)
	if e.IsDir() {
		path += "/"
	}
	switch {
	case e.Op == journal.Rename:
		return text.Escape(e.From) + " -> " + path
	case e.From != "":
		path += " (was " + text.Escape(e.From) + ")"
	}
	switch {
	case e.Has(journal.TooLarge):
		path += " (not kept: too large to copy)"
	case e.Has(journal.Excluded):
		path += " (not kept: excluded)"
	case e.Has(journal.Throttled):
		path += " (not kept: written too often)"
	case e.Has(journal.Missed):
		path += " (not kept: no checkpoint had copied it)"
	case e.Has(journal.Pruned):
		path += " (pruned)"
	case e.Has(journal.Moved):
		path += " (moved back into the project)"
	case e.Has(journal.Lost):
		path += " (missing from the archive)"
	case e.Has(journal.Torn):
		path += " (written while it was copied, so it may not be whole)"
	case e.Has(journal.Altered):
		path += " (written in place after the last checkpoint)"
	case e.Has(journal.Shared):
		path += " (shared with a hard link, which may have changed it)"
	}
	return path
}
