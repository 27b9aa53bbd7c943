package daemon

import (
	"errors"
	"os"
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/session"
	"github.com/keepfs/keepfs/fs"
	"github.com/keepfs/keepfs/journal"
)

// visit is the project.Host for one command.
type visit struct {
	server   *server
	caller   caller
	leased   bool
	recovery *fs.Recovery
}

func (v *visit) Confined() bool         { return v.caller.confined }
func (v *visit) KeepAnew()              { v.server.mount.KeepAnew() }
func (v *visit) Hold(forGood bool) bool { return v.server.leases.hold(forGood) }
func (v *visit) StopPruning()           { v.server.pruner.interrupt() }
func (v *visit) Leave() bool            { return v.server.leases.leave() }

// Settle only warns, since a full disk must not stop a query.
func (v *visit) Settle() { v.server.warn(v.server.mount.Settle()) }

func (v *visit) Info() project.Info {
	return project.Info{PID: os.Getpid(), Since: v.server.since, Temporary: v.server.leases.isTemporary(), Exclude: v.server.settings.Exclude}
}

func (v *visit) BeginRecovery(command string, stage *journal.Stage) (uint64, error) {
	if v.recovery != nil {
		return 0, errors.New("a recovery has already begun")
	}
	// What a command does after the recovery must not join the event that is being recovered.
	v.server.warn(v.server.mount.EndEvents(func(group fs.Group, event uint64) bool {
		return group.ID == v.caller.group || stage.DrawsOn(event)
	}))
	starter := v.server.callers.Command(uint32(v.caller.pid)).Starter
	event, err := v.server.archive.BeginEvent(journal.Event{Time: time.Now(), Command: command, Starter: starter, Run: v.caller.run, Recovery: true})
	if err != nil {
		return 0, err
	}
	v.recovery = &fs.Recovery{Event: event, Stage: stage}
	v.server.callers.setRecovery(v.caller.pid, v.recovery)
	v.server.callers.editAgents((*session.Agent).Renewed) // what calls do from now on is apart from what it takes back
	return event, nil
}

func (v *visit) FinishRecovery(done journal.Recovered) error {
	recovery := v.recovery
	if recovery == nil {
		return nil
	}
	v.recovery = nil
	v.server.callers.setRecovery(v.caller.pid, nil)
	v.server.warn(v.server.mount.EndEvents(func(_ fs.Group, event uint64) bool {
		return slices.Contains(done.Undone, event) || slices.Contains(done.Undeleted, event)
	}))
	return errors.Join(recovery.Stage.Close(), v.server.archive.MarkRecovered(recovery.Event, done))
}

func (v *visit) BeginRun(lease project.Lease) error {
	if v.leased {
		return errors.New("a run has already begun")
	}
	if err := v.server.archive.BeginRun(lease.Run); err != nil {
		return err
	}
	v.leased = true
	v.server.beginRun(v.caller.pid, lease)
	v.server.warn(v.server.keepStandby()) // the mount works without one
	return nil
}

func (v *visit) EndRun() {
	if v.leased {
		v.leased = false
		v.server.endRun(v.caller.pid)
	}
}
