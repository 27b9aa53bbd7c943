package project

import (
	"errors"

	"github.com/keepfs/keepfs/cmd/internal/calls"
	"github.com/keepfs/keepfs/journal"
)

// NoteMoment tells the mount at dir of a moment in the session of the agent whose hook this process
// is. It fails with ErrNotMounted if there is no mount.
func NoteMoment(dir string, m calls.Moment) error {
	client, err := Dial(dir)
	if err != nil {
		return err
	}
	_, err = noteMoment.call(client, m)
	return errors.Join(err, client.Close())
}

// CurrentPrompt is as journal.Archive's.
func (c *Client) CurrentPrompt(agent, session string) (uint64, error) {
	return getPrompt.call(c, journal.Mark{Agent: agent, Session: session})
}
