package daemon

import (
	"encoding/gob"
	"os/exec"
	"sync"

	"github.com/keepfs/keepfs/cmd/internal/project"
)

// StandbyCommand is the hidden command by which a daemon runs StandBy.
const StandbyCommand = "standby"

// standby is the process that takes a mount over if its daemon dies. A mount has one while it serves
// a run, since a sandboxed command cannot move to a new mount.
type standby struct {
	mu      sync.Mutex
	runs    map[int]project.Lease // by their supervisors
	process *exec.Cmd             // nil if there is none
	orders  *gob.Encoder
	gone    chan struct{} // closed once the process has ended
	release func()
}

// standbyOrders are all that a successor must know. Each replaces the one before.
type standbyOrders struct {
	Options Options
	Device  string
	Outside string // the archive's folder, if it is not in the project
	Runs    map[int]project.Lease
}
