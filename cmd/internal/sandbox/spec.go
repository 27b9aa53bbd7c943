package sandbox

import (
	"errors"
	"slices"
	"strings"
	"syscall"

	"github.com/keepfs/keepfs/journal"
)

// The hidden commands under which this program must call Supervise and Init, with their one argument.
const (
	SupervisorCommand = "run-supervisor"
	InitCommand       = "run-init"
)

// Spec describes a command to run. Its paths are absolute and without symlinks.
type Spec struct {
	Argv      []string
	Env       []string
	Dir       string
	Sandbox   Kind
	Run       journal.Run
	Mounted   []string // those of Run.Folders that are mounted
	Protected []string // what it may write, and is kept
	Allowed   []string // more that it may write
	Archives  []string // those in a protected folder that no mount hides
}

// Outcome is how a command ended.
type Outcome struct {
	Ran        bool
	Sandbox    Kind           // the one that it ran in
	Status     int            // as a shell reports it
	Signal     syscall.Signal // what killed it, if anything
	Problem    string         // why it did not run, or was lost sight of
	Refusals   []Refusal      // why no sandbox could start
	Background bool           // it left processes behind, and the supervisor stays for them
}

// Refusal is a sandbox that could not start.
type Refusal struct {
	Sandbox Kind
	Reason  string
}

// ErrNoSandbox means that this system has none.
var ErrNoSandbox = errors.New("only Linux has a sandbox")

// SetVariable returns env with the variable name set to value.
func SetVariable(env []string, name, value string) []string {
	others := slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	return append(others, name+"="+value)
}
