// Package effect works out what a command line would do, without running any part of it.
// It reads folders and asks git, but passes no judgement: that is package guard's.
package effect

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Kind is one way in which a command changes things.
type Kind int

const (
	Run             Kind = iota // starts Command
	Read                        // takes Path as its standard input
	Enter                       // makes Path the shell's folder
	Remove                      // deletes Path and all under it, or discards git's edits to it
	Replace                     // puts another file in the place of the one at Path
	Erase                       // destroys the content of Path, as truncate and shred do
	Overwrite                   // gives Path new content
	Edit                        // changes a part of Path, or all of it after a copy was made
	Append                      // adds to the end of Path, or creates it
	Modify                      // creates Path, or changes its attributes
	Move                        // takes Path elsewhere
	DropStash                   // drops stashes of the repository whose git folder is Path
	DropCommits                 // drops the last name of commits in the repository whose git folder is Path
	Unchecked                   // discards work in the working tree at Path, about which git would not answer
	ForcePush                   // overwrites a remote's history without a lease
	DeleteRemoteRef             // deletes a remote's branch or tag
	RemoteDelete                // deletes files on another machine
	EraseDisk                   // formats or overwrites a disk or a volume
	Unmount                     // detaches the filesystem at Path
	SwitchOff                   // stops keepfs, or destroys what it kept
)

// Effect is one thing that a command line may do.
type Effect struct {
	Kind Kind
	// Path is absolute, and has no symlink above its last name. See also [Known].
	Path string
	// Command is the simple command that has the effect, after expansion.
	Command []string
	// Bypass is whether BypassVariable is set to 1 on that command, or on one that started it.
	Bypass bool
	// RunFrom is the folder of the `keepfs run` that starts that command, if one does.
	RunFrom string
	// Script is the script file or package.json in which that command stands, if the call does not hold it.
	Script string
	// Rewrite, if set, returns what an Edit makes of the file's content, and whether that is known.
	Rewrite Rewrite

	dir    string // in which the command runs
	system *system
}

// Rewrite is an edit that a call spells out.
type Rewrite func(content string) (edited string, known bool)

// Unlinks reports whether the file itself goes, so that a hard link to it would keep its content.
func (k Kind) Unlinks() bool { return k == Remove || k == Replace }

// Writes reports whether the file stays, and is changed.
func (k Kind) Writes() bool {
	return slices.Contains([]Kind{Erase, Overwrite, Edit, Append, Modify}, k)
}

// BypassVariable asks the guard to let one command pass.
const BypassVariable = "KEEPFS_GUARD_BYPASS"

// Dialect is a command language.
type Dialect int

const (
	Bash Dialect = iota
	PowerShell
	Cmd
	Patch // the input of Codex's apply_patch
)

// MaxSource is the length of the longest command line that is analysed.
const MaxSource = 1 << 20

const (
	maxDepth    = 100       // of nested constructs
	maxSteps    = 100_000   // of the analysis, outside script files
	maxEffects  = 1_000_000 // bounds memory
	maxExpanded = 64 << 20  // bytes read from variables and substitutions
)

// Reasons to refuse a command line unread.
var (
	ErrTooLong    = errors.New("it is over 1 MiB long")
	ErrTooDeep    = errors.New("it is nested too deeply")
	ErrTooComplex = errors.New("it touches too many files, or takes too long to work out")
)

// unknown stands for text that only running the command would tell. It is a Unicode noncharacter,
// so it survives the shell's string operations, and a path that holds it names no file.
const unknown = "\uFDD0"

// Known reports whether all of a path or word could be worked out.
func Known(s string) bool { return !strings.Contains(s, unknown) }

// Display returns a command as one line, with "…" for what is not known.
func Display(command []string) string {
	return strings.ReplaceAll(strings.Join(command, " "), unknown, "…")
}

// analysis is what all the commands of one command line share.
type analysis struct {
	*system
	ctx     context.Context
	effects []Effect
	err     error

	depth, steps, expanded int
	// lastStep is the one after which loops get no more passes than their first.
	lastStep int
	// following holds the scripts that are being followed, and spent the time that each file has taken.
	following map[string]bool
	spent     map[string]time.Duration
	// taken counts the lines that were read and the parameters that were shifted.
	taken int
	// acts counts the commands that could change files, whether or not they would.
	acts int

	// What earlier commands will have done by the time a later one runs.
	made     map[string]bool   // folders
	moved    map[string]string // new path to today's path
	gone     map[string]int    // paths that were surely moved away, and at which step
	wrote    map[string]bool   // files
	written  map[string]output // what those and other files will hold
	copied   map[string]bool   // files of which cp has made a copy
	dropped  []string          // branches and tags, by their full names
	passedOn []string          // revisions that were merged, tagged or pushed
	// packed maps each name that the last tar wrote to its standard output to the file of that name.
	packed map[string]string
	saved  map[string]saved // by working tree
}

func newAnalysis(ctx context.Context) *analysis {
	return &analysis{
		system: thisSystem(), ctx: ctx, made: map[string]bool{}, moved: map[string]string{}, gone: map[string]int{},
		lastStep: maxSteps, written: map[string]output{}, wrote: map[string]bool{}, copied: map[string]bool{}, saved: map[string]saved{},
		spent: map[string]time.Duration{},
	}
}

func (a *analysis) stopped() bool {
	if a.err == nil && (a.ctx.Err() != nil || len(a.effects) > maxEffects || a.expanded > maxExpanded) {
		a.err = ErrTooComplex
	}
	return a.err != nil
}

// enter starts a nested construct, to be ended with leave, unless the analysis must stop.
func (a *analysis) enter() bool {
	if a.depth >= maxDepth && a.err == nil {
		a.err = ErrTooDeep
	}
	if a.stopped() {
		return false
	}
	a.depth++
	a.steps++
	return true
}

func (a *analysis) leave() { a.depth-- }

// output is what a command prints. It is worked out only if another command needs it.
type output func() string

func printed(text string) output { return func() string { return text } }

func printedLines(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}

// text takes a nil output for one that is not known.
func (o output) text() string {
	if o != nil {
		if text := o(); len(text) <= maxExpanded/4 {
			return text
		}
	}
	return unknown + "\n"
}

func (o output) lines() []string {
	return strings.FieldsFunc(o.text(), func(r rune) bool { return r == '\n' })
}

// call is one simple command, its words expanded.
type call struct {
	*analysis
	args  []string
	dir   string
	stdin output
	// upstream holds the words that may name the files from which its standard input comes.
	upstream []string
	bypass   bool
	// parent is the shell that starts the command, if one does, and env what is set for it alone.
	parent *scope
	env    []string
}

// with returns the call that c makes to args.
func (c call) with(args []string) call {
	c.args = args
	return c
}

// setenv applies an assignment, NAME=value.
func (c *call) setenv(assignment string) {
	c.env = append(slices.Clip(c.env), assignment)
	if value, ok := strings.CutPrefix(assignment, BypassVariable+"="); ok {
		c.bypass = value == "1"
	}
}

func (c call) emit(kind Kind, path string) {
	if c.stopped() { // git's silence, say, then means nothing
		return
	}
	if kind != Run && kind != Read && kind != Enter {
		c.acts++
	}
	c.effects = append(c.effects, Effect{Kind: kind, Path: path, Command: c.args, Bypass: c.bypass, dir: c.dir, system: c.system})
}

// entering records a change to the folder dir, and returns that.
func (c call) entering(dir string) string {
	c.dir = filepath.Clean(dir)
	c.with([]string{"cd", c.dir}).emit(Enter, c.dir)
	return c.dir
}

func expandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	return path
}
