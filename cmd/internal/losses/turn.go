package losses

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
	"github.com/keepfs/keepfs/restore"
)

// Unseen is a change that git diff cannot show.
type Unseen struct {
	Path string
	// What counts lines or bytes, and never quotes the file, which may hold secrets.
	What string

	weight int // the higher, the sooner it is named
}

// The weights of changes.
const (
	routine   = iota // lines were only added or reformatted, or there are none to count
	untracked        // git status at least lists the file
	hidden
)

// UnseenBy returns the files outside git that a prompt has overwritten since the given time, the
// weightiest first. It leaves out those of which a notice has told.
func UnseenBy(client *project.Client, prompt uint64, since time.Time) ([]Unseen, error) {
	from, err := sourceOf(client)
	if err != nil {
		return nil, err
	}
	return unseenIn(from, prompt, since)
}

func unseenIn(from source, prompt uint64, since time.Time) ([]Unseen, error) {
	account, err := readFrom(from, Query{Since: since, deadline: time.Now().Add(hookPatience)}, draftAge)
	if err != nil {
		return nil, err
	}
	r := account.reading
	r.query.deadline = time.Now().Add(hookPatience)
	firsts := account.firstOverwritten(prompt)
	r.findOutputs(firsts)
	r.findTrifles(firsts)
	tracked, ignoredAs := r.gitsView(firsts)
	outside := project.IsOutside(from.dir()) // where a repository of dotfiles is not the one that the user looks at
	var changes []Unseen
	for _, v := range firsts {
		shownByGit := tracked[v] && !outside
		if shownByGit || v.facts.trifle || v.facts.output {
			continue
		}
		weight := untracked
		if ignoredAs[v] != "" || outside {
			weight = hidden
		}
		if what, weighty := r.describe(v); what != "" {
			if !weighty {
				weight = routine
			}
			changes = append(changes, Unseen{v.Home(), what, weight})
		}
	}
	slices.SortStableFunc(changes, func(a, b Unseen) int { return cmp.Compare(b.weight, a.weight) })
	return changes, r.err
}

// firstOverwritten returns, for each file that was there before a prompt and is there still, the first
// version that the prompt destroyed. It leaves out the files that have alarmed.
func (a *Account) firstOverwritten(prompt uint64) []*Version {
	r, firsts, over := a.reading, map[string]*Version{}, map[string]bool{}
	ofPrompt := func(e *journal.Entry) bool { return r.events[e.Event].Prompt == prompt && !r.events[e.Event].Recovery }
	for _, v := range filter(a.Versions, func(v *Version) bool { return ofPrompt(v.Entry) }) {
		over[v.Home()] = over[v.Home()] || v.alarms()
		if firsts[v.Home()] == nil {
			firsts[v.Home()] = v
		}
	}
	for i := range r.entries {
		e := &r.entries[i]
		arrives := e.Op == journal.Create || e.Op == journal.Rename && e.Has(journal.Fresh)
		if first := firsts[e.Path]; arrives && first != nil && e.ID < first.ID && ofPrompt(e) {
			over[e.Path] = over[e.Path] || first.Path == e.Path
		}
	}
	versions := filter(slices.Collect(maps.Values(firsts)), func(v *Version) bool {
		_, isJournal := class.DatabaseOf(v.Home())
		isFile := v.facts.git == class.None && !v.IsDir() && !isJournal
		return isFile && !over[v.Home()] && v.Worth > Generated && v.Restorable() && r.source.file(v.Home()) != nil
	})
	versions = append(versions, r.changedInJournals(ofPrompt, firsts, over)...)
	slices.SortFunc(versions, func(a, b *Version) int { return strings.Compare(a.Home(), b.Home()) })
	return versions
}

// changedInJournals returns a version for each database, not among known, whose write-ahead log
// was written by a command that names it.
func (r *reading) changedInJournals(counts func(*journal.Entry) bool, known map[string]*Version, over map[string]bool) (versions []*Version) {
	for i := range r.entries {
		e := &r.entries[i]
		database, isLog := strings.CutSuffix(e.Path, class.WriteAhead)
		if !isLog || e.Deletes() || e.Op == journal.Create || e.Has(journal.Cache) || known[database] != nil || over[database] {
			continue
		}
		if counts(e) && names(r.wordsOf(e.Event), database) && r.source.file(database) != nil {
			known[database] = &Version{Entry: entryAt(database, e), By: r.events[e.Event], place: database}
			versions = append(versions, known[database])
		}
	}
	return versions
}

// describe says how v's file differs from it today, or returns "" if that is not worth a word.
func (r *reading) describe(v *Version) (what string, weighty bool) {
	before, after := v.file(), r.source.file(v.Home())
	if r.late() {
		return "changed", false
	}
	if r.isDatabase(after) {
		return r.describeDatabase(v), true
	}
	old, read := r.whole(before)
	later, readToo := r.whole(after)
	switch {
	case read && readToo && onlyAppended(old, later):
		return "", false
	case read && readToo && before.IsRegular() && isText(old) && isText(later):
		return linesInWords(old, later)
	case text.Size(before.Size) != text.Size(after.Size):
		return sizesInWords(before.Size, after.Size), false
	}
	return "changed", false
}

// describeDatabase passes over one that has gained rows and that no command names, since a server
// adds rows all day.
func (r *reading) describeDatabase(v *Version) string {
	entries := slices.Concat(r.entriesAt(v.Home()), r.entriesAt(v.Home()+class.WriteAhead))
	slices.SortFunc(entries, func(a, b *journal.Entry) int { return cmp.Compare(a.ID, b.ID) })
	named := slices.ContainsFunc(entries, func(e *journal.Entry) bool {
		return r.events[e.Event].Prompt == v.By.Prompt && names(r.wordsOf(e.Event), v.Home())
	})
	databases, err := r.source.DatabaseChanges(entries)
	changes := filter(databases[v.Home()], func(c restore.DatabaseChange) bool {
		by := r.events[c.Entries[0].Event]
		return by != nil && by.Prompt == v.By.Prompt && c.Before != nil && c.After != nil
	})
	if err != nil || len(changes) == 0 {
		return "changed"
	}
	before, after := changes[0].Before, changes[len(changes)-1].After
	counter := newCounter(r.source)
	was, is := counter.census(before), counter.census(after)
	switch {
	case was == nil || is == nil || was.Unreadable || is.Unreadable:
	case is.Rows() < was.Rows():
		return text.Count(int(was.Rows()-is.Rows()), "row") + " fewer"
	case is.Rows() > was.Rows() && !named, r.source.SameContent(before, after):
		return ""
	}
	return "changed"
}

func linesInWords(before, after []byte) (what string, weighty bool) {
	removed, added := changedLines(before, after)
	replaced := min(removed, added)
	var parts []string
	for i, count := range []int{replaced, removed - replaced, added - replaced} {
		if count > 0 {
			parts = append(parts, text.Count(count, "line")+[]string{" replaced", " removed", " added"}[i])
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "lines reordered"), removed > 0 && !onlyReformatted(before, after)
}

// onlyAppended reports whether after has all of before, and at most some lines after it.
func onlyAppended(before, after []byte) bool {
	rest, begins := bytes.CutPrefix(after, before)
	newline := []byte("\n")
	return begins && (len(before) == 0 || len(rest) == 0 || bytes.HasSuffix(before, newline) || bytes.HasPrefix(rest, newline))
}
