// Package guard is the agent hook. It objects to a command only if that would lose something that
// neither keepfs nor git can give back, switch keepfs off, or break a project's own rule.
package guard

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/guard/effect"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

// timeLimit is well under the hook's timeout, at which an agent would run the command unchecked.
const timeLimit = 6 * time.Second

// Decision is the guard's answer. A greater one is stricter.
type Decision int

const (
	Pass Decision = iota
	Ask
	Block
)

// Verdict is a decision and the grounds for it. Its texts are safe to print.
type Verdict struct {
	Decision Decision
	// Reason says what would be lost and what to do instead, or why the command passes.
	Reason string
	// Bypassed is whether the command passes with the bypass set.
	Bypassed bool
	// Warnings name the settings files that could not be used.
	Warnings []string
	// Project is the folder that the command was judged in.
	Project string
	// Outdated lists the projects whose checkpoint must be taken again before the command runs: a file
	// that it would destroy has been written since.
	Outdated []string
}

// objection is one reason not to run a command.
type objection struct {
	decision Decision
	reason   string
	// final is set where the bypass does not apply.
	final bool
}

// Kept is what has been kept for a call since it was read.
type Kept struct {
	// Checkpointed lists the projects of which a checkpoint has just been taken.
	Checkpointed []string
	// Holds, if set, is asked about each other file or git folder that would be lost. It reports
	// whether that is kept and may go. deleted is false if it would be overwritten or replaced.
	Holds func(path string, deleted bool) bool
	// Missed has, by path, why something outside any project could not be kept, which the call would harm.
	Missed map[string]string
}

// Judge gives the verdict on the call.
func (r Reading) Judge(ctx context.Context, kept Kept) Verdict {
	if r.Err != nil {
		return Refuse(r.dir, r.Err)
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit-r.took)
	defer cancel()
	j := newJudge(ctx, r.dir)
	j.alsoKept, j.missed = kept.Holds, kept.Missed
	for _, dir := range kept.Checkpointed {
		j.covers[dir] = sync.OnceValue(func() *project.Cover { return project.LastCheckpoint(dir) })
	}
	return j.verdict(r.Effects)
}

// Check reads and judges a command line that would run in the absolute folder dir.
func Check(ctx context.Context, dialect effect.Dialect, command, dir string, checkpointed ...string) Verdict {
	return ReadCommand(ctx, dialect, command, dir).Judge(ctx, Kept{Checkpointed: checkpointed})
}

// Refuse is the verdict on a call that cannot be checked, for a reason such as [effect.ErrTooLong].
func Refuse(dir string, reason error) Verdict {
	return Verdict{Decision: Block, Project: ProjectOf(proc.Physical(dir)), Reason: fmt.Sprintf(
		"The command cannot be checked: %v. Split it into smaller commands.", reason)}
}

// judge weighs the effects of one command line.
type judge struct {
	ctx context.Context
	*places
	dir      string
	user     config.User
	rules    map[string][]config.Rule // by folder
	vitals   []string                 // see vitalFiles
	ruleDirs []string                 // the shell's folder, the agent's project, and those above them
	warnings []string
	// covers holds, for each project that has just had a checkpoint, a function that loads it.
	covers map[string]func() *project.Cover
	// outdated is Verdict.Outdated.
	outdated []string
	// alsoKept is Kept.Holds.
	alsoKept func(path string, deleted bool) bool
	// missed is Kept.Missed.
	missed map[string]string
	// ownScripts says of each script file whether it is the project's own.
	ownScripts map[string]bool
	// edited holds the agents' settings files as the effects so far leave them.
	edited map[string]string
	// kept is set once the mount or a checkpoint has been found to cover a loss.
	kept bool
}

func newJudge(ctx context.Context, dir string) *judge {
	dir = proc.Physical(dir)
	j := &judge{ctx: ctx, places: findPlaces(dir), dir: dir, rules: map[string][]config.Rule{}, ownScripts: map[string]bool{}, covers: map[string]func() *project.Cover{}}
	j.edited = map[string]string{}
	j.ruleDirs = slices.Concat(ancestors(dir), ancestors(agentProject()))
	var err error
	j.user, err = config.LoadUser()
	if err != nil {
		j.user.Guard.Bypass = "ask" // the broken file may have said so
		j.warnings = append(j.warnings, text.Escape(err.Error()))
	}
	return j
}

func (j *judge) verdict(effects []effect.Effect) Verdict {
	var plain, bypassing []effect.Effect
	j.noteWorktrees(j.dir)
	for _, e := range effects {
		if e.Kind == effect.Remove && j.zone(e.Path) == temporary && proc.Exists(filepath.Join(e.Path, ".git")) {
			j.noteWorktrees(e.Path)
		}
		if e.Bypass {
			bypassing = append(bypassing, e)
		} else {
			plain = append(plain, e)
		}
	}
	objections := j.objections(plain)
	if len(objections) == 0 && j.ctx.Err() != nil {
		return Refuse(j.dir, effect.ErrTooComplex)
	}
	for _, o := range j.objections(bypassing) {
		switch {
		case o.final:
			objections = append(objections, o)
		case j.user.Guard.Bypass == "ask":
			objections = append(objections, objection{Ask, "The command asks to bypass the guard. " + o.reason, false})
		}
	}

	v := Verdict{Project: j.project, Warnings: j.warnings, Outdated: j.outdated, Bypassed: len(objections) == 0 && len(bypassing) > 0}
	var lines []string
	for _, o := range objections {
		v.Decision = max(v.Decision, o.decision)
		lines = append(lines, text.Escape(o.reason))
	}
	switch {
	case v.Bypassed:
		lines = []string{effect.BypassVariable + "=1 is set on the command."}
	case v.Decision == Pass && j.kept:
		lines = []string{"What it deletes is kept, and can be brought back."}
	case v.Decision == Pass:
		lines = []string{"Nothing was found that it would lose for good."}
	case v.Decision == Block && !slices.ContainsFunc(objections, func(o objection) bool { return o.final }):
		lines = append(lines, fmt.Sprintf("If the user agrees to it, put %[1]s=1 directly before that command "+
			"(PowerShell: $env:%[1]s=1; before it). That is logged.", effect.BypassVariable))
	}
	v.Reason = strings.Join(lines, "\n")
	return v
}

// noteWorktrees takes the worktrees of the repository at dir for work, even those in a temp folder.
func (j *judge) noteWorktrees(dir string) {
	repo, _ := git.FindLayout(dir) // a dead mount is told of elsewhere
	for _, tree := range repo.Worktrees {
		if j.zone(tree) == temporary && j.zone(repo.Shared) != temporary {
			j.areas = append(j.areas, area{tree, bare})
		}
	}
}

// objections returns at most one objection of each kind, so that a long command gets a short answer.
func (j *judge) objections(effects []effect.Effect) []objection {
	var found []objection
	for _, check := range []func(effect.Effect) (objection, bool){j.switchesOff, j.denied, j.beyondRecall, j.harmsUnkept, j.askedFor} {
		for _, e := range effects {
			if o, ok := check(e); ok {
				found = append(found, o)
				break
			}
			if j.ctx.Err() != nil {
				break
			}
		}
	}
	if o, ok := j.losesFiles(effects); ok {
		found = append(found, o)
	}
	return found
}

// beyondRecall objects to the effects that no state of this disk makes safe.
func (j *judge) beyondRecall(e effect.Effect) (objection, bool) {
	var reason string
	switch {
	case e.Kind == effect.ForcePush:
		reason = "would overwrite the remote's history, with any commits that others have pushed. " +
			"Use `git push --force-with-lease`, without --force or a + refspec."
	case e.Kind == effect.DeleteRemoteRef:
		reason = "would delete a branch or tag on the remote, with any commits that others have pushed to it. Leave that to the user."
	case e.Kind == effect.RemoteDelete:
		reason = "would delete files on another machine, where nothing keeps them. " +
			"Leave out --delete, or see what would go with --dry-run."
	case e.Kind == effect.DropCommits && !j.keptWhole(e):
		reason = "would drop commits that no other branch, tag, remote or reflog holds. Merge, push or tag them first."
	case e.Kind == effect.Unchecked && !j.keptWhole(e):
		reason = fmt.Sprintf("may discard work in %s, and git would not tell the guard what is there. "+
			"See why `git status` fails; safe.directory is the usual cause.", j.name(e.Path))
	case e.Kind == effect.DropStash && !j.keptWhole(e):
		reason = "would drop stashed changes that no commit holds. Use `git stash pop` or `git stash branch NAME`."
	case e.Kind == effect.Move && within(j.project, e.Path) && j.zone(j.project) != temporary:
		reason = "would move the project itself, away from the programs that work in it and from its protection. " +
			"Leave that to the user."
	case e.Kind == effect.EraseDisk:
		reason = "would erase a disk or a volume, with all that is on it. Leave that to the user."
	case (e.Kind == effect.Erase || e.Kind.Unlinks()) && j.zone(e.Path) == hidden:
		reason = "would delete files beneath a keepfs mount that has died. Run `keepfs mount " + text.Quote(j.project) + "`, then `cd .`."
	default:
		return objection{}, false
	}
	return objection{decision: Block, reason: cite(e) + " " + reason}, true
}

// cite names the command that has an effect.
func cite(e effect.Effect) string {
	command := "`" + redacted(effect.Display(e.Command), 100) + "`"
	if e.Script != "" {
		return command + " in " + filepath.Base(e.Script)
	}
	return command
}

// redacted returns the start of a command line, without its secrets.
func redacted(command string, width int) string {
	const searched = 16 << 10 // a secret that starts within width ends within this
	return text.Shorten(journal.Redact(command[:min(len(command), searched)]), width)
}
