package daemon

import "github.com/keepfs/keepfs/cmd/internal/proc"

// Options say how to mount.
type Options struct {
	// Temporary makes a mount that ends once no run needs it and nothing keeps it busy.
	Temporary bool
	// Force mounts even while a process beneath holds a lock or a shared mapping.
	Force      bool
	AllowOther bool
	// DryRun only checks.
	DryRun bool
}

// Started says what Start found and did.
type Started struct {
	Already bool // it was mounted
	Healed  bool // it had a dead mount
	// Beneath are the processes that were in the folder before the mount, and are not protected.
	Beneath proc.Users
	Opened
}

// Opened is what a new daemon found in the archive.
type Opened struct {
	// NewArchive is the name of the archive's folder, if it has just been made in the project and will stay there.
	NewArchive string
	Orphans    int
}

// ServeCommand is the hidden command by which Start runs Background.
const ServeCommand = "serve"

// StandbyCommand is the hidden command by which a daemon runs StandBy.
const StandbyCommand = "standby"
