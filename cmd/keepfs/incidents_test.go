//go:build linux

package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// parallelWorld is newWorld for a test that can run beside others.
func parallelWorld(t *testing.T) *world {
	t.Parallel()
	return newWorld(t)
}

// mountedWith runs script in a new project, and then mounts it.
func mountedWith(t *testing.T, script string) *world {
	w := parallelWorld(t)
	w.sh("set -e\n" + script)
	w.mount()
	return w
}

func (w *world) holds(name, want string) {
	w.Helper()
	if got := w.read(name); got != want {
		w.Errorf("%s holds %q, not %q", name, got, want)
	}
}

func (w *world) lacks(names ...string) {
	w.Helper()
	for _, name := range names {
		if w.exists(name) {
			w.Errorf("%s exists", name)
		}
	}
}

func TestIncidentsAreRecovered(t *testing.T) {
	t.Parallel()
	for i, incident := range []struct{ command, recovery string }{
		{"git clean -fdx", "undelete"},
		{"rm -rf ./* ./.[!.]*", "undelete"},
		{"rm -rf ~/kenku; true", "undelete"},
		{"find . -name '*.js*' -delete", "keepfs undelete"},
		{"rm -r data", "keepfs restore data"},
		{"rm src/main.js src/dice/roll.js", "undelete '**/*.js'"},
		{"rm -r data", "cd src/dice && undelete ../../data"},
		{"rm -r data", "cd / && keepfs -C ~/kenku undelete --since 1h"},
		{"git reset --hard", "keepfs undo"},
		{"git checkout -- .", "keepfs restore src/main.js"},
		{"git stash -u && git stash drop", "keepfs undo"},
		{"echo oops > notes.txt", "keepfs undo"},
		{": > data/map.bin", "keepfs restore data/map.bin"},
		{"dd if=/dev/zero of=data/map.bin bs=4k count=3 seek=9 conv=notrunc", "keepfs undo"},
		{"sed -i s/o/0/ data/character.json src/dice/roll.js", "keepfs undo"},
		{"mv notes.txt .env", "keepfs undo"},
		{"mv data old && rm -r old/saves && echo new > old/character.json", "keepfs undo"},
		{"mv data ~/elsewhere && rm -r ~/elsewhere", "undelete"},
		{"chmod -R 700 data src", "keepfs undo"},
		{"rm -r src && echo file > src", "keepfs undo"},
	} {
		t.Run(incident.command, func(t *testing.T) {
			w := parallelWorld(t).furnish()
			before := w.snapshot()
			w.mount()
			w.sh(incident.command)
			after := w.snapshot()
			if before.differences(after) == "" {
				t.Fatal("the incident changed nothing")
			}
			if i%2 == 1 {
				w.unmount()
			}
			w.sh(incident.recovery + " --dry-run")
			w.is(after)
			w.sh(incident.recovery)
			w.is(before)
			w.sh("git fsck --no-dangling && keepfs verify")
			w.keepfs("undo", fmt.Sprint(w.newestEvent()))
			got := w.snapshot()
			if !strings.Contains(incident.command, "rm -rf") { // git's objects stay, and so their folder
				w.is(after)
			} else if len(got) > 1 {
				t.Errorf("undoing the recovery left %v", got)
			}
		})
	}
}

func TestMetadataComesBack(t *testing.T) {
	t.Parallel()
	const describe = `find tree -printf '%p %M %n %T@ %l\n' | sort; cat tree/linked tree/secret/*`
	for _, state := range []string{"mounted", "unmounted"} {
		t.Run(state, func(t *testing.T) {
			w := mountedWith(t, `mkdir -p tree/{empty,sticky,secret}; cd tree
				echo one > linked; ln linked secret/twin; ln -s nowhere dangling; mkfifo fifo
				echo x > setuid; chmod 4755 setuid; chmod 1777 sticky; chmod 700 secret
				echo x > unreadable; chmod 0 unreadable
				touch $'line\nbreak' $'caf\xe9' ./-rf 'back\slash' "$(printf %255s | tr ' ' n)"
				truncate -s 64M sparse; echo end >> sparse
				touch -h -d '2001-02-03 04:05:06.789' dangling linked empty secret .`)
			w.must(setNote(w.path("tree/linked")), setNote(w.path("tree/empty")))
			before := w.sh(describe).stdout
			w.sh("rm -rf tree")
			if state == "unmounted" {
				w.unmount()
			}
			w.keepfs("undelete")
			if after := w.sh(describe).stdout; after != before {
				t.Errorf("before:\n%s\nafter:\n%s", before, after)
			}
			if !hasNote(w.path("tree/linked")) || !hasNote(w.path("tree/empty")) {
				t.Error("an extended attribute is lost")
			}
			w.sh(`test $(du -k tree/sparse | cut -f1) -lt 1000 && test $(tail -c4 tree/sparse) = end`)
		})
	}
}

func TestRecoveryAfterTheProjectHasMoved(t *testing.T) {
	w := mountedWith(t, "echo idea > notes")
	w.sh("rm notes")
	w.unmount()
	moved := w.in("../moved")
	w.must(os.Rename(w.project, moved.project))
	moved.keepfs("undelete")
	moved.holds("notes", "idea\n")
}

func TestRecoveryFromADeletedFolder(t *testing.T) {
	w := mountedWith(t, "mkdir -p a/b; echo idea > a/b/notes")
	w.says(w.sh("cd a/b && rm -r ../../a && undelete").output(), "cd .")
	w.holds("a/b/notes", "idea\n")
}

func TestUndeleteFollowsARenamedParent(t *testing.T) {
	w := mountedWith(t, "mkdir old; echo idea > old/notes")
	w.sh("rm old/notes")
	w.sh("mv old new")
	w.keepfs("undelete")
	w.holds("new/notes", "idea\n")
	w.lacks("old")
}

func TestRecoveryNeverWritesThroughASymlink(t *testing.T) {
	w := mountedWith(t, "mkdir data ../outside ../to; echo kept | tee data/file note; echo theirs > ../outside/note; ln -s ../outside ../to/data")
	before, outside := instant(), w.in("../outside").snapshot()
	w.sh("rm -r data note")
	w.sh("ln -s ../outside data; ln -s ../outside/note note")
	w.expect(3, "undelete")
	w.expect(3, "keepfs", "restore", "data/file")
	w.run("keepfs", "restore", "data/file", "--to", "../to")
	w.keepfs("restore", "note")
	w.keepfs("restore", "--at", before)
	w.holds("data/file", "kept\n")
	w.holds("note", "kept\n")
	w.in("../outside").is(outside)
}

func TestRestoreElsewhereLeavesTheProjectAlone(t *testing.T) {
	w := mountedWith(t, "mkdir src; echo old > src/a; echo same > src/b")
	at, then := instant(), w.snapshot()
	w.sh("echo new > src/a")
	now := w.snapshot()
	w.keepfs("restore", "--at", at, "--to", "../then")
	w.keepfs("restore", "--id", fmt.Sprint(w.rows("restore", "--list")[0].ID), "--to", "../one")
	w.in("../then").is(then)
	w.holds("../one/src/a", "old\n")
	w.is(now)
}

func TestRewindKeepsToItsPathsAndSparesNewerFiles(t *testing.T) {
	w := mountedWith(t, "mkdir src; echo old | tee src/a other")
	at := instant()
	w.sh("echo new | tee src/a src/newer other")
	w.keepfs("restore", "--at", at, "src")
	w.holds("src/a", "old\n")
	w.holds("src/newer", "new\n")
	w.keepfs("restore", "--at", at, "src", "--exact")
	w.lacks("src/newer")
	w.holds("other", "new\n")
	w.says(w.keepfs("show", "src/newer").stdout, "new")
}

func TestRewindingAFolderSparesALinkOutsideIt(t *testing.T) {
	w := mountedWith(t, "mkdir dir; echo 1 > dir/a; echo 2 > other; touch -d @1 other; chmod 600 other; ln other outside")
	at, before := instant(), w.in("dir").snapshot()
	w.sh("mv dir/a dir/moved; mv other dir/a")
	w.keepfs("restore", "--exact", "--at", at, "dir")
	w.in("dir").is(before)

	at = instant()
	outside := w.sh("ln dir/a link; chmod 700 link; stat -c %a link").stdout
	w.keepfs("restore", "--exact", "--at", at, "dir")
	w.in("dir").is(before)
	w.says(w.sh("stat -c %a link").stdout, outside)
}

func TestRewindingGitKeepsObjectsAndNamesBranches(t *testing.T) {
	w := parallelWorld(t).furnish()
	w.mount()
	w.sh("touch .git/index.lock")
	at := instant()
	commit := w.sh("rm .git/index.lock; git commit -qam second; git rev-parse HEAD").stdout
	w.says(w.keepfs("restore", "--at", at, "--exact").stdout, "Branch main moved", commit[:7])
	w.lacks(".git/index.lock")
	w.sh("git cat-file -e " + commit)
}

func TestAFileComesBackWithShellToolsAlone(t *testing.T) {
	w := mountedWith(t, "mkdir data; echo hero > 'data/day 1'")
	w.sh("rm -r data")
	w.unmount()
	w.says(w.sh(`cd `+restingArchive+` && cat "kept/$(grep -F 'data/day 1' log | tail -1 | cut -f2)"`).stdout, "hero")
}

func TestTheArchiveSurvivesCleaningWhileNotMounted(t *testing.T) {
	w := parallelWorld(t).furnish()
	w.mount()
	w.sh("rm notes.txt")
	w.unmount()
	w.sh("! git status --short | grep _archive")
	w.sh("git clean -fdx; rm -rf ./* .git; true")
	w.keepfs("undelete")
	w.holds("notes.txt", "idea\n")
	w.keepfs("verify")
}
