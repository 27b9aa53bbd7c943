package effect

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// gitCall is one git command. Its repo is asked only questions of our own making.
type gitCall struct {
	call
	repo     git.Repo
	inRepo   bool     // in a working tree
	inGitDir bool     // in a bare repository, or another git folder
	recurses bool     // into submodules, when it discards changes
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
	if dir := proc.Physical(c.dir); isRealDir(dir) {
		g.repo, g.inRepo = git.Find(dir)
		if new(git.Folders).IsGitDir(dir) {
			g.repo, g.inRepo, g.inGitDir = git.OfGitDir(dir), false, true
		}
	}
	for _, setting := range g.settings {
		if key, dir, _ := strings.Cut(setting, "="); strings.EqualFold(key, "safe.directory") {
			g.repo = g.repo.Trusting(dir)
		}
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
	case "clean", "reset", "checkout", "switch", "restore", "rm", "worktree", "checkout-index", "read-tree", "submodule",
		"merge", "rebase", "cherry-pick", "revert", "pull", "sparse-checkout", "filter-repo", "branch", "tag", "reflog", "update-ref":
		if listsNames(name, args) {
			return func() string { return g.names(name, args) }
		}
		g.acts++
		if g.inRepo || g.inGitDir && oneOf(name, "worktree", "branch", "tag") {
			g.discard(name, args)
		}
	case "", "log", "show", "fetch", "remote", "config", "blame", "grep", "describe", "rev-list", "cat-file", "merge-base", "bisect":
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
	refspecStarts := func(sign string) bool {
		return slices.ContainsFunc(o.operands, func(refspec string) bool { return len(refspec) > 1 && strings.HasPrefix(refspec, sign) })
	}
	switch {
	case o.has("-n", "--dry-run"):
	case o.has("-f", "--force", "--mirror"), refspecStarts("+"): // these override a lease given beside them
		g.emit(ForcePush, "")
	case o.has("-d", "--delete", "--prune"), refspecStarts(":"):
		g.emit(DeleteRemoteRef, "")
	default:
		g.passedOn = append(g.passedOn, after(o.operands, 1)...)
	}
}

// list asks git about what the command would destroy. If git fails, the command would fail too,
// unless git fails at everything: then the agent's may have a setting or a right that ours lacks.
func (g gitCall) list(args ...string) []string {
	records, err := g.repo.List(g.ctx, args...)
	g.checkFailure(err)
	return records
}

func (g gitCall) checkFailure(err error) {
	if err == nil {
		return
	}
	if _, err := g.repo.CommonDir(g.ctx); err != nil {
		g.emit(Unchecked, g.repo.Root)
	}
}

// emitInGitDir records an effect on the folder that holds the objects and refs.
func (g gitCall) emitInGitDir(kind Kind, name string) {
	dir, err := g.repo.CommonDir(g.ctx)
	if err != nil {
		g.emit(Unchecked, g.repo.Root)
		return
	}
	g.emit(kind, filepath.Join(proc.Physical(dir), name))
}
