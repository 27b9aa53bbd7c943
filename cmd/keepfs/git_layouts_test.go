//go:build linux

package main

import (
	"maps"
	"strings"
	"testing"
)

func (w *world) needReftable() {
	if w.run("git", "init", "-q", "--ref-format=reftable", "../probe").status != 0 {
		w.Skip("git is older than 2.45, and has no reftables")
	}
}

func TestABranchComesBackWholeInEveryLayout(t *testing.T) {
	const commit = "git commit -q --allow-empty -m first"
	for name, setUp := range map[string]string{
		"SHA-256":  "git init -q -b main --object-format=sha256 tree && cd tree && " + commit,
		"reftable": "git init -q -b main --ref-format=reftable tree && cd tree && " + commit,
		"separate": "git init -q -b main --separate-git-dir=store tree && cd tree && " + commit,
		"bare":     "git init -q -b main ../origin && (cd ../origin && " + commit + ") && git clone -q --bare ../origin store && git -C store worktree add -q ../tree main",
		"submodule": "git init -q -b main ../origin && (cd ../origin && " + commit + ") && git init -q && " +
			"git -c protocol.file.allow=always submodule -q add --name libs/refs ../origin tree",
	} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			if name == "reftable" {
				w.needReftable()
			}
			w.sh(setUp)
			tree := w.in("tree")
			tree.sh("git checkout -qb spike && echo spike > spike.txt && git add . && git commit -qm spike && git checkout -q main")
			w.mount()
			tree.sh("git branch -qD spike")
			tree.sh("git reflog expire --expire=now --all && git gc -q --prune=now")
			w.says(w.keepfs("undo", "1", "--force").stdout, "spike")
			w.says(tree.sh("git fsck && git show spike:spike.txt").stdout, "spike")
		})
	}
}

func TestABranchComesBackAloneFromALargeReftable(t *testing.T) {
	for _, hash := range []string{"sha1", "sha256"} {
		t.Run(hash, func(t *testing.T) {
			w := parallelWorld(t)
			w.needReftable()
			w.sh("git init -q -b main --ref-format=reftable --object-format=" + hash + ` && git commit -q --allow-empty -m first && git branch spike
				seq -f 'create refs/heads/many-%g HEAD' 400 | git update-ref --stdin`)
			w.mount()
			w.sh("git branch -qD spike")
			w.sh("for n in $(seq 12); do git commit -q --allow-empty -m $n; done; git branch zlater")
			later := w.refs()
			w.says(w.keepfs("undo", "1").stdout, "spike is back")
			w.sh("git fsck && git branch -qD spike")
			w.hasRefs(later)
		})
	}
}

// layouts are the ways in which git stores refs: a flag of git init, and a command after each change.
var layouts = map[string]struct{ init, tidy string }{
	"loose":    {"", "true"},
	"packed":   {"", "git pack-refs --all"},
	"reftable": {"--ref-format=reftable", "true"},
}

// gitWorld is a world with a repository in one layout, and one way of keeping.
type gitWorld struct {
	*world
	init, tidy, begin, after string
}

// inEveryLayout runs test on a repository with one commit on main. Keeping has not begun yet.
func inEveryLayout(t *testing.T, test func(w gitWorld)) {
	for name, layout := range layouts {
		for way, recorder := range recorders {
			t.Run(name+"/"+way, func(t *testing.T) {
				w := gitWorld{parallelWorld(t), "git init -q -b main " + layout.init, layout.tidy, recorder.begin, recorder.after}
				if name == "reftable" {
					w.needReftable()
				}
				w.sh(w.init + " && echo first > file && git add file && git commit -qm first")
				test(w)
			})
		}
	}
}

// does runs each command as an event of its own.
func (w gitWorld) does(commands ...string) {
	w.Helper()
	for _, command := range commands {
		w.sh(command + " && " + w.tidy + " && " + w.after)
	}
}

// refs returns the commit of each ref, and of each stash by its message.
func (w *world) refs() map[string]string {
	w.Helper()
	refs := map[string]string{}
	listing := w.sh(`git for-each-ref --format='%(objectname) %(refname)' refs/heads refs/tags; git stash list --format='%H stash %gs'`)
	for line := range strings.Lines(listing.stdout) {
		commit, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		refs[name] = commit
	}
	return refs
}

func (w *world) hasRefs(want map[string]string) {
	w.Helper()
	if differences := snapshot(want).differences(w.refs()); differences != "" {
		w.Fatalf("the refs are not as they should be:\n%s", differences)
	}
}

const spike = "git checkout -qb spike && git commit -q --allow-empty -m spike && git tag -am tag v1 && git checkout -q main"

func TestRefsComeBackAloneInEveryLayout(t *testing.T) {
	t.Parallel()
	for name, recovery := range map[string]string{"lost": "keepfs restore --lost", "undo": "keepfs undo 1"} {
		t.Run(name, func(t *testing.T) {
			inEveryLayout(t, func(w gitWorld) {
				w.sh(spike + " && for n in 1 2; do echo $n > file; git stash -qm $n; done && " + w.tidy)
				want := w.refs()
				w.sh(w.begin)
				w.does("git branch -qD spike && git tag -d v1 && git stash drop -q 'stash@{1}'",
					"echo later > file && git commit -qam later && git branch later && echo 3 > file && git stash -qm 3",
					"git reflog expire --expire=now HEAD && git gc -q --prune=now")
				later := w.refs()
				maps.Copy(want, later)
				w.says(w.keepfs("lost").stdout, "spike", "v1")
				recovered := w.sh(recovery).stdout
				w.hasRefs(want)
				w.sh("git fsck && git diff --quiet HEAD && git diff --quiet --cached")
				w.says(w.keepfs("lost").stdout, "No open losses")
				w.follow(recovered, "To take this back: ")
				w.hasRefs(later)
				w.says(w.keepfs("lost").stdout, "spike", "v1")
				w.sh("git fsck && keepfs verify")
			})
		})
	}
}

func TestUnchangedRefsComeBackExactlyInEveryLayout(t *testing.T) {
	t.Parallel()
	inEveryLayout(t, func(w gitWorld) {
		w.sh(spike + " && " + w.tidy)
		before := w.snapshot()
		w.sh(w.begin)
		w.does("git branch -qD spike && git tag -d v1")
		w.keepfs("restore", "--lost")
		after := w.snapshot()
		before[".git/config"] = after[".git/config"] // git has written it again
		w.is(before)
	})
}

func TestACommitBesideADeletionStaysInEveryLayout(t *testing.T) {
	t.Parallel()
	inEveryLayout(t, func(w gitWorld) {
		w.sh(spike + " && git tag -d v1 && " + w.tidy)
		want := w.refs()
		w.sh(w.begin)
		w.does("git gc -q && git branch -qD spike && git commit -q --allow-empty -m good")
		maps.Copy(want, w.refs())
		w.follow(w.keepfs("lost").stdout, "to get back: ")
		w.hasRefs(want)
	})
}

func TestHistoryThatWasStartedAfreshComesBackInEveryLayout(t *testing.T) {
	t.Parallel()
	for name, laterWork := range map[string]bool{"at once": false, "with later work": true} {
		t.Run(name, func(t *testing.T) {
			inEveryLayout(t, func(w gitWorld) {
				w.sh(spike + " && git gc -q")
				want := w.refs()
				w.sh(w.begin)
				w.does("rm -rf .git && " + w.init + " && git add -A && git commit -qm clean")
				if !laterWork {
					w.follow(w.keepfs("lost").stdout, "to get back: ")
				} else {
					w.does("git commit -q --allow-empty -m later")
					left := w.expect(3, "keepfs", "restore", "--lost").stderr
					w.says(w.sh("git fsck && git log main spike").stdout, "later", "spike")
					w.says(w.keepfs("lost").stdout, "(main)")
					w.follow(left, "to replace it: ")
				}
				w.hasRefs(want)
				w.sh("git fsck && git diff --quiet --cached")
				w.says(w.keepfs("lost").stdout, "No open losses")
			})
		})
	}
}

func TestHistoryThatWasStartedAfreshStepByStepComesBackInEveryLayout(t *testing.T) {
	t.Parallel()
	inEveryLayout(t, func(w gitWorld) {
		w.sh(spike + " && git gc -q")
		want := w.refs()
		w.sh(w.begin)
		w.sh("rm -rf .git && " + w.after)
		advice := w.keepfs("lost").stdout
		w.does(w.init, "git add -A && git commit -qm clean")
		w.follow(advice, "to get back: ")
		w.hasRefs(want)
		w.sh("git fsck && git diff --quiet --cached")
		w.says(w.keepfs("lost").stdout, "No open losses")
	})
}

func TestADeletedRepositoryComesBackWholeAsAdvised(t *testing.T) {
	mountedAndNot(t, "git tag v1; git gc -q", func(w *world) {
		want := w.sh("find .git | sort").stdout
		w.steps("rm -rf .git")
		w.follow(w.keepfs("lost").stdout, "to get back: ")
		if got := w.sh("git fsck && find .git | sort").stdout; got != want {
			w.Errorf("the repository has\n%s\nnot\n%s", got, want)
		}
	})
}

func TestAWorktreeTellsOfItsRepositorysLostBranch(t *testing.T) {
	mountedAndNot(t, spike+" && git tag -d v1 && git worktree add -q ../other", func(w *world) {
		other := w.in("../other")
		other.keepfs("checkpoint")
		w.steps("git -C ../other branch -qD spike")
		w.says(other.keepfs("lost").stdout, "this worktree shares has open losses")
		other.sh("keepfs restore --lost && git rev-parse --verify spike && ! keepfs lost | grep 'has open losses'")
	})
}

func TestAFirstCommitOfNewFilesIsLaterWork(t *testing.T) {
	mountedAndNot(t, "true", func(w *world) {
		w.steps("rm -rf .git", "git init -q -b main; echo mine > mine; git add mine; git commit -qm mine")
		later := w.refs()
		if left := w.expect(3, "keepfs", "undelete", "--event", "1").stderr; strings.Contains(left, "index") {
			w.Errorf("an index that belongs to another commit is offered:\n%s", left)
		}
		w.says(w.expect(3, "keepfs", "restore", "--lost").stderr, "main has other commits now")
		w.hasRefs(later)
		w.keepfs("restore", ".git/index")
		w.says(w.sh("git ls-files").stdout, "main.js")
	})
}

func TestABranchWhoseNameWasReusedStaysLostInEveryLayout(t *testing.T) {
	t.Parallel()
	inEveryLayout(t, func(w gitWorld) {
		w.sh(spike + " && git tag -d v1 && " + w.tidy)
		want := w.refs()
		w.sh(w.begin)
		w.does("git branch -qD spike", "git branch spike")
		later := w.refs()
		w.expect(3, "keepfs", "undo", "1")
		left := w.expect(3, "keepfs", "restore", "--lost").stderr
		w.hasRefs(later)
		w.follow(left, "to replace it: ")
		w.hasRefs(want)
	})
}

func TestABranchComesBackAfterItsRepositoryInEveryLayout(t *testing.T) {
	t.Parallel()
	inEveryLayout(t, func(w gitWorld) {
		w.sh(spike + " && git tag -d v1 && " + w.tidy)
		want := w.refs()
		w.sh(w.begin)
		w.does("git branch -qD spike", "git commit -q --allow-empty -m later")
		maps.Copy(want, w.refs())
		w.sh("rm -rf .git")
		w.keepfs("restore", "--lost")
		w.hasRefs(want)
		w.sh("git fsck")
	})
}

func TestABranchComesBackByNameToAProjectAtRest(t *testing.T) {
	w := parallelWorld(t).furnish()
	w.sh(spike + " && git tag -d v1 && git gc -q")
	want := w.refs()
	w.mount()
	w.sh("git branch -qD spike")
	w.sh("git branch later && git gc -q")
	w.unmount()
	later := w.refs()
	maps.Copy(want, later)
	recovered := w.keepfs("restore", "--lost").stdout
	w.hasRefs(want)
	w.follow(recovered, "To take this back: ")
	w.hasRefs(later)
}

func TestAReftableThatGitInitReplacedWithLooseRefsComesBack(t *testing.T) {
	t.Parallel()
	for branch, status := range map[string]int{"main": 0, "other": 3} {
		t.Run(branch, func(t *testing.T) {
			w := parallelWorld(t)
			w.needReftable()
			w.sh("git init -q -b main --ref-format=reftable && git commit -q --allow-empty -m first && keepfs checkpoint")
			want := w.refs()
			w.sh("rm -rf .git && git init -q --ref-format=files -b " + branch + " && git commit -q --allow-empty -m clean")
			later := w.refs()
			maps.Copy(later, want)
			w.expect(status, "keepfs", "restore", "--lost")
			w.hasRefs(later)
			w.sh("git fsck")
		})
	}
}

func TestAnUndoLeavesLaterCommitsTheirIndexInEveryLayout(t *testing.T) {
	t.Parallel()
	inEveryLayout(t, func(w gitWorld) {
		w.sh("echo evening > file && " + w.tidy + " && " + w.begin)
		w.does("git reset -q --hard", "echo later > other && git add other && git commit -qm later", "git branch new", "git checkout -q new")
		later := w.refs()
		w.says(w.expect(3, "keepfs", "undo", "3").stderr, "checked out since")
		w.keepfs("undo", "1")
		w.holds("file", "evening\n")
		w.hasRefs(later)
		w.sh("git fsck && git diff --quiet --cached")
	})
}

func TestANamedFileOfRefsBringsBackThoseThatAreMissing(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"undelete", "restore"} {
		t.Run(command, func(t *testing.T) {
			w := mountedWith(t, "git init -q -b main && git commit -q --allow-empty -m first && "+spike)
			want := w.refs()
			w.sh("git gc -q")
			w.sh("git branch -qD spike && git commit -q --allow-empty -m later")
			maps.Copy(want, w.refs())
			w.keepfs(command, ".git/refs/heads/spike")
			w.hasRefs(want)
		})
	}
}

func TestUndoingOtherPathsLeavesRefsInEveryLayout(t *testing.T) {
	t.Parallel()
	inEveryLayout(t, func(w gitWorld) {
		w.sh(spike + " && git tag -d v1 && echo mine > notes && " + w.tidy)
		want := w.refs()
		w.sh(w.begin)
		w.does("rm notes && git branch -qD spike", "git branch later")
		later := w.refs()
		w.keepfs("undo", "1", "notes")
		w.holds("notes", "mine\n")
		w.hasRefs(later)
		w.keepfs("restore", "--lost")
		maps.Copy(want, later)
		w.hasRefs(want)
	})
}

func TestCommitsThatWereResetAwayAreLostOnceGitCollectsThemInEveryLayout(t *testing.T) {
	t.Parallel()
	const collect = "git reflog expire --expire=now --all && git gc -q --prune=now"
	inEveryLayout(t, func(w gitWorld) {
		w.sh("for n in 97 98 99; do seq $n > file; git commit -qam $n; done; " + w.tidy)
		w.sh(w.begin)
		w.does("git commit -q --allow-empty --amend -m reworded", "git gc -q")
		want := w.refs()
		w.does("git reset -q --hard HEAD~2", "git gc -q")
		w.says(w.keepfs("lost").stdout, "No open losses")
		w.does(collect)
		w.says(w.keepfs("lost").stdout, "commits that no other has (main)")
		w.pruneBy("max_age = '10ms'")
		w.follow(w.keepfs("lost").stdout, "to get back: ")
		w.hasRefs(want)
		w.says(w.sh("git fsck && keepfs lost").stdout, "No open losses")
	})
}
