package session

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

// Log is a project's history.
type Log interface {
	Marks() ([]journal.Mark, error)
	Events(journal.EventQuery) (journal.EventList, error)
}

// Others returns, by folder, the other projects that a prompt may have changed.
type Others func(prompt journal.Mark) map[string]Log

// Part is a prompt as another project has recorded it.
type Part struct {
	Dir string
	Prompt
}

// Prompt is what an agent was asked, with what came of it.
type Prompt struct {
	journal.Mark
	// Events are newest first. Routine ones are among them, and recoveries are not.
	Events []journal.Event
	// Elsewhere are the other projects in which it changed files, if FindPrompt was told of any.
	Elsewhere []Part
}

// PromptWords returns the beginning of a prompt on one line, safe to print.
func PromptWords(mark journal.Mark, width int) string {
	if mark.Prompt == "" {
		return "(text not stored)"
	}
	return text.Shorten(text.Escape(strings.Join(strings.Fields(mark.Prompt), " ")), width)
}

func (p Prompt) String() string {
	if p.Prompt == "" {
		return fmt.Sprintf("prompt %d", p.ID)
	}
	return fmt.Sprintf(`prompt %d ("%s")`, p.ID, PromptWords(p.Mark, 60))
}

// Prompts returns the marks that are prompts, newest first.
func Prompts(log Log) ([]journal.Mark, error) {
	marks, err := log.Marks()
	slices.Reverse(marks)
	return slices.DeleteFunc(marks, func(m journal.Mark) bool { return m.Name != "" }), err
}

// WithEvents finds the events of marks, which are newest first.
func WithEvents(log Log, marks []journal.Mark) ([]Prompt, error) {
	if len(marks) == 0 {
		return nil, nil
	}
	oldest := slices.MinFunc(marks, func(a, b journal.Mark) int { return a.Time.Compare(b.Time) })
	list, err := log.Events(journal.EventQuery{Routine: true, Since: oldest.Time})
	events := map[uint64][]journal.Event{}
	for _, event := range list.Events {
		if !event.Recovery {
			events[event.Prompt] = append(events[event.Prompt], event)
		}
	}
	prompts := make([]Prompt, len(marks))
	for i, mark := range marks {
		prompts[i] = Prompt{Mark: mark, Events: events[mark.ID]}
	}
	return prompts, err
}

// ErrNoPrompt means that no prompt has been recorded.
var ErrNoPrompt = errors.New("no prompt has been recorded in this project: 'keepfs enable' has agents report them")

// FindPrompt returns the prompt with a number or, for "last", the newest that changed files. others may be nil.
func FindPrompt(log Log, word string, others Others) (Prompt, error) {
	word = strings.TrimPrefix(strings.TrimSpace(word), "#")
	last := strings.EqualFold(word, "last")
	number, err := strconv.ParseUint(word, 10, 64)
	if err != nil && !last {
		return Prompt{}, fmt.Errorf("%s is not a prompt: give a number from 'keepfs log --prompts', or last", text.Quote(word))
	}
	marks, err := Prompts(log)
	if err != nil {
		return Prompt{}, err
	}
	if len(marks) == 0 {
		return Prompt{}, ErrNoPrompt
	}
	if last {
		return lastWithChanges(log, marks, others)
	}
	i := slices.IndexFunc(marks, func(m journal.Mark) bool { return m.ID == number })
	if i < 0 {
		return Prompt{}, fmt.Errorf("there is no prompt %d: 'keepfs log --prompts' lists them", number)
	}
	found, err := WithEvents(log, marks[i:i+1])
	if err == nil {
		err = found[0].findElsewhere(others)
	}
	return found[0], err
}

func (p *Prompt) findElsewhere(others Others) error {
	if others == nil || p.Turn == "" {
		return nil
	}
	logs := others(p.Mark)
	for _, dir := range slices.Sorted(maps.Keys(logs)) {
		marks, err := Prompts(logs[dir])
		var found []Prompt
		if err == nil {
			found, err = WithEvents(logs[dir], slices.DeleteFunc(marks, func(m journal.Mark) bool { return m.Turn != p.Turn }))
		}
		if err != nil {
			return fmt.Errorf("read the prompts of %s: %w", text.Quote(dir), err)
		}
		if len(found) > 0 && slices.ContainsFunc(found[0].Events, changedFiles) {
			p.Elsewhere = append(p.Elsewhere, Part{dir, found[0]})
		}
	}
	return nil
}

func lastWithChanges(log Log, marks []journal.Mark, others Others) (Prompt, error) {
	const atOnce = 50 // nearly always enough, and spares reading a long history
	for some := range slices.Chunk(marks, atOnce) {
		prompts, err := WithEvents(log, some)
		if err != nil {
			return Prompt{}, err
		}
		for _, p := range prompts {
			if err := p.findElsewhere(others); err != nil || len(p.Elsewhere) > 0 || slices.ContainsFunc(p.Events, changedFiles) {
				return p, err
			}
		}
	}
	return Prompt{}, errors.New("no prompt has changed any file: 'keepfs log' lists what other commands did")
}

// changedFiles is false for an event such as git status, which only renews git's index.
func changedFiles(event journal.Event) bool {
	return !event.Routine() || event.Tally.All.Created+event.Tally.All.Appended > 0
}
