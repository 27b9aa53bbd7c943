package guard

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/guard/effect"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// Reading is a tool call, read once. It says what to keep before the call, and then gives the verdict.
type Reading struct {
	effect.Reading
	dir string
	// took counts towards the time limit, and the time between reading and judging does not.
	took time.Duration
}

// Read reads a call, whose Dir is physical. terminal lists the folders that the agent's lasting
// terminal may be in. A command for that is also read in Dir, since the terminal may be a new one.
func Read(ctx context.Context, call agent.Call, terminal ...string) Reading {
	return timed(ctx, call.Dir, func(ctx context.Context) effect.Reading {
		switch {
		case call.TooLong:
			return effect.Reading{Err: effect.ErrTooLong}
		case call.Action == agent.Writes:
			return effect.OfTool(ctx, effect.Edit, call.Tool, call.Files, call.Dir, call.Rewrite)
		case call.Action == agent.Deletes:
			return effect.OfTool(ctx, effect.Remove, call.Tool, call.Files, call.Dir, nil)
		case call.Action == agent.ExitWorktree:
			return effect.Of(ctx, effect.Bash, exitWorktree(ctx, call.Dir), call.Dir)
		}
		dialects := dialectsOf(call, runtime.GOOS)
		all := effect.Reading{OnlyReads: len(dialects) > 0 || call.Action == agent.Reads}
		readIn := func(dir string) {
			for _, dialect := range dialects {
				all = all.Or(effect.Of(ctx, dialect, call.Command, dir))
			}
		}
		if !call.Lasting || len(terminal) == 0 {
			terminal = []string{call.Dir}
		} else if !slices.Contains(terminal, call.Dir) {
			readIn(call.Dir)
			all.Ends = nil
		}
		for _, dir := range terminal {
			readIn(dir)
		}
		return all
	})
}

// ReadCommand reads a command line that would run in the absolute folder dir.
func ReadCommand(ctx context.Context, dialect effect.Dialect, command, dir string) Reading {
	return timed(ctx, dir, func(ctx context.Context) effect.Reading { return effect.Of(ctx, dialect, command, dir) })
}

func timed(ctx context.Context, dir string, read func(context.Context) effect.Reading) Reading {
	start := time.Now()
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	reading := read(ctx)
	return Reading{reading, dir, time.Since(start)}
}

// dialectsOf returns the languages that a call's command may be in.
func dialectsOf(call agent.Call, system string) []effect.Dialect {
	switch {
	case call.Action == agent.Patches:
		return []effect.Dialect{effect.Patch}
	case call.Action == agent.PowerShell:
		return []effect.Dialect{effect.PowerShell}
	case call.Action != agent.Shell:
		return nil
	case system != "windows", call.Agent == agent.Claude:
		return []effect.Dialect{effect.Bash}
	case call.Agent == agent.Codex, call.Agent == agent.Gemini:
		return []effect.Dialect{effect.PowerShell}
	}
	// OpenCode and the editors run the user's choice of PowerShell and Git Bash, and do not say which.
	return []effect.Dialect{effect.PowerShell, effect.Bash}
}

// exitWorktree returns the commands that match Claude Code's removal of the worktree that holds dir.
func exitWorktree(ctx context.Context, dir string) string {
	repo, ok := git.Find(dir)
	if !ok {
		return ""
	}
	branch, _ := repo.Query(ctx, "branch", "--show-current") // without one, there is none to delete
	return "git worktree remove --force " + text.Quote(filepath.ToSlash(repo.Root)) + "; git branch -D " + text.Quote(branch)
}
