package project

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/session"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/fs/checkpoint"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

// Client is a command's way to a project's archive, mounted or not. It is for one goroutine at a
// time. While it is open, the project can be neither mounted nor unmounted.
type Client struct {
	*restore.Project
	Dir string

	// Behind says why the archive may lack the changes since the last checkpoint, if Open could not take one.
	Behind error

	project  record             // if not mounted
	local    *conversation      // if not mounted
	compared time.Time          // when this client last took a checkpoint
	found    *checkpoint.Result // by that, if it has copied all that it could
	chores   chores
	pruned   <-chan struct{} // closed once the prune that Close has started has ended

	conn     io.Closer
	wire     *wire
	progress func(done int)
	leased   bool
}

// ErrNotMounted means that a project has no mount.
var ErrNotMounted = errors.New("not mounted")

// Open opens the project dir, and takes a checkpoint if those protect it, so that the archive
// knows of every change. It fails with journal.ErrNoArchive if dir is no project.
func Open(dir string) (*Client, error) {
	client, err := OpenAsIs(dir)
	if err == nil {
		client.catchUp()
	}
	return client, err
}

// OpenAsIs is Open without the checkpoint.
func OpenAsIs(dir string) (*Client, error) {
	return open(dir, journal.Options{}, session.Moment{}, time.Now().Add(patience))
}

// Inspect is OpenAsIs for Verify: it leaves damage as it finds it.
func Inspect(dir string) (*Client, error) {
	return open(dir, journal.Options{Inspect: true}, session.Moment{}, time.Now().Add(patience))
}

// With runs use on the project dir, which it opens by open and closes again.
func With(open func(dir string) (*Client, error), dir string, use func(*Client) error) error {
	client, err := open(dir)
	if err != nil {
		return err
	}
	return errors.Join(use(client), client.Close())
}

// patience is how long to wait for another keepfs to finish with an archive.
const patience = 30 * time.Second

// open waits until the given time for other commands. m is zero unless a hook is opening the project.
func open(dir string, options journal.Options, m session.Moment, until time.Time) (*Client, error) {
	dir = look().reached(dir)
	for ; ; time.Sleep(10 * time.Millisecond) {
		client, err := dialCurrent(dir)
		if !errors.Is(err, ErrNotMounted) {
			return client, err
		}
		archive, r, err := openWherever(dir, options, m, false)
		if err == nil {
			return bareClient(dir, r, archive), nil
		}
		if !errors.Is(err, journal.ErrBusy) || time.Now().After(until) {
			return nil, explainOpen(dir, err)
		}
	}
}

func bareClient(dir string, r record, archive *journal.Archive) *Client {
	c := &Client{Project: restore.Bare(archive), Dir: dir, project: r, local: &conversation{archive: archive}}
	c.Store, c.SetRef = checkpointedStore{c.Store, c}, git.RefSetter(dir)
	return c
}

// OpenToMount opens the archive of a folder that is about to be mounted, waiting for other commands.
func OpenToMount(dir string) (*journal.Archive, error) {
	if mustRetire(dir) { // the checkpoint retires the archive, and protects the project even if the mount fails
		if _, err := TakeCheckpoint(dir, Checkpoint{Deadline: time.Now().Add(copyingInPassing)}); err != nil {
			return nil, err
		}
	}
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		archive, r, err := openWherever(dir, journal.Options{Create: true}, session.Moment{}, true)
		if err == nil {
			if err := bareClient(dir, r, archive).pauseCheckpoints(); err != nil {
				return nil, errors.Join(err, archive.Close())
			}
			return archive, nil
		}
		if _, mounted := MountOf(dir); mounted || !errors.Is(err, journal.ErrBusy) || time.Since(start) > patience {
			return nil, explainOpen(dir, err)
		}
	}
}

func explainOpen(dir string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, journal.ErrBusy):
		return fmt.Errorf("%w of %s: wait for it to finish. If the project is mounted in a container or another "+
			"mount namespace, run this there", err, text.Quote(dir))
	case journal.NoRoom(err):
		return fmt.Errorf("the disk of %s is full, and the archive needs some room: free a few megabytes first", text.Quote(dir))
	}
	return fmt.Errorf("%s: %w", text.Quote(dir), err)
}

// Close ends the client's run, if any, and lets go of the project.
func (c *Client) Close() error {
	if c.local != nil {
		err := c.local.archive.Close()
		c.pruned = c.chores.start(c.Dir)
		return err
	}
	var err error
	if c.leased { // the daemon hears of a closed file only some time later
		_, err = endRun.call(c, false)
	}
	journal.Location{Dir: c.Root}.Close()
	return errors.Join(err, c.conn.Close())
}

// Mounted reports whether the project is mounted.
func (c *Client) Mounted() bool { return c.local == nil }

// Info describes the daemon. It fails with ErrNotMounted if there is none.
func (c *Client) Info() (Info, error) {
	if !c.Mounted() {
		return Info{}, ErrNotMounted
	}
	return getInfo.call(c, false)
}

// BeginRun makes the events of this process's descendants the run's, and keeps the project
// mounted, until Close. With confined, they cannot weaken its protection. It fails with
// ErrNotMounted if the mount has gone since Start.
func (c *Client) BeginRun(run journal.Run, confined bool) error {
	if !c.Mounted() {
		return ErrNotMounted
	}
	run.Time = cmp.Or(run.Time, time.Now())
	_, err := beginRun.call(c, Lease{run, confined})
	c.leased = err == nil
	if c.leased {
		rememberRun(c.Dir, run)
	}
	return err
}

// Writers returns the processes that are writing files which plan replaces or removes, or deleted ones
// of which it brings back a copy. They would go on writing to files without a name.
func (c *Client) Writers(plan *restore.Plan) proc.Users {
	displaced, placed := map[string]bool{}, []string{}
	for _, step := range plan.Steps {
		if step.Action == restore.Place {
			placed = append(placed, filepath.Join(c.Dir, step.Path))
		}
		if step.Replace || step.Action == restore.Remove {
			displaced[filepath.Join(c.Dir, step.Path)] = true
		}
	}
	if len(displaced)+len(placed) == 0 {
		return nil
	}
	inVain := func(path string) bool {
		name, deleted := strings.CutSuffix(path, " (deleted)")
		return displaced[path] || deleted && proc.WithinAny(name, placed)
	}
	users := proc.Beneath(c.Dir, "", true)
	return slices.DeleteFunc(users, func(user proc.User) bool {
		return user.Name == "keepfs" || !slices.ContainsFunc(user.Writes, inVain)
	})
}

// Paths is as journal.Archive's.
func (c *Client) Paths(prefix string, limit int) ([]string, error) {
	return getPaths.call(c, pathsArgument{prefix, limit})
}

// Verify is as journal.Archive's.
func (c *Client) Verify(repair bool) (journal.VerifyReport, error) { return verify.call(c, repair) }

// Pin is as journal.Archive's.
func (c *Client) Pin(event uint64, pinned bool) error {
	_, err := pin.call(c, pinArgument{event, pinned})
	return err
}

// Dismiss is as journal.Archive's.
func (c *Client) Dismiss(entries []uint64) error {
	for page := range slices.Chunk(entries, 50_000) {
		if _, err := dismiss.call(c, page); err != nil {
			return err
		}
	}
	return nil
}

// Marks is as journal.Archive's.
func (c *Client) Marks() ([]journal.Mark, error) { return getMarks.call(c, false) }
