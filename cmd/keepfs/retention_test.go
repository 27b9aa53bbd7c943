//go:build linux

package main

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// steps runs each script as an event of its own, with or without a mount.
func (w *world) steps(scripts ...string) {
	w.Helper()
	for _, script := range scripts {
		w.keepfs("checkpoint")
		w.sh(script)
	}
	w.keepfs("checkpoint")
}

// mountedAndNot runs test on a repository that setup has prepared, on a mount and with checkpoints.
func mountedAndNot(t *testing.T, setup string, test func(*world)) {
	t.Parallel()
	for _, way := range []string{"mount", "checkpoints"} {
		t.Run(way, func(t *testing.T) {
			w := parallelWorld(t)
			w.sh("set -e; git init -q -b main; seq 999 > main.js; git add -A; git commit -qm first; " + setup)
			if way == "mount" {
				w.mount()
			}
			test(w)
		})
	}
}

// pruneBy applies settings twice, since the second prune judges by what the first has left.
func (w *world) pruneBy(settings string) string {
	w.Helper()
	w.configure("[retention]\n" + settings)
	defer w.configure("")
	return w.keepfs("prune").stdout + w.keepfs("prune").stdout
}

func TestWorkLostToAResetOutlivesLaterEditsAndACap(t *testing.T) {
	mountedAndNot(t, "echo evening >> main.js", func(w *world) {
		w.steps("git reset -q --hard", "sed -i s/^1$/one/ main.js", "sed -i s/^2$/two/ main.js")
		w.says(w.pruneBy("max_size = '1KiB'"), "oldest edits", "over the cap")
		w.says(w.keepfs("grep", "evening").stdout, "main.js")
		w.says(w.keepfs("lost").stdout, "thrown back")
	})
}

func TestWhatIsStillMissingOutlivesItsAge(t *testing.T) {
	setup := `mkdir -m 700 keys; echo key > keys/a
		git checkout -qb spike; echo spike > spike; git add spike; git commit -qm spike; git checkout -q main`
	mountedAndNot(t, setup, func(w *world) {
		w.steps("sed -i s/^1$/one/ main.js", "sed -i s/^2$/two/ main.js", "rm -r keys", "git branch -qD spike",
			"git reflog expire --expire=now --all; git gc -q --prune=now")
		time.Sleep(50 * time.Millisecond)
		w.pruneBy("max_age = '10ms'")
		w.expect(1, "keepfs", "show", "main.js")
		w.run("keepfs", "restore", "--lost")
		w.holds("keys/a", "key\n")
		w.says(w.sh("stat -c %a keys; git show spike:spike; git fsck").stdout, "700", "spike")
	})
}

func TestAPackedBranchOutlivesItsAgeAndLaterRefs(t *testing.T) {
	setup := "git checkout -qb spike; echo spike > spike; git add spike; git commit -qm spike; git checkout -q main; git gc -q"
	mountedAndNot(t, setup, func(w *world) {
		collect := "git reflog expire --expire=now --all; git gc -q --prune=now"
		w.steps("git branch -qD spike", "git commit -q --allow-empty -m later; git branch later", collect, "git tag v1", collect)
		time.Sleep(50 * time.Millisecond)
		w.pruneBy("max_age = '10ms'")
		w.keepfs("restore", "--lost")
		w.says(w.sh("git show spike:spike; git log --format=%s -1 later; git fsck").stdout, "spike", "later")
	})
}

func TestStatusCountsClonesAsWhatTheyTake(t *testing.T) {
	t.Parallel()
	w := otherDisk(t, "xfs")
	w.sh("head -c 8M /dev/urandom > table")
	for block := range 4 {
		w.steps(fmt.Sprintf("head -c 4K /dev/urandom | dd of=table bs=4K seek=%d conv=notrunc; sync table", 500*block))
	}
	if bytes := w.rows("status")[0].Bytes; bytes == 0 || bytes > 2<<20 {
		t.Errorf("four versions that differ by a block take %d bytes", bytes)
	}
}

func TestTheUserIsToldWhenALossGoesForSpace(t *testing.T) {
	mountedAndNot(t, "seq 9999 > notes", func(w *world) {
		w.steps("rm notes")
		time.Sleep(50 * time.Millisecond)
		w.says(w.pruneBy("max_age = '10ms'\nmax_size = '1KiB'"), "LOST", "notes")
		w.says(w.keepfs("status").stdout, "pruned for good", "notes")
		w.says(w.keepfs("lost").stdout, "pruned for good", "notes")
	})
}

func TestTheStateBeforeADroppedTableGoesAfterLaterEdits(t *testing.T) {
	setup := `sqlite3 dev.db "create table small(n); insert into small values('precious'); create table big(n);
		with recursive n(i) as (select 1 union all select i + 1 from n where i < 2000) insert into big select hex(randomblob(20)) from n"`
	mountedAndNot(t, setup, func(w *world) {
		update := func(row string) string {
			return `sqlite3 dev.db "update big set n = lower(n) where rowid = ` + row + `"`
		}
		w.steps(`sqlite3 dev.db "pragma secure_delete = on; drop table small"`, update("1"), update("2"), update("3"))
		w.says(w.pruneBy("max_size = '300KiB'"), "oldest edits")
		w.says(w.sh(`for id in $(keepfs restore --list dev.db --json | sed -E 's/.*"id":([0-9]+).*/\1/'); do keepfs show --id $id; done; true`).stdout, "precious")
	})
}

func TestRetentionRunsByItselfAfterACheckpoint(t *testing.T) {
	w := checkpointedWith(t, "seq 9999 > table; echo idea > notes")
	w.configure("[retention]\nmax_size = '200KiB'")
	w.steps("rm notes")
	for row := range strings.SplitSeq("1 2 3 4 5 6", " ") {
		w.steps("sed -i " + row + "s/$/x/ table")
	}
	w.await("retention", func() bool { return w.rows("status")[0].Bytes <= 200<<10 })
	w.sh("undelete notes")
}

func TestABuildLoopStaysUnderTheCapAndSparesEdits(t *testing.T) {
	eachWay(t, func(w *world, _ bool) {
		w.sh("seq 99 > draft")
		agent := w.puppet("one")
		agent.prompt("Build")
		agent.bash("sed -i s/^1$/one/ draft")
		for range 6 {
			agent.bash("head -c 100K /dev/urandom > app")
		}
		w.says(w.pruneBy("max_size = '300KiB'"), "generated")
		w.says(w.keepfs("show", "draft").stdout, "1\n2\n")
		if status := w.rows("status")[0]; status.Bytes > 300<<10 {
			w.Errorf("the archive has %d bytes", status.Bytes)
		}
	})
}

func TestAllProjectsShareOneBudget(t *testing.T) {
	w := parallelWorld(t)
	older, newer := w.in("../older"), w.in("../newer")
	for _, project := range []*world{older, newer} {
		project.write("notes", "idea\n")
		project.steps("seq 20000 > table", "rm notes", "sed -i 1s/$/x/ table", "sed -i 2s/$/x/ table", "sed -i 3s/$/x/ table")
	}
	w.configure("[retention]\nmax_total = '800KiB'") // for 7 of their 9 tables, with the copies
	newer.steps("sed -i 4s/$/x/ table")
	w.await("the prune of all", func() bool { return older.rows("status")[0].Bytes < 150_000 })
	if versions := newer.rows("restore", "--list", "table"); len(versions) != 4 {
		t.Errorf("the newer project has %d versions left", len(versions))
	}
	older.sh("undelete notes")
}

func TestOldVersionsMakeRoomForTheNewest(t *testing.T) {
	w := otherDisk(t, "small")
	w.sh("head -c 12M /dev/urandom > table")
	for range 9 {
		w.steps("head -c 6M /dev/urandom | dd of=table bs=1M seek=4 conv=notrunc iflag=fullblock")
	}
	before := w.snapshot()
	w.sh("rm table; undelete table")
	w.is(before)
}

func TestHooksSayWhenLossesLeaveNoRoom(t *testing.T) {
	for _, way := range []string{"checkpoints", "mount"} {
		t.Run(way, func(t *testing.T) {
			w := otherDisk(t, "small")
			w.sh("git init -q")
			if way == "mount" {
				w.mount()
			}
			var told string
			for n := range 5 {
				w.sh(fmt.Sprintf("rm -f *.pt; head -c 11M /dev/urandom > %d.pt", n))
				told += w.sh(`keepfs hook --agent claude <<< '{"hook_event_name": "PostToolUse", "session_id": "one", "cwd": "'$PWD'",
					"tool_name": "Bash", "tool_input": {"command": "train ` + fmt.Sprint(n) + `"}}'`).stdout
			}
			w.says(told, map[string]string{"checkpoints": "no room to keep", "mount": "of space left"}[way])
			w.sh("keepfs show 0.pt > /dev/null")
		})
	}
}

func TestACheckpointNamesWhatIsTooDeep(t *testing.T) {
	w := parallelWorld(t)
	w.sh(`mkdir -p $(printf 'd/%.0s' {1..300}); echo idea > $(printf 'd/%.0s' {1..256})notes`)
	w.says(w.expect(3, "keepfs", "checkpoint").output(), "over 256 folders deep")
	w.sh("rm -r d; undelete; test -f $(printf 'd/%.0s' {1..256})notes")
}

func TestAnOldLossComesBackToItsRenamedFolder(t *testing.T) {
	mountedAndNot(t, "mkdir data; echo key > data/key; echo other > data/other", func(w *world) {
		w.steps("rm data/key", "mv data stuff", "mkdir deep; mv stuff deep")
		time.Sleep(50 * time.Millisecond)
		w.pruneBy("max_age = '10ms'")
		w.run("keepfs", "restore", "--lost")
		w.holds("deep/stuff/key", "key\n")
	})
}

func TestADatabaseIsRankedByItsRowsAndNotItsPages(t *testing.T) {
	const filled = `sqlite3 dev.db "create table customers(n, body); ` + addCustomers + `; create table padding(b); insert into padding values(zeroblob(400000))"`
	mountedAndNot(t, filled, func(w *world) {
		w.steps(`sqlite3 dev.db "update padding set b = 0; vacuum"`, `sqlite3 dev.db "delete from customers where n % 2 = 0"`,
			`sqlite3 dev.db "insert into padding values(1)"`, `sqlite3 dev.db "insert into padding values(2)"`)
		w.says(w.pruneBy("max_size = '1KiB'"), "oldest edits")
		w.keepfs("restore", "--lost", "--to", "../look")
		w.hasCustomers("../look/dev.db", 300)
		for _, version := range w.rows("restore", "--list", "dev.db") {
			if version.Kept && version.Size > 400000 {
				w.Errorf("version %d is still kept, though only pages were lost with it", version.ID)
			}
		}
	})
}
