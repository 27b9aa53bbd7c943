//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// beneathAnyMount returns the project as a shell sees it that stays there while it is mounted.
func (w *world) beneathAnyMount() *world {
	return w.in(fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), w.open(".", os.O_RDONLY).Fd()))
}

// checkpointedWith runs script in a new project, and then takes its first checkpoint.
func checkpointedWith(t *testing.T, script string) *world {
	w := parallelWorld(t)
	w.sh("set -e\n" + script)
	w.keepfs("checkpoint")
	return w
}

// dataArchive returns the folder of the project's archive in the data folder, or "".
func (w *world) dataArchive() string {
	found, _ := filepath.Glob(w.home + "/.local/share/keepfs/archives/" + filepath.Base(w.project) + "-*")
	return strings.Join(found, " ")
}

// changes returns an event's entries as "op path" lines.
func (w *world) changes(event uint64) string {
	var lines []string
	for _, entry := range w.rows("log", fmt.Sprint(event)) {
		lines = append(lines, entry.Op+" "+entry.Path)
	}
	return strings.Join(lines, "\n")
}

func TestIncidentsComeBackFromACheckpoint(t *testing.T) {
	t.Parallel()
	for _, incident := range []struct{ setup, command, recovery string }{
		{"", "rm -rf data", "undelete"},
		{"", "rm -f src/*.js notes.txt .env", "undelete"},
		{"", "cd .. && rm -rf kenku", "undelete"},
		{"", "cd / && rm -rf ~ 2>/dev/null; true", "undelete"},
		{"", "rm -rf .git", "undelete"},
		{"", `find . -mindepth 1 -maxdepth 1 -type d -exec rm -rf {} \;`, "undelete"},
		{"", "git clean -fdx", "undelete"},
		{"git worktree add -q trees/tray && mkdir trees/tray/data && echo hero > trees/tray/data/save", "git worktree remove trees/tray", "undelete"},
		{"", "find . -mindepth 1 -delete", "undelete"},
		{"", "rm -r data/saves data/*.json", "undelete"},
		{"ln -s data way", "rm -rf way/; true", "undelete"},
		{"", "mv data ~/elsewhere && rm -r ~/elsewhere", "undelete"},
		{"", "git reset --hard", "undo"},
		{"", "git checkout -- .", "undo"},
		{"", "git stash -u && git stash drop", "undo"},
		{"", "echo oops > data/character.json", "undo"},
		{"", "cp build.sh src/main.js", "undo"},
		{"", "for f in data/character.json data/map.bin notes.txt; do mv $f backup; done", "undo"},
		{"", "sed -i d src/main.js data/character.json", "undo"},
		{"", ": > .env", "undo"},
		{"sqlite3 data/rolls.db 'create table rolls(n); insert into rolls values(20)'", "sqlite3 data/rolls.db 'drop table rolls; vacuum'", "undo"},
		{"", "dd if=/dev/zero of=data/map.bin bs=4k count=9 seek=9 conv=notrunc", "undo"},
		{"", "shred -u data/character.json", "undo"},
		{"", "mv data old && mkdir data && echo new > data/character.json && rm -r old", "undo"},
	} {
		t.Run(incident.command, func(t *testing.T) {
			w := parallelWorld(t).furnish()
			w.sh("chmod 750 .; rm -r node_modules\n" + incident.setup)
			before := w.snapshot()
			w.keepfs("checkpoint")
			w.lacks("_archive")
			w.sh(incident.command)
			if w.exists(".") && before.differences(w.snapshot()) == "" {
				t.Fatal("the incident changed nothing")
			}
			w.in("/").keepfs("-C", w.project, incident.recovery)
			w.is(before)
			w.sh("git fsck --no-dangling && keepfs verify && test $(stat -c %a .) = 750")
			recovery := w.newestEvent()
			w.keepfs("checkpoint")
			if w.newestEvent() != recovery {
				t.Errorf("the recovery was recorded again:\n%s", w.changes(w.newestEvent()))
			}
		})
	}
}

func TestMetadataComesBackFromACheckpoint(t *testing.T) {
	const describe = `find tree -printf '%p %M %n %T@ %l\n' | sort; cat tree/linked tree/secret/*`
	w := parallelWorld(t)
	w.sh(`mkdir -p tree/{empty,sticky,secret}; cd tree
		echo one > linked; ln linked secret/twin; ln -s / everything; mkfifo fifo
		chmod 1777 sticky; chmod 700 secret
		touch $'line\nbreak' $'caf\xe9' ./-rf 'back\slash' '"quoted"' $'a\tb' "$(printf %255s | tr ' ' n)"
		truncate -s 64M sparse; echo end >> sparse
		touch -h -d '1961-02-03 04:05:06.789' everything linked empty secret .`)
	w.must(setNote(w.path("tree/linked")), setNote(w.path("tree/empty")))
	before := w.sh(describe).stdout
	w.sh("keepfs checkpoint && rm -rf tree && undelete")
	if after := w.sh(describe).stdout; after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
	if !hasNote(w.path("tree/linked")) || !hasNote(w.path("tree/empty")) {
		t.Error("an extended attribute is lost")
	}
	w.sh(`test $(du -k tree/sparse | cut -f1) -lt 1000 && test $(tail -c4 tree/sparse) = end`)
}

func TestACheckpointKeepsNoCopyForARenameOrAnAppend(t *testing.T) {
	w := checkpointedWith(t, "mkdir -p src/deep; echo a > src/deep/a; echo b > b; echo 1 > log; echo same > same")
	before := w.snapshot()
	w.sh("mv src lib; mv b lib/c; echo 2 >> log; echo same > new; mv new same; keepfs checkpoint")
	w.says(w.changes(1), "rename lib\n", "rename lib/c", "write log")
	w.sh("test -z \"$(ls " + w.dataArchive() + "/kept)\"")
	w.keepfs("undo", "1")
	w.is(before)
}

func TestRewritesWithTheSameSizeAndMtimeAreSeen(t *testing.T) {
	w := parallelWorld(t)
	w.sh(`for n in $(seq 10 29); do echo $n > notes; touch -d @1 notes; keepfs checkpoint; done
		echo xx > notes; touch -d @1 notes`)
	if versions := w.rows("restore", "--list", "notes"); len(versions) != 20 {
		t.Errorf("%d of 20 versions are kept", len(versions))
	}
}

func TestNamedCheckpoints(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"true", "keepfs mount"} {
		t.Run(way, func(t *testing.T) {
			w, day := parallelWorld(t), today()
			w.in("/").sh("echo 1 > ~/kenku/notes; cd ~/kenku; " + way)
			w.keepfs("checkpoint", "before refactor")
			before := w.snapshot()
			w.sh("echo 2 > notes; echo new > new")
			w.says(w.keepfs("diff", "--at", "before refactor").stdout, "-1\n+2")
			w.says(w.keepfs("restore", "--at", "before refactor", "--exact").stderr, "--at 'before refactor' is "+day.Format("Mon 2006"))
			w.is(before)
			w.says(w.expect(2, "keepfs", "diff", "--at", "before").stderr, "cannot read the time", "before refactor")
			for name, why := range map[string]string{"10m": "as a time", "": "empty", "a\nb": "one line", "../other": "-C ../other"} {
				w.says(w.expect(2, "keepfs", "checkpoint", name).stderr, why)
			}
		})
	}
}

func TestARemovedProjectIsFoundFromAbove(t *testing.T) {
	w := checkpointedWith(t, "echo idea > notes")
	home := w.in("..")
	// ext4 gives the next folder the same inode.
	home.sh("rm -r kenku; mkdir other; echo theirs > other/notes; keepfs -C other checkpoint")
	w.says(home.keepfs("undelete").stderr, w.project)
	w.holds("notes", "idea\n")
	home.sh("rm -r kenku other")
	w.says(home.expect(1, "undelete").stderr, "keepfs -C "+w.project+" undelete", "other undelete")
	home.keepfs("undelete", "other")
	home.holds("other/notes", "theirs\n")
}

func TestAMovedProjectKeepsItsCheckpoints(t *testing.T) {
	w := checkpointedWith(t, "mkdir src; echo idea > notes")
	moved := w.in("../moved")
	w.must(os.Rename(w.project, moved.project))
	w.says(w.in("..").expect(1, "undelete").stderr, moved.project)
	moved.sh("rm notes; cd src; undelete")
	moved.holds("notes", "idea\n")
	w.in("..").sh("mkdir kenku; echo new > kenku/new; keepfs -C kenku checkpoint; rm -r moved; undelete")
	moved.holds("notes", "idea\n")
	if events := w.rows("log", "--all"); len(events) > 0 {
		t.Errorf("a new project in the old place has the events %v", events)
	}
}

func TestMountsAndCheckpointsShareOneArchive(t *testing.T) {
	w := checkpointedWith(t, "echo 1 | tee before during after secret")
	w.sh("rm before")
	w.mount()
	w.sh("rm during secret; echo 2 > after; keepfs prune --path secret")
	w.unmount()
	w.sh("rm after")
	w.keepfs("undelete", "before", "during", "after")
	w.holds("before", "1\n")
	w.holds("during", "1\n")
	w.holds("after", "2\n")
	w.lacks("_archive")
	w.run("keepfs", "undelete", "secret")
	w.lacks("secret")
}

func TestACheckpointHoldsForProgramsBeneathALaterMount(t *testing.T) {
	t.Parallel()
	for _, ending := range []string{"unmount", "kill", "kill and mount"} {
		t.Run(ending, func(t *testing.T) {
			w := checkpointedWith(t, "echo idea | tee deleted overwritten above; touch added; git init -q; git add added")
			before, shell := w.snapshot(), w.beneathAnyMount()
			w.keepfs("checkpoint", "start")
			w.mount()
			if linked := w.sh("find . -type f -links +1").stdout; linked != "" {
				t.Errorf("the mount would have to copy these to keep them:\n%s", linked)
			}
			w.sh("rm above")
			shell.sh("rm deleted; : > overwritten")
			w.says(shell.keepfs("lost").stderr, "This shell is NOT protected")
			w.says(shell.keepfs("checkpoint", "inside").stderr, "This shell is NOT protected")
			w.says(w.expect(1, "keepfs", "prune", "--path", "deleted").stderr, "may have a copy")
			if ending != "unmount" {
				w.killDaemon()
			}
			if ending == "kill and mount" {
				w.mount()
			}
			w.unmount()
			lost := w.keepfs("lost").output()
			w.says(lost, "deleted: deleted", "overwritten: ")
			if strings.Count(lost, "above: deleted") != 1 || strings.Contains(lost, "not protected from") {
				t.Errorf("a loss is told twice, or a gap that there was not:\n%s", lost)
			}
			w.says(w.expect(3, "keepfs", "restore", "--at", "inside").output(), "at a time that is not known")
			w.keepfs("restore", "--at", "start")
			w.is(before)
			w.keepfs("verify")
		})
	}
}

func TestACopyStaysIfTheMountsEntryHasNoBytes(t *testing.T) {
	t.Parallel()
	for _, through := range []string{"echo more >> a", "chmod +x a", "touch a", "mv a b", "ln a b; chmod +x a"} {
		for _, beneath := range []string{"rm -f a b", "echo clobbered | tee a b"} {
			t.Run(through+", "+beneath, func(t *testing.T) {
				w := checkpointedWith(t, "echo the only copy > a")
				shell := w.beneathAnyMount()
				w.mount()
				w.sh(through)
				shell.sh(beneath)
				w.unmount()
				w.says(w.keepfs("grep", "only").stdout, "the only copy")
			})
		}
	}
}

func TestRetentionSparesAYoungCopyUnderAMount(t *testing.T) {
	w := checkpointedWith(t, `echo idea > notes; mkdir -p ~/.config/keepfs; printf '[retention]\nmax_size = "1MiB"\n' > ~/.config/keepfs/config.toml`)
	shell := w.beneathAnyMount()
	w.mount()
	shell.sh("rm notes")
	w.sh("mkdir node_modules; head -c 2M /dev/urandom > node_modules/big; rm node_modules/big")
	w.says(w.keepfs("prune").stdout, "Pruned 1 version")
	w.unmount()
	w.keepfs("undelete", "notes")
	w.holds("notes", "idea\n")
}

func TestCheckpointsUseAnArchiveInTheProject(t *testing.T) {
	w := parallelWorld(t)
	w.configure(`archive = "project"`)
	w.sh("echo 1 | tee a b")
	w.mount()
	w.sh("rm a")
	w.unmount()
	w.sh("keepfs checkpoint && rm b && undelete a b && keepfs verify")
	w.holds("b", "1\n")
	if archive := w.dataArchive(); archive != "" {
		t.Errorf("there is a second archive, %s", archive)
	}
}

func TestAMountCanKeepItsArchiveInTheDataFolder(t *testing.T) {
	w := parallelWorld(t)
	w.configure(`archive = "data"`)
	w.write("notes", "idea\n")
	w.mount()
	w.sh("rm notes")
	w.unmount()
	w.lacks("_archive")
	w.keepfs("undelete")
	w.holds("notes", "idea\n")
}

func TestPruningReachesThePrivateCopy(t *testing.T) {
	w := checkpointedWith(t, "echo hunter2 > .env; echo idea > notes")
	w.says(w.expect(1, "keepfs", "prune", "--path", ".env").stderr, "checkpoint keeps a copy")
	w.sh("keepfs checkpoint named; rm .env; keepfs prune --path .env; ! grep -r hunter2 ~/.local")
	w.keepfs("prune", "--remove-archive")
	if archive := w.dataArchive(); archive != "" {
		t.Errorf("%s is still there", archive)
	}
	w.holds("notes", "idea\n")
}

func TestWhatCheckpointsLeaveOut(t *testing.T) {
	w := parallelWorld(t).furnish()
	w.configure(`exclude = ["*.key"]`)
	w.sh(`echo dist/ >> .gitignore; mkdir dist build; echo marker | tee node_modules/app a.key; echo app > dist/app; echo steps > build/steps`)
	w.says(w.keepfs("checkpoint").stdout, "makes them again: node_modules\n")
	w.sh("! grep -r marker ~/.local; rm -r build node_modules; undelete")
	w.holds("build/steps", "steps\n")
	w.says(w.expect(3, "undelete", "node_modules").stderr, "checkpoints left it out")
	w.sh("git add -f dist/app; keepfs checkpoint; rm -r dist; undelete")
	w.holds("dist/app", "app\n")
}

func TestAnIdlePrivateCopyExpires(t *testing.T) {
	w := checkpointedWith(t, "echo 1 | tee deleted stays; sleep 0.05") // a newer file would be read again, and noted
	w.sh("touch -d '40 days ago' " + w.dataArchive() + "/current/manifest; keepfs log; keepfs prune --all-projects")
	if w.exists(w.dataArchive() + "/current") {
		t.Error("the private copy is still there")
	}
}

func TestOtherProjectsCheckpointsClearAwayARemovedOne(t *testing.T) {
	w := checkpointedWith(t, "echo idea > notes")
	archive, other := w.dataArchive(), w.in("../other")
	w.in("..").sh("rm -r kenku; mkdir other; touch -d '40 days ago' " + archive + "/current/manifest")
	other.sh("echo 1 > notes; keepfs checkpoint; timeout 60 sh -c 'while test -e " + archive + "/current; do sleep 0.1; done'")
	other.says(other.keepfs("-C", w.project, "show", "notes").stdout, "idea")
	w.configure("[retention]\nmax_age = \"1ms\"\nmax_size = \"1KiB\"") // age alone takes no missing file
	other.sh("echo 2 > notes; keepfs checkpoint; timeout 60 sh -c 'while test -e " + archive + "; do sleep 0.1; done'")
}

func TestCheckpointsOnAnotherDiskThanTheProject(t *testing.T) {
	w, data := parallelWorld(t).furnish(), otherDisk(t, "small").home
	w.sh("rm -r node_modules; mkdir -p ~/.local; ln -s " + data + " ~/.local/share")
	before := w.snapshot()
	w.sh("keepfs checkpoint && cd .. && rm -rf kenku && undelete && git -C kenku fsck")
	w.is(before)
	w.sh("git reset --hard && keepfs undo && keepfs verify")
	w.is(before)
}

func TestAProjectThatComesBackKeepsItsArchive(t *testing.T) {
	w := checkpointedWith(t, "echo idea > notes")
	w.in("..").sh("mkdir trash; mv kenku trash; undelete; keepfs -C trash/kenku checkpoint; rm kenku/notes")
	w.keepfs("undelete")
	w.holds("notes", "idea\n")
}

func TestAFolderThatIsNoLongerGeneratedIsProtected(t *testing.T) {
	const repo = "git init -q; echo dist > .gitignore; git add .; git commit -qm first; "
	for name, c := range map[string]struct{ setup, folder, change string }{
		"a linked worktree's index": {repo + "git worktree add -q tree", "tree/dist", "git -C tree add -f dist/work"},
		"a nested .gitignore":       {repo + "mkdir app; echo build > app/.gitignore", "app/build", ": > app/.gitignore"},
		"a marker that is gone":     {"mkdir env; touch env/pyvenv.cfg", "env", "rm env/pyvenv.cfg"},
	} {
		t.Run(name, func(t *testing.T) {
			file := c.folder + "/work"
			w := checkpointedWith(t, c.setup+"; mkdir -p "+c.folder+"; echo mine > "+file)
			w.sh("echo more >> " + file + "; keepfs checkpoint; echo mine > " + file)
			if events := w.rows("log"); len(events) > 0 {
				t.Errorf("it is not taken for generated: %+v", events)
			}
			w.sh(c.change + "; keepfs checkpoint; rm -r " + c.folder)
			if lost := w.keepfs("lost").stdout; strings.Contains(lost, "generated, deleted") {
				t.Errorf("it is still taken for generated:\n%s", lost)
			}
			w.keepfs("undelete", file)
			w.holds(file, "mine\n")
		})
	}
}

func TestATargetInAnIgnoredFolderIsNoBuilds(t *testing.T) {
	w := checkpointedWith(t, "git init -q; echo data/ > .gitignore; mkdir -p data/target; echo labels > data/target/set")
	w.sh("rm -r data/target; undelete")
	w.holds("data/target/set", "labels\n")
}

func TestPruningAllProjectsTakesNoneThatIsAwayForDeleted(t *testing.T) {
	w := checkpointedWith(t, "echo idea > notes")
	w.in("..").sh("mkdir away; mv kenku away; keepfs prune --all-projects; mv away/kenku .")
	w.says(w.keepfs("log", "--all").output(), "Nothing")
}

func TestAProjectThatTakesAnothersPlaceLeavesItsArchiveInView(t *testing.T) {
	w := checkpointedWith(t, "echo idea > notes")
	w.in("..").sh("mkdir draft; echo plan > draft/plan; keepfs -C draft checkpoint; rm -r kenku draft/plan; mv draft kenku")
	w.says(w.keepfs("status", "--all").stdout, "/kenku ", "/kenku-")
	w.sh("undelete plan && test ! -e notes")
}

func TestADatabaseInUseComesBackWhole(t *testing.T) {
	w := parallelWorld(t)
	w.sh(`set -e
	sqlite3 rolls.db 'pragma journal_mode=wal; create table rolls(id primary key, padding);
		insert into rolls select randomblob(16), randomblob(500) from generate_series(1, 20000)'
	{ echo 'pragma synchronous=off; pragma wal_autocheckpoint=100;'; yes 'insert into rolls values(randomblob(16), randomblob(500));'; } |
		timeout 60 sqlite3 rolls.db > /dev/null 2>&1 &
	trap "kill $!" EXIT
	until test -s rolls.db-wal; do sleep 0.01; done
	keepfs checkpoint`)
	w.sh("rm rolls.db*; undelete")
	w.says(w.sh("sqlite3 rolls.db 'pragma integrity_check'").stdout, "ok")
}

// Halfway through taking a swap back, both names have one inode, though they are no links.
func TestSwappedNamesAreNotTakenForHardLinks(t *testing.T) {
	w := checkpointedWith(t, "echo one > a; echo other > b; echo linked > c; ln c d")
	w.sh(`set -e; keepfs checkpoint start; chmod 600 c
	for round in 1 2; do mv a aside; mv b a; mv aside b; keepfs checkpoint; done
	keepfs restore --at start --exact`)
	w.holds("a", "one\n")
	w.holds("b", "other\n")
	w.sh("test $(stat -c %a c) = $(stat -c %a a) -a $(stat -c %a d) = $(stat -c %a a)")
}
