package losses

import (
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// Worth says how much a destroyed version would be missed. It never decides whether one is kept.
type Worth uint8

// The worths, lowest first.
const (
	Noise     Worth = iota // a tool's own business
	Generated              // a tool makes it again
	Spare                  // it is still to be had
	Draft                  // the agent made it in this turn, and then rewrote it or removed it by name
	Edited                 // the only copy, but most of its content lives on
	Lost                   // the only copy
)

func (w Worth) String() string {
	return [...]string{"noise", "generated", "spare", "draft", "edited", "lost"}[w]
}

// Verdict is a worth, with its reason in words that follow a path.
type Verdict struct {
	Worth  Worth
	Reason string
}

// facts are what is known of a destroyed version. Where one is false for want of knowledge, the
// verdict errs upwards.
type facts struct {
	// What it was.
	orphan    bool
	folder    bool
	noise     bool // by its name, or by what the mount saw of the program
	generated bool
	toolState bool // it is a login, settings or a database, in a tool's own folder
	git       class.Part

	// Where it came from.
	fromElsewhere bool // its mtime is older than its creation
	fresh         bool // the command that destroyed it had just made it
	agents        bool // the agent made it in this turn, and nobody else has changed it
	trifle        bool // the guard would have let it go, by its name
	log           bool // it is a mere log

	// What happened to it.
	byRecovery        bool
	deleted           bool   // rather than overwritten
	named             bool   // the command names it, or a folder above it that the agent made
	swept             bool   // the command is git clean
	gone              bool   // nothing took its place
	remade            bool   // the command that deleted it put another file in its place
	cut               string // how it was emptied or became over a third smaller, in words
	rewrittenAgain    bool   // the agent wrote it in this turn, over a version that did not live on in it
	reworked          bool   // see findReworked
	takenBack         bool   // see findTakenBack
	recompiled        bool   // it and the file after it are compiled programs
	output            bool   // see findOutputs
	renewed           bool   // it is toolState, and the file after it is not much smaller
	livesOn           bool
	thrownBack        bool
	repositoryDeleted bool
	tidied            bool // git removed it in the course of its own work
	dropsCommits      bool // it is a ref to commits that no other leads to
	stash             bool // that ref is a stash

	rows         string // which of a database's tables lost theirs, in words
	rowsReplaced bool   // each of those has about as many other rows

	// Where else its bytes are.
	inGit    bool
	twin     string
	movedTo  string // a file outside the project, or a compressed one
	doubt    string // why that file is not to be relied on
	squashed bool   // it is a branch, and another has its changes in one commit
}

// judge is the policy.
func judge(f facts) Verdict {
	own := !f.fromElsewhere
	switch {
	case f.orphan:
		return Verdict{Lost, "found in the archive without its name"}
	case f.generated:
		return Verdict{Generated, "a tool makes it again"}
	case f.dropsCommits && f.stash:
		return Verdict{Lost, "a stash was dropped"}
	case f.dropsCommits:
		return Verdict{Lost, "a branch or tag was deleted or replaced, with commits that no other has"}
	case own && f.fresh && f.deleted && !f.swept:
		return Verdict{Noise, "made and removed by one command"}
	case f.repositoryDeleted && f.git != class.Lock && !f.byRecovery && !f.draft():
		return Verdict{Lost, "the repository was deleted"}
	case own && f.noise:
		return Verdict{Noise, "a tool's own file"}
	case f.byRecovery:
		return Verdict{Spare, "a recovery set it aside, and undoing that brings it back"}
	case f.git != class.None && f.git != class.Other:
		return judgeGits(f)
	case f.recompiled:
		return Verdict{Generated, "a program that was compiled again"}
	case f.inGit:
		return Verdict{Spare, "git has it"}
	case f.twin != "":
		return Verdict{Spare, "the same bytes are in " + f.twin}
	case f.rows != "":
		return Verdict{Lost, f.rows}
	case f.takenBack:
		return Verdict{Draft, "the agent took back a few lines of its own"}
	case f.doubt != "":
		return Verdict{Lost, "moved to " + f.movedTo + ", which " + f.doubt}
	case f.movedTo != "":
		return Verdict{Edited, "it lives on in " + f.movedTo}
	case f.thrownBack:
		return Verdict{Lost, "thrown back to what git has"}
	case f.draft(), f.reworked && !f.isGone():
		return Verdict{Draft, "a draft of the same turn"}
	case f.log && !f.isGone():
		return Verdict{Noise, "a log"}
	case f.folder:
		return Verdict{Spare, "a folder has no content of its own"}
	case f.livesOn:
		return Verdict{Edited, "most of it lives on"}
	case f.renewed:
		return Verdict{Edited, "its tool rewrites it"}
	case f.isGone():
		return Verdict{Lost, "deleted"}
	case f.cut != "":
		return Verdict{Lost, f.cut}
	case f.output:
		return Verdict{Generated, "a new run of the command that wrote it replaced it"}
	case f.rewrittenAgain:
		return Verdict{Draft, "a draft of the same turn"}
	}
	return mostlyReplaced
}

var mostlyReplaced = Verdict{Lost, "mostly replaced"}

// alarms reports whether the model and the user are told of v at once. Other losses wait for whoever asks.
func (v *Version) alarms() bool {
	if v.Open() {
		replaced := v.Verdict == mostlyReplaced || v.facts.rowsReplaced
		return !replaced && !v.facts.trifle && v.facts.doubt == ""
	}
	// A busy database would otherwise raise a notice after every command.
	return v.NotKept() && !v.Has(journal.Throttled)
}

func (f facts) isGone() bool { return f.gone || f.deleted && !f.remade }

func (f facts) draft() bool {
	return !f.fromElsewhere && (f.fresh && !f.deleted || f.agents && (f.named || !f.deleted))
}

// judgeGits judges what git writes for itself, in a repository that still exists.
func judgeGits(f facts) Verdict {
	switch {
	case f.folder || f.tidied || f.repositoryDeleted:
	case f.squashed:
		return Verdict{Spare, "another branch has its changes, squashed"}
	case f.git == class.Ref && f.inGit:
		return Verdict{Spare, "git still has its commits"}
	case f.git == class.Ref:
		return Verdict{Edited, "a ref was moved: see git's reflog"}
	case f.git == class.Object, f.git == class.Head && f.gone:
		return Verdict{Lost, "the repository needs it"}
	}
	return Verdict{Noise, "git's housekeeping"}
}
