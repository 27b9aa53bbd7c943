package journal

import (
	"strings"
	"time"
)

// Mark is a moment that people refer to: a prompt, or a named checkpoint.
type Mark struct {
	ID   uint64    `json:"id"`
	Time time.Time `json:"time"`
	Name string    `json:"name,omitzero"` // of a checkpoint
	// The rest is a prompt's.
	Agent   string `json:"agent,omitzero"`
	Session string `json:"session,omitzero"`
	Turn    string `json:"turn,omitzero"` // the same in every project that the prompt reached
	Prompt  string `json:"prompt,omitzero"`
}

// maxPrompt is how many characters of a prompt are stored.
const maxPrompt = 200

// AddMark records m, with only the beginning of its prompt and without its secrets, and returns its number.
func (a *Archive) AddMark(m Mark) (uint64, error) {
	a.marksMu.Lock()
	defer a.marksMu.Unlock()
	return a.addMark(m)
}

// TimeMarksBy makes every later mark take its time from moment. A mount's ends the events under way,
// so that no entry stands for changes on both sides of a mark.
func (a *Archive) TimeMarksBy(moment func() (time.Time, error)) {
	a.marksMu.Lock()
	defer a.marksMu.Unlock()
	a.markMoment = moment
}

func (a *Archive) addMark(m Mark) (id uint64, err error) {
	if a.markMoment != nil {
		if m.Time, err = a.markMoment(); err != nil {
			return 0, err
		}
	}
	newest, err := a.LastMark()
	if err != nil {
		return 0, err
	}
	prompt := []rune(storable(strings.TrimSpace(m.Prompt)))
	m.ID, m.Prompt = newest.ID+1, string(prompt[:min(len(prompt), maxPrompt)])
	return m.ID, a.note(record{Mark: &m})
}

// CurrentPrompt returns the number of the prompt with m's session and turn, or without a turn the
// session's newest. One that was given elsewhere, or before the archive was there, gets a mark now.
func (a *Archive) CurrentPrompt(m Mark) (uint64, error) {
	a.marksMu.Lock()
	defer a.marksMu.Unlock()
	newest, err := a.newestMark(func(other Mark) bool { return other.Name == "" && other.Session == m.Session })
	sameTurn := m.Turn == "" || m.Turn == newest.Turn
	if err != nil || newest.ID != 0 && sameTurn {
		return newest.ID, err
	}
	m.Time = time.Now()
	return a.addMark(m)
}

// LastMark returns the newest mark, or the zero Mark if there is none.
func (a *Archive) LastMark() (Mark, error) { return a.newestMark(func(Mark) bool { return true }) }

// newestMark returns the zero Mark if none fits.
func (a *Archive) newestMark(fits func(Mark) bool) (newest Mark, err error) {
	err = a.view(func(tx indexTx) error {
		if tx.bucket(marksBucket) == nil { // an earlier release made the index
			return nil
		}
		cursor := tx.bucket(marksBucket).Cursor()
		for k, line := cursor.Last(); k != nil; k, line = cursor.Prev() {
			if mark, err := unframeJSON[Mark](line); err != nil || fits(mark) {
				newest = mark
				return err
			}
		}
		return nil
	})
	return newest, err
}

// Marks returns every mark, oldest first.
func (a *Archive) Marks() (marks []Mark, err error) {
	err = a.view(func(tx indexTx) error {
		marks, err = all[Mark](tx, marksBucket)
		return err
	})
	return marks, err
}
