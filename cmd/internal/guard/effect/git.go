package effect

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/git"
)

// gitCall is one git command. Its repo is asked only questions of our own making.
type gitCall struct {
	call
	repo     git.Repo
	inRepo   bool
	settings []string // given with -c
}

func (c call) git(args []string) output {
	global := parseLeadingOptions(args, "-C -c --git-dir --work-tree --namespace --config-env")
	for _, dir := range global.values("-C") {
		c.dir = c.target(dir)
	}
	workTree := global.value("--work-tree")
	for _, assignment := range c.env {
		if dir, ok := strings.CutPrefix(assignment, "GIT_WORK_TREE="); ok && workTree == "" {
			workTree = dir
		}
	}
	if workTree != "" {
		c.dir = c.target(workTree)
	}
	if len(global.given) > 0 {
		c.with(append([]string{"git"}, global.operands...)).emit(Run, "") // for the project's rules
	}
	g := gitCall{call: c, settings: global.values("-c")}
	// A folder that does not exist yet may be a clone by then.
	if dir := Physical(c.dir); isRealDir(dir) {
		g.repo, g.inRepo = git.Find(dir)
	}
	return g.subcommand(first(global.operands), after(global.operands, 1))
}

func (g gitCall) subcommand(name string, args []string) output {
	if oneOf(first(args), "--help", "-h") {
		return nil
	}
	switch name {
	case "push":
		g.push(parseOptions(args, "-o --push-option --repo --receive-pack --exec"))
	case "clone", "init":
		operands := parseOptions(args, "-b -o -c --branch --depth --origin").operands
		if name == "clone" && len(operands) == 1 {
			operands[0] = strings.TrimSuffix(filepath.Base(operands[0]), ".git")
		}
		g.made[g.path(last(operands))] = true
	case "mv":
		g.transfer("mv", parseOptions(slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "-k" }), ""))
	case "rev-parse":
		if g.inRepo && slices.Equal(args, []string{"--show-toplevel"}) {
			return printed(g.repo.Root + "\n")
		}
	case "ls-files", "diff":
		return func() string { return g.listing(name, parseOptions(args, "")) }
	case "status":
		return func() string { return g.status(parseOptions(args, "")) }
	case "apply":
		if o := parseOptions(args, "-p -C"); !o.has("--check", "--stat", "--numstat", "--cached") {
			g.applyDiff(g.input(o.operands))
		}
	case "add", "commit", "stash":
		g.save(name, parseOptions(args, "-m -F -C --message --file"))
	case "clean", "reset", "checkout", "switch", "restore", "rm", "worktree", "checkout-index", "read-tree", "submodule":
		if name == "worktree" && first(args) == "list" {
			return func() string { return g.worktrees(args[1:]) }
		}
		if g.acts++; g.inRepo {
			g.discard(name, args)
		}
	case "", "log", "show", "branch", "fetch", "pull", "merge", "rebase", "tag", "remote", "config", "blame",
		"grep", "describe", "cherry-pick", "revert", "reflog", "rev-list", "cat-file", "merge-base", "bisect":
		// Common, and no alias can take their names: spare them the look-up.
	default:
		return g.alias(name, args)
	}
	return nil
}

func (g gitCall) setting(key string) string {
	for _, setting := range slices.Backward(g.settings) {
		if name, value, _ := strings.Cut(setting, "="); strings.EqualFold(name, key) {
			return value
		}
	}
	if !g.inRepo {
		return ""
	}
	value, _ := g.repo.Query(g.ctx, "config", "--get", key) // fails if it is not set
	return value
}

func (g gitCall) alias(name string, args []string) output {
	definition := g.setting("alias." + name)
	if script, ok := strings.CutPrefix(definition, "!"); ok {
		g.dir = g.repo.Root
		return g.bash(script+` "$@"`, args)
	}
	words := splitQuoted(definition, `"'`)
	if len(words) == 0 || words[0] == name {
		return nil
	}
	return g.with(slices.Concat([]string{"git"}, words, args)).run()
}

func (g gitCall) push(o options) {
	forcedRef := slices.ContainsFunc(o.operands, func(refspec string) bool { return strings.HasPrefix(refspec, "+") })
	// --force and "+" override a lease given beside them.
	if (forcedRef || o.has("-f", "--force", "--mirror")) && !o.has("-n", "--dry-run") {
		g.emit(ForcePush, "")
	}
}
