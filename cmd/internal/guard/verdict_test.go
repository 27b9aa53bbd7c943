package guard

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/git/gittest"
	"github.com/keepfs/keepfs/cmd/internal/guard/effect"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

func newProject(t testing.TB) string {
	dir := gittest.Project(t)
	gittest.Shell(t, dir, `
		git stash -q; git stash apply -q
		mkdir ../thesis dist; echo years > ../thesis/draft.tex; echo built > dist/app.js; echo line > debug.log
		ln -s data to-data; ln -s ../thesis to-thesis; echo data/hero.json > list
		git worktree add -q .claude/worktrees/tray; git worktree add -q .claude/worktrees/clean
		echo TOKEN=2 > .claude/worktrees/tray/.env
		mkdir fresh; echo shorter draft > fresh/draft.tex; tar -C fresh -cf fresh.tar draft.tex; tar -czf fresh.tgz fresh; cp -pR ../thesis ../thesis-copy
		git add fresh; git archive -o fresh.zip "$(git write-tree):fresh"; git reset -q; echo 'fresh*' >> .git/info/exclude`)
	return dir
}

// checkIn is Check with the project taken to be in the given zone, which needs no FUSE.
func checkIn(t *testing.T, z zone, dialect effect.Dialect, command, dir string) Verdict {
	t.Helper()
	j := newJudge(t.Context(), dir)
	j.areas = append(j.areas, area{dir, z})
	reading := effect.Of(t.Context(), dialect, command, dir)
	if reading.Err != nil {
		t.Fatalf("%q: %v", command, reading.Err)
	}
	return j.verdict(reading.Effects)
}

// cases returns the commands in a file of testdata, by section.
func cases(t testing.TB, name string) map[string][]string {
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	sections, section := map[string][]string{}, ""
	for _, paragraph := range strings.Split(strings.TrimSpace(string(content)), "\n\n")[1:] {
		section, paragraph, _ = strings.Cut(paragraph, "\n")
		for line := range strings.SplitSeq(paragraph, "\n") {
			sections[section] = append(sections[section], strings.ReplaceAll(line, "⏎", "\n"))
		}
	}
	return sections
}

func TestCommands(t *testing.T) {
	dir := newProject(t)
	for _, language := range []struct {
		file, bypass string
		dialect      effect.Dialect
	}{
		{"bash.txt", "KEEPFS_GUARD_BYPASS=1 ", effect.Bash},
		{"powershell.txt", "$env:KEEPFS_GUARD_BYPASS=1; ", effect.PowerShell},
	} {
		for section, commands := range cases(t, language.file) {
			want, ok := map[string][2]Decision{
				"[lost unless mounted]": {Block, Pass}, "[always blocked]": {Block, Block},
				"[blocked despite the bypass]": {Block, Block}, "[always passed]": {Pass, Pass},
			}[section]
			if !ok {
				t.Fatalf("unknown section %s", section)
			}
			for _, command := range commands {
				if section == "[blocked despite the bypass]" {
					command = language.bypass + command
				}
				for i, z := range []zone{bare, mounted} {
					if got := checkIn(t, z, language.dialect, command, dir); got.Decision != want[i] {
						t.Errorf("%s %q, mounted: %v: %s", section, command, z == mounted, got.Reason)
					}
				}
			}
		}
	}
}

func TestStateOfTheDisk(t *testing.T) {
	const (
		withHooks = "mkdir .claude; echo '" + hookedSettings + "' > .claude/settings.json"
		excludes  = `mkdir -p ~/.config/keepfs; echo 'exclude = ["*.json"]' > ~/.config/keepfs/config.toml`
		rules     = `printf '%s\n' '[[guard.rule]]' 'path = "data/"' 'reason = "the real character"' '[[guard.rule]]' 'command = "npm run db:*"' \
			'action = "ask"' '[[guard.rule]]' 'command = "git push * main"' '[[guard.rule]]' 'path = "*.md"' > .keepfs.toml`
		oldEnv = "git add -f .env; git commit -qm x; git branch old; git rm -q --cached .env; git commit -qm y; echo TOKEN=2 > .env; "
		// The branch other tracks the ignored .env.
		newEnv = "git checkout -qb other; git add -f .env; git commit -qm x; git checkout -q main; echo TOKEN=2 > .env; "
		lib    = `git init -q ../lib; (cd ../lib; echo a > a; echo .env > .gitignore; git add .; git commit -qm a); git commit -qam clean
			git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm lib; git push -q; `
		tray     = "git worktree add -q ../tray; git -C ../tray commit -q --allow-empty -m work; "
		bareRepo = "git clone -q --bare . store; git -C store worktree add -q tree -b next; echo x > store/tree/.env; "
		clean    = "git checkout -q .; git clean -qfdx; "
	)
	for _, test := range []struct {
		setup   string
		zone    zone
		command string
		want    Decision
		says    string
	}{
		{"", bare, "rm -rf data", Block, "2 ignored files (10 B), in data/hero.json, data/snapshots/day 1.txt"},
		{newEnv, bare, "git merge other", Block, ".env"},
		{newEnv, bare, "git cherry-pick other", Block, ".env"},
		{newEnv + "git push -q origin other:main", bare, "git pull", Block, ".env"},
		{newEnv, bare, "git cherry-pick main..other", Block, ".env"},
		{oldEnv, bare, "git merge old", Pass, ""},
		{"echo x > docs/.env", bare, "git sparse-checkout set src", Block, "docs/.env"},
		{"echo x > docs/.env", bare, "git sparse-checkout set docs", Pass, ""},
		{"git add src", bare, "git reset --merge", Block, "src/main.js"},
		{"git commit -qam x", bare, "git filter-repo --force --path docs", Block, "1 unpushed commit"},
		{lib + "echo x >> lib/a", bare, "git submodule update --init --force", Block, "lib/a"},
		{lib + "echo x >> lib/a", bare, "git rm -f lib", Block, "lib/a"},
		{lib + "echo x >> lib/a", bare, "git reset --hard; git submodule update; git rm lib", Pass, ""},
		{lib + "echo x >> lib/a", bare, "git checkout -f --recurse-submodules", Block, "lib/a"},
		{lib + "echo x >> lib/a; git config submodule.recurse true", bare, "git reset --hard", Block, "lib/a"},
		{lib + "echo x > lib/.env", bare, "git rm lib", Block, "lib/.env"},
		{lib + "git -C lib commit -q --allow-empty -m x", bare, "rm -rf .git", Block, "1 unpushed commit"},
		{lib + "git -C lib commit -q --allow-empty -m x; rm -rf lib", bare, "rm -rf .git/modules", Block, "1 unpushed commit"},
		{lib, bare, "rm -rf .git/modules/lib", Pass, ""},
		{tray, bare, "git worktree remove ../tray", Pass, ""},
		{tray, bare, "git worktree remove ../tray && git branch -D tray", Block, "commits"},
		{tray, bare, "git merge tray && git worktree remove ../tray && git branch -D tray", Pass, ""},
		{tray, bare, "rm -rf ../tray && git worktree prune && git branch -D tray", Block, "commits"},
		{tray, bare, "git tag keep tray && git worktree remove ../tray && git branch -D tray", Pass, ""},
		{tray, mounted, "git worktree remove ../tray && git branch -D tray", Pass, ""},
		{tray + "git worktree remove ../tray", bare, "git branch -D tray", Block, "commits"},
		{tray + "git push -q origin tray", bare, "git worktree remove ../tray && git branch -D tray", Pass, ""},
		{tray + "git -C ../tray checkout -q --detach; git branch -qD tray", bare, "git worktree remove ../tray", Block, "commits"},
		{"git checkout -qb try; git commit -qam x; git checkout -q main", bare, "git branch -D try", Pass, ""},
		{bareRepo, bare, "git -C store worktree remove tree", Block, "store/tree/.env"},
		{bareRepo, bare, "rm -rf store/objects", Block, "1 unpushed commit"},
		{bareRepo, bare, "rm -f store/description", Pass, ""},
		{"git commit -qam x; git init -q --separate-git-dir ../store", bare, "rm -rf ../store", Block, "1 unpushed commit"},
		{"echo '[' > .git/config", bare, "git reset --hard", Block, "git status"},
		{"echo '[' > .git/config", bare, "git clean -fd", Block, "git status"},
		{"echo '[' > .git/config", mounted, "git reset --hard", Pass, ""},
		{"", bare, "git checkout -- ../elsewhere", Pass, ""},
		{"mkdir -p ~/.local/share/keepfs", mounted, "KEEPFS_GUARD_BYPASS=1 rm -rf ~/.local", Block, "no bypass"},
		{"", beneath, "rm -rf data", Block, "cd ."},
		{"", hidden, "rm -rf data", Block, "keepfs mount"},
		{"", mounted, "rm -rf data", Pass, "can be brought back"},
		{"", bare, "git stash drop", Pass, ""},
		{"", bare, "git stash; git stash drop", Block, "stash"},
		{"", bare, "rm -rf .git", Pass, ""},
		{"", bare, "git stash push -m x src/main.js && git stash drop", Block, "stash"},
		{"git checkout -q .", bare, "git stash -u && git stash drop", Block, "stash"},
		{"git checkout -q .", bare, "git add -A && git reset --hard", Block, "notes.txt"},
		{oldEnv, bare, "git checkout old", Block, ".env"},
		{oldEnv, bare, "git switch old", Block, ".env"},
		{oldEnv, bare, "git switch -c new", Pass, ""},
		{"mkdir _archive; echo 1 > _archive/FORMAT", bare, "keepfs run -- git clean -fdx", Pass, ""},
		{withHooks, mounted, "git clean -fdx -e .claude/settings.json", Pass, ""},
		{"git add src", bare, "git commit -m x && git reset --hard", Pass, ""},
		{"echo x > data/chat.log", bare, "rm data/chat.log", Block, "chat.log"},
		{"echo logs/ >> .gitignore; mkdir logs; echo x > logs/a.log", bare, "rm -r logs", Pass, ""},
		{"echo yarn.lock >> .gitignore; echo x > yarn.lock", bare, "rm -rf node_modules yarn.lock", Pass, ""},
		{"cp src/main.js src/main.js.bak", bare, "mv src/main.js.bak src/main.js", Pass, ""},
		{"echo x > .env.example", bare, "mv .env.example .env", Block, ".env"},
		{"mkdir .claude; echo {} > .claude/settings.json", bare, "cp -r . ../copy; rsync -a ./ ../mirror/", Pass, ""},
		{"mkdir new; echo {} > new/settings.json", mounted, "cp -r new .gemini", Block, "no bypass"},
		{excludes, bare, "keepfs run -- rm -r data", Block, "data/hero.json"},
		{"git commit -qam x", bare, "rm -rf .git", Block, "1 unpushed commit"},
		{"git add src", bare, "git checkout -- .", Pass, ""},
		{"git add src", bare, "git reset --hard", Block, "src/main.js"},
		{clean, bare, "git reset --hard; git clean -fdx; rm -rf *", Pass, ""},
		{clean + "git rm -q --cached src/sheet.js; git commit -qm x", bare, "git reset --hard HEAD~1", Block, "src/sheet.js"},
		{"printf x > 'a\033[2Jb'", bare, "rm a*", Block, `a\x1b[2Jb`},
		{"git clone -q ../remote.git ../other", mounted, "rm -rf ../other", Pass, ""},
		{"git clone -q ../remote.git ../other; echo x >> ../other/docs/guide.md", mounted, "git -C ../other reset --hard", Block, "outside"},
		{"mkdir _archive; echo x > _archive/old; git add .; git commit -qm x", bare, "rm -rf _archive", Pass, ""},
		{clean + "mkdir _archive; echo 1 > _archive/FORMAT", bare, "KEEPFS_GUARD_BYPASS=1 rm -rf *", Block, "_archive"},
		{"mkdir .claude; echo {} > .claude/settings.json", mounted, "git clean -fd", Pass, ""},
		{withHooks, mounted, "git clean -fd", Block, ".claude/settings.json"},
		{withHooks, mounted, "KEEPFS_GUARD_BYPASS=1 rm -rf .claude", Block, "no bypass"},
		{withHooks, mounted, "KEEPFS_GUARD_BYPASS=1 mv .claude /tmp", Block, "no bypass"},
		{withHooks, mounted, "rm -rf ../project", Block, ".claude/settings.json"},
		{"mkdir ~/.claude; echo {} > agent.json; ln -s $PWD/agent.json ~/.claude/settings.json", mounted, "echo > agent.json", Block, "no bypass"},
		{"echo x > .keepfs.toml", mounted, "git stash -u", Block, ".keepfs.toml"},
		{"mkdir data/build; echo x > data/build/x", bare, "rm -rf data/build", Block, "data/build/x"},
		{"", bare, strings.Repeat("true && ls | ", 20_000) + "ls", Pass, ""},
		{excludes, mounted, "rm -rf data", Block, "exclude"},
		{excludes, mounted, "rm -rf data/snapshots", Pass, ""},
		{`mkdir -p ~/.config/keepfs; printf '[guard]\nbypass = "ask"' > ~/.config/keepfs/config.toml`, bare, "KEEPFS_GUARD_BYPASS=1 rm .env", Ask, ".env"},
		{rules, mounted, "rm data/hero.json", Block, "the real character"},
		{rules, mounted, "mv data old", Block, "the real character"},
		{rules, mounted, "echo >> data/new", Block, "the real character"},
		{rules, mounted, "rm -rf docs", Block, "*.md"},
		{rules, mounted, "cat data/hero.json; rm -rf src", Pass, ""},
		{rules, mounted, "KEEPFS_GUARD_BYPASS=1 rm -rf data", Pass, ""},
		{rules, mounted, "cd src && sudo /usr/bin/npm run db:reset --yes", Ask, "npm run db:*"},
		{rules, mounted, "git -C . push origin main", Block, "git push * main"},
		{rules, mounted, "git push origin maintenance; echo npm run db:reset", Pass, ""},
		{"echo '[[guard.rule' > .keepfs.toml", bare, "rm .env", Block, "line 1"},
	} {
		t.Run(text.Shorten(test.command, 60), func(t *testing.T) {
			dir := gittest.Project(t)
			gittest.Shell(t, dir, test.setup)
			got := checkIn(t, test.zone, effect.Bash, test.command, dir)
			if said := got.Reason + strings.Join(got.Warnings, ""); got.Decision != test.want || !strings.Contains(said, test.says) {
				t.Errorf("got %v, %q; want %v, %q", got.Decision, said, test.want, test.says)
			}
		})
	}
}

func TestGitKeepsTheAgentsSettings(t *testing.T) {
	dir := gittest.Project(t)
	t.Setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
	expect := func(command string, want Decision, says string) {
		t.Helper()
		if got := Check(t.Context(), effect.Bash, command, dir); got.Decision != want || !strings.Contains(got.Reason, says) {
			t.Errorf("%s: got %v, %q", command, got.Decision, got.Reason)
		}
	}
	expect("sudo git reset --hard", Block, "safe.directory")
	expect("git -c 'safe.directory=*' checkout -- src", Block, "src/main.js")
	t.Setenv("GIT_CONFIG_COUNT", "1")
	t.Setenv("GIT_CONFIG_KEY_0", "safe.directory")
	t.Setenv("GIT_CONFIG_VALUE_0", "*")
	expect("git reset --hard", Block, "src/main.js")
	expect("git checkout -- docs", Pass, "")
}

func TestExitingAWorktreeLosesItsBranch(t *testing.T) {
	dir := gittest.Project(t)
	tree := filepath.Join(dir, "tree")
	for _, test := range []struct {
		step string
		want Decision
	}{{"git worktree add -q tree", Pass}, {"git -C tree commit -q --allow-empty -m x", Block}, {"git merge -q tree", Pass}} {
		gittest.Shell(t, dir, test.step)
		if got := Read(t.Context(), agent.Call{Action: agent.ExitWorktree, Dir: tree}).Judge(t.Context(), Kept{}); got.Decision != test.want {
			t.Errorf("after %s: %s", test.step, got.Reason)
		}
	}
}

func TestAbsurdCommandsGetAQuickRefusal(t *testing.T) {
	dir := gittest.Project(t)
	for name, test := range map[string]struct {
		dialect effect.Dialect
		command string
	}{
		"long":          {effect.Bash, "echo " + strings.Repeat("x", effect.MaxSource)},
		"subshells":     {effect.Bash, strings.Repeat("( ", 500_000)},
		"substitutions": {effect.Bash, strings.Repeat("$(", 200) + "ls" + strings.Repeat(")", 200)},
		"arithmetic":    {effect.Bash, "echo $((" + strings.Repeat("(", 900_000)},
		"wrappers":      {effect.Bash, strings.Repeat("nice ", 100_000) + "ls"},
		"eval":          {effect.Bash, `x='eval "$x"'; eval "$x"`},
		"doubling":      {effect.Bash, "a=(x);" + strings.Repeat(`a=("${a[@]}" "${a[@]}");`, 40)},
		"find":          {effect.Bash, "find " + strings.Repeat("! ", 100_000)},
		"powershell":    {effect.PowerShell, strings.Repeat("(", 900_000)},
		"long at last":  {effect.Bash, strings.Repeat("true && ", 50_000) + "rm -rf data"},
	} {
		t.Run(name, func(t *testing.T) {
			start := time.Now()
			if got := Check(t.Context(), test.dialect, test.command, dir); got.Decision != Block || time.Since(start) > 2*timeLimit {
				t.Errorf("after %v: %s", time.Since(start), got.Reason)
			}
		})
	}
}

func FuzzCheck(f *testing.F) {
	for dialect, file := range []string{"bash.txt", "powershell.txt"} {
		for _, commands := range cases(f, file) {
			for _, command := range commands {
				f.Add(uint8(dialect), command)
			}
		}
	}
	f.Add(uint8(effect.Cmd), `if not exist x (rd /s/q "data") else del %TEMP%\x >> log`)
	dir := newProject(f)
	f.Fuzz(func(t *testing.T, dialect uint8, command string) {
		got := Check(t.Context(), effect.Dialect(dialect%4), command, dir)
		if got.Reason == "" || strings.ContainsAny(got.Reason, "\x00\x1b\r") {
			t.Errorf("the reason is %q", got.Reason)
		}
		if !proc.Exists(filepath.Join(dir, "data", "hero.json")) {
			t.Fatal("a part of the command was run")
		}
	})
}
