package effect

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/gitstate"
)

// gitCall is one git command. Its repo is asked only questions of our own making.
type gitCall struct {
	call
	repo     gitstate.Repo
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
		g.repo, g.inRepo = gitstate.Find(dir)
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
	case "add", "commit", "stash":
		g.save(name, parseOptions(args, "-m -F -C --message --file"))
	case "clean", "reset", "checkout", "switch", "restore", "rm", "worktree", "checkout-index", "submodule":
		if g.acts++; g.inRepo {
			g.discard(name, args)
		}
	case "", "status", "log", "show", "branch", "fetch", "pull", "merge", "rebase", "tag", "remote", "config", "blame",
		"grep", "describe", "cherry-pick", "revert", "apply", "reflog", "rev-list", "cat-file", "merge-base", "bisect":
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

// listing returns the file names that ls-files or diff --name-only prints.
func (g gitCall) listing(name string, o options) string {
	if !g.inRepo {
		return unknown
	}
	query, end := []string{"ls-files", "-z"}, "\n"
	for _, given := range o.given {
		switch {
		case given.name == "-z":
			end = "\x00"
		case name == "diff" && given.name == "--name-only" && len(o.operands) == 0:
			var names []string
			for _, change := range g.changes() {
				names = append(names, strings.TrimPrefix(change.Path, g.repo.Root+string(filepath.Separator)))
			}
			return printedLines(names)
		case name == "ls-files" && oneOf(given.name, "-o", "-i", "-c", "--others", "--ignored", "--cached", "--exclude-standard", "--directory"):
			query = append(query, given.name)
		default:
			return unknown
		}
	}
	names, err := g.repo.List(g.ctx, slices.Concat(query, []string{"--"}, o.operands)...)
	if err != nil || name == "diff" {
		return unknown
	}
	return strings.Join(append(names, ""), end)
}

// saved is what git commands earlier in the line will have put into a commit or a stash.
type saved struct {
	addedAll                  bool
	edits, untracked, ignored bool
	stashed                   bool // there is a new stash
	applied                   bool // the working tree holds a stash's changes
}

func (g gitCall) save(name string, o options) {
	if !g.inRepo {
		return
	}
	s := g.saved[g.repo.Root]
	switch action := first(o.operands); {
	case name == "add":
		s.addedAll = s.addedAll || o.has("-A", "--all") && action == "" || action != "" && g.target(action) == g.repo.Root
	case name == "commit":
		s.edits = s.edits || s.addedAll || o.has("-a", "--all")
		s.untracked = s.untracked || s.addedAll
	case action == "apply":
		s = saved{applied: true}
	case action == "pop":
		s = saved{}
	case action == "clear", action == "drop" && !s.applied:
		if s.stashed && len(g.changes()) > 0 || len(g.repo.Stashes(g.ctx)) > 0 {
			dir, _ := g.repo.CommonDir(g.ctx) // git has just answered for this repository
			g.emit(DropStash, Physical(dir))
		}
	case action == "save", oneOf(action, "", "push") && len(o.operands) <= 1 && !o.has("-p", "--patch", "--staged"):
		s.stashed, s.edits = true, true
		s.ignored = s.ignored || o.has("-a", "--all")
		s.untracked = s.untracked || s.ignored || o.has("-u", "--include-untracked")
		if s.untracked {
			g.stashUntracked(s.ignored)
		}
	}
	g.saved[g.repo.Root] = s
}

// stashUntracked loses nothing, but may take away an agent's settings or a path with a rule.
func (g gitCall) stashUntracked(ignoredToo bool) {
	exclusion := "--exclude-standard"
	if ignoredToo {
		exclusion = "--exclude=node_modules/" // slow to list
	}
	names, _ := g.repo.List(g.ctx, "ls-files", "-z", "--others", "--full-name", exclusion, "--", ":/") // git stash would fail too
	for _, name := range names {
		g.touchPath(Move, filepath.Join(g.repo.Root, name))
	}
}
