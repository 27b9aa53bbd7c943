package browse

import "strings"

func help() *pager {
	const keys = `↑ ↓ PgUp PgDn Home End   move
tab, shift+tab           go between events, files and the preview
→ ←                      open and close a folder; go in and out
any text                 filter by name, command, prompt or contents; ^U clears it
^F                       search contents even where a name matches
^L                       go to the next event with an open loss
^A                       mark all that the event's prompt did
space                    mark or unmark a file, a folder or an event
enter                    plan to restore what is marked, or else chosen
^Z                       plan to undo the last restore
^P                       pin or unpin the event: no prune takes a pinned one
^X ^X                    dismiss the losses that are marked, or else chosen
^D                       preview the kept version, or its diff against today
^T                       show or hide routine events and short-lived files
^R                       look for new events
esc                      clear the filter, then the marks, then leave
^C                       leave`
	var page pager
	page.add(strong, "Each event is what one command did to your files, newest first.")
	page.add(plain, "Nothing changes until you agree to a plan, and what a restore replaces is kept.", "")
	page.add(plain, strings.Split(keys, "\n")...)
	return &page
}

// keysNow returns the keys worth showing, the most useful first, each followed by what it does.
func (m *model) keysNow() []string {
	leave := "esc quit"
	if m.typed != "" || len(m.marks) > 0 {
		leave = "esc clear"
	}
	switch {
	case m.applying.running:
		return nil
	case m.planning.running:
		return []string{"esc cancel"}
	case m.page != nil:
		return []string{"esc back", "↑↓ scroll"}
	case m.plan != nil:
		return m.plan.keys()
	case m.timeline.chosen() == nil:
		return []string{leave, "? help"}
	case m.typing:
		return []string{"↑↓ choose", "tab files", "enter restore…", "esc clear", "^F contents"}
	}
	keys := []string{"enter restore…", "space mark"}
	if m.lastRecovery != 0 {
		keys = append(keys, "^Z undo")
	}
	switch m.focus {
	case onTimeline:
		return append(keys, "tab files", "? help", leave, "^L next loss", "^P pin", "^X dismiss")
	case onTree:
		return append(keys, "tab preview", "? help", "esc back", "←→ fold")
	}
	return append(keys, "^D diff", "? help", "esc back", "↑↓ scroll")
}

func (p *plan) keys() []string {
	other := "tab only what is missing"
	if p.way == onlyMissing {
		other = "tab replace files too"
	}
	switch {
	case p.empty:
		return []string{"esc back", other}
	case p.conflicts:
		return []string{"f go ahead", "esc cancel", other, "↑↓ scroll"}
	}
	return []string{"enter do it", "esc cancel", other, "↑↓ scroll"}
}
