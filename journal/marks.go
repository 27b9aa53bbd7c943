package journal

import "time"

// Mark is a moment that people refer to: a prompt, or a named checkpoint.
type Mark struct {
	ID   uint64    `json:"id"`
	Time time.Time `json:"time"`
	Name string    `json:"name,omitzero"` // of a checkpoint
	// The rest is a prompt's.
	Agent   string `json:"agent,omitzero"`
	Session string `json:"session,omitzero"`
	Prompt  string `json:"prompt,omitzero"`
}

// AddMark records m, without its secrets, and returns its number.
func (a *Archive) AddMark(m Mark) (uint64, error) {
	a.marksMu.Lock()
	defer a.marksMu.Unlock()
	marks, err := a.Marks()
	if err != nil {
		return 0, err
	}
	m.ID, m.Prompt = 1, storable(m.Prompt)
	if len(marks) > 0 {
		m.ID = marks[len(marks)-1].ID + 1
	}
	return m.ID, a.note(record{Mark: &m})
}

// Marks returns every mark, oldest first.
func (a *Archive) Marks() (marks []Mark, err error) {
	err = a.view(func(tx indexTx) error {
		marks, err = all[Mark](tx, marksBucket)
		return err
	})
	return marks, err
}
