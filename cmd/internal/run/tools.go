package run

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/run/toolstate"
	"github.com/keepfs/keepfs/cmd/internal/sandbox"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// environment returns this process's, with what tools need to work as they do without a run.
func (r *Run) environment() []string {
	env := sandbox.SetVariable(os.Environ(), idVariable, cmp.Or(os.Getenv(idVariable), r.spec.Run.ID))
	set := func(name, value string) { env = sandbox.SetVariable(env, name, value) }
	if typed, _ := filepath.EvalSymlinks(os.Getenv("PWD")); typed != r.Dir { // else keep the symlinks by which the user came
		set("PWD", r.Dir)
	}
	for _, a := range agent.All() {
		for _, variable := range a.NoDaemonEnv {
			name, value, _ := strings.Cut(variable, "=")
			set(name, value)
		}
	}
	if slices.ContainsFunc(r.spec.Mounted, isBelowRepositoryTop) {
		set("GIT_DISCOVERY_ACROSS_FILESYSTEM", "1")
	}
	// pnpm would start a new store, since it cannot link from its own into a mount or a sandbox's project.
	if project := r.spec.Protected[0]; sandbox.Available && mayUsePnpm(project) && !toolstate.PnpmStoreIsNamed() {
		store := toolstate.PnpmStoreOf(project)
		set("pnpm_config_store_dir", store)
		set("npm_config_store_dir", store) // before pnpm 11; npm warns of it, so it is not set everywhere
	}
	return env
}

func mayUsePnpm(project string) bool {
	_, err := exec.LookPath("pnpm")
	return proc.Exists(filepath.Join(project, "pnpm-lock.yaml")) || err == nil && !proc.Exists(filepath.Join(project, "package-lock.json"))
}

func isBelowRepositoryTop(dir string) bool {
	repo, found := git.Find(dir)
	return found && repo.Root != dir && filepath.Base(dir) != ".git"
}

// prepareAgent keeps an agent from the daemon that it shares with other sessions, and gives Claude
// Code the hooks. The caller calls cleanUp once the command has ended.
func (r *Run) prepareAgent() (cleanUp func()) {
	cleanUp = func() {}
	started, ok := agent.Started(r.Argv)
	if !ok {
		return cleanUp
	}
	program := 1
	if _, direct := agent.Started(r.Argv[:1]); !direct {
		program = 2 // after its interpreter
	}
	head, args := r.Argv[:program], r.Argv[program:]
	given := func(flag string) bool { return slices.Contains(args, flag) }
	if i := slices.IndexFunc(started.NoHooksFlags, given); i >= 0 {
		r.warnf("%s runs no hooks under %s, so the guard checks none of its commands, and history is not by prompt. The project is still protected.",
			started.Title, started.NoHooksFlags[i])
	}
	if started.Name == agent.Claude {
		hooked, temporary, err := guardClaude(r.Argv[program-1:], r.Dir)
		if temporary != "" {
			cleanUp = func() { _ = os.Remove(temporary) }
		}
		if err != nil {
			r.warnf("running without the hooks, which could not be added to --settings: %s", text.Escape(err.Error()))
		} else {
			args = hooked[1:]
		}
	}
	r.spec.Argv = slices.Concat(head, slices.DeleteFunc(slices.Clone(started.NoDaemonFlags), given), args)
	return cleanUp
}

// startKeyAgent starts gpg's agent outside the sandbox, if the user has keys. One that started
// inside would outlive the command, hold the mount, and serve later sessions while confined.
func startKeyAgent() {
	if keys, _ := os.ReadDir(toolstate.GnuPGKeys()); len(keys) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	launch := exec.CommandContext(ctx, "gpgconf", "--launch", "gpg-agent")
	launch.Dir = "/"
	_ = launch.Run() // gpg tries again by itself, and says what is wrong
}
