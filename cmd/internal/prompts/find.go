package prompts

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

// Prompt is what an agent was asked, with what came of it.
type Prompt struct {
	journal.Mark
	// Events are newest first. Routine ones are among them, and recoveries are not.
	Events []journal.Event
}

// Words returns the beginning of a prompt on one line, safe to print.
func Words(mark journal.Mark, width int) string {
	if mark.Prompt == "" {
		return "(text not stored)"
	}
	return text.Shorten(text.Escape(strings.Join(strings.Fields(mark.Prompt), " ")), width)
}

func (p Prompt) String() string {
	if p.Prompt == "" {
		return fmt.Sprintf("prompt %d", p.ID)
	}
	return fmt.Sprintf(`prompt %d ("%s")`, p.ID, Words(p.Mark, 60))
}

// Marks returns the marks that are prompts, newest first.
func Marks(client *project.Client) ([]journal.Mark, error) {
	marks, err := client.Marks()
	slices.Reverse(marks)
	return slices.DeleteFunc(marks, func(m journal.Mark) bool { return m.Name != "" }), err
}

// WithEvents finds the events of marks, which are newest first.
func WithEvents(client *project.Client, marks []journal.Mark) ([]Prompt, error) {
	if len(marks) == 0 {
		return nil, nil
	}
	oldest := slices.MinFunc(marks, func(a, b journal.Mark) int { return a.Time.Compare(b.Time) })
	list, err := client.Events(journal.EventQuery{Routine: true, Since: oldest.Time})
	events := map[uint64][]journal.Event{}
	for _, event := range list.Events {
		if !event.Recovery {
			events[event.Prompt] = append(events[event.Prompt], event)
		}
	}
	prompts := make([]Prompt, len(marks))
	for i, mark := range marks {
		prompts[i] = Prompt{mark, events[mark.ID]}
	}
	return prompts, err
}

// ErrNone means that no prompt has been recorded.
var ErrNone = errors.New("no prompt has been recorded in this project: 'keepfs enable' has agents report them")

// Find returns the prompt with a number or, for "last", the newest that changed files.
func Find(client *project.Client, word string) (Prompt, error) {
	word = strings.TrimPrefix(strings.TrimSpace(word), "#")
	last := strings.EqualFold(word, "last")
	number, err := strconv.ParseUint(word, 10, 64)
	if err != nil && !last {
		return Prompt{}, fmt.Errorf("%s is not a prompt: give a number from 'keepfs log --prompts', or last", text.Quote(word))
	}
	marks, err := Marks(client)
	if err != nil {
		return Prompt{}, err
	}
	if len(marks) == 0 {
		return Prompt{}, ErrNone
	}
	if last {
		return lastWithChanges(client, marks)
	}
	i := slices.IndexFunc(marks, func(m journal.Mark) bool { return m.ID == number })
	if i < 0 {
		return Prompt{}, fmt.Errorf("there is no prompt %d: 'keepfs log --prompts' lists them", number)
	}
	found, err := WithEvents(client, marks[i:i+1])
	return found[0], err
}

func lastWithChanges(client *project.Client, marks []journal.Mark) (Prompt, error) {
	const atOnce = 50 // nearly always enough, and spares reading a long history
	for some := range slices.Chunk(marks, atOnce) {
		prompts, err := WithEvents(client, some)
		if err != nil {
			return Prompt{}, err
		}
		for _, p := range prompts {
			if slices.ContainsFunc(p.Events, changedFiles) {
				return p, nil
			}
		}
	}
	return Prompt{}, errors.New("no prompt has changed any file: 'keepfs log' lists what other commands did")
}

// changedFiles is false for an event such as git status, which only renews git's index.
func changedFiles(event journal.Event) bool {
	return !event.Routine() || event.Tally.All.Created+event.Tally.All.Appended > 0
}
