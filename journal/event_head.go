package journal

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"
)

func (tx indexTx) eventWithoutTally(id uint64) (event Event, found bool, err error) {
	line := tx.bucket(eventsBucket).Get(key(id))
	if line == nil {
		return event, false, nil
	}
	body, err := unframe(line)
	if err == nil {
		event, err = parseEventHead(body)
	}
	if err != nil {
		return event, false, errBadLine
	}
	return event, true, nil
}

// parseEventHead decodes an event as json.Marshal wrote it, though perhaps without its tally. A
// day has thousands, and json.Unmarshal is several times slower, so that gets only the unusual ones.
func parseEventHead(body []byte) (Event, error) {
	head := fields{rest: string(body)}
	e := Event{
		ID: head.number(`{"id":`), Time: head.time(`,"time":`), End: head.time(`,"end":`),
		Command: head.text(`,"command":`), Program: head.text(`,"program":`), Starter: head.text(`,"starter":`),
		Run: head.text(`,"run":`), Prompt: head.number(`,"prompt":`), Checkpoint: head.take(`,"checkpoint":true`),
	}
	if !head.bad && head.take(`,"tally":`) { // it is the last field
		return e, nil
	}
	var whole Event
	err := json.Unmarshal(body, &whole)
	return whole, err
}

// fields reads the members of a JSON object in a known order. One that is left out reads as zero.
type fields struct {
	rest string
	bad  bool
}

func (f *fields) take(prefix string) (found bool) {
	f.rest, found = strings.CutPrefix(f.rest, prefix)
	return found
}

func (f *fields) number(name string) uint64 {
	if !f.take(name) {
		return 0
	}
	digits, _, _ := strings.Cut(f.rest, ",")
	n, err := strconv.ParseUint(digits, 10, 64)
	f.rest, f.bad = f.rest[len(digits):], f.bad || err != nil
	return n
}

func (f *fields) text(name string) string {
	if !f.take(name) {
		return ""
	}
	quoted, _ := strconv.QuotedPrefix(f.rest) // without one, Unquote fails
	text, err := strconv.Unquote(quoted)
	f.rest, f.bad = f.rest[len(quoted):], f.bad || err != nil
	return text
}

func (f *fields) time(name string) time.Time {
	text := f.text(name)
	if text == "" {
		return time.Time{}
	}
	t, err := time.Parse(time.RFC3339Nano, text)
	f.bad = f.bad || err != nil
	return t
}
