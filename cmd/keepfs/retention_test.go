//go:build linux

package main

import (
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
	setup := `mkdir -m 700 keys; echo key > keys/a; mkdir node_modules; echo idea > notes; touch -d yesterday notes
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
