//go:build linux

package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

const (
	// makeTable makes a large file that does not compress, and editTable changes a few of its bytes.
	makeTable = "head -c 6M /dev/urandom > table"
	editTable = "head -c 99 /dev/urandom | dd of=table bs=1k seek=$((RANDOM % 6000)) conv=notrunc status=none"
)

// withoutClones is a world in which large copies are pieces.
func withoutClones(t *testing.T) *world {
	w := parallelWorld(t)
	if w.run("sh", "-c", "echo > ../a; cp --reflink ../a ../b").status == 0 {
		t.Skip("this disk clones files of any size")
	}
	return w
}

// archivedKiB returns what the archives in the data folder take together.
func (w *world) archivedKiB() int {
	w.Helper()
	size, err := strconv.Atoi(strings.Fields(w.sh("du -sk ~/.local/share/keepfs/archives").stdout)[0])
	w.must(err)
	return size
}

func (w *world) grewBy(atMostKiB, before int) {
	w.Helper()
	if grown := w.archivedKiB() - before; grown > atMostKiB {
		w.Errorf("the archive has grown by %d KiB, not by %d at most", grown, atMostKiB)
	}
}

func (w *world) pieces() []string {
	w.Helper()
	names, err := filepath.Glob(filepath.Join(w.dataArchive(), "pieces/*"))
	w.must(err)
	return names
}

// eachStore runs test on a mount, and with checkpoints. protect begins that, seen follows each change,
// and rest leaves the archive at rest.
func eachStore(t *testing.T, test func(w *world, protect, seen, rest func())) {
	t.Parallel()
	t.Run("mount", func(t *testing.T) {
		w := withoutClones(t)
		test(w, func() { w.mount() }, func() {}, w.unmount)
	})
	t.Run("checkpoints", func(t *testing.T) {
		w := withoutClones(t)
		take := func() { w.keepfs("checkpoint") }
		test(w, take, take, func() {})
	})
}

func TestEditsOfALargeFileCostWhatChanged(t *testing.T) {
	eachStore(t, func(w *world, protect, seen, rest func()) {
		w.sh(makeTable)
		protect()
		versions := map[string]snapshot{}
		for i := range 4 {
			name := fmt.Sprint("v", i)
			w.keepfs("checkpoint", name)
			versions[name] = w.snapshot()
			w.sh(editTable)
			seen()
		}
		rest()
		w.grewBy(6<<10+4*700+600, 0)
		for name, want := range versions {
			w.keepfs("restore", "--at", name, "--to", "../"+name)
			w.in("../" + name).is(want)
		}
		w.keepfs("restore", "--at", "v0", "table")
		w.is(versions["v0"])
		w.keepfs("verify")
	})
}

func TestATreeThatGoesAndComesBackIsStoredOnce(t *testing.T) {
	eachStore(t, func(w *world, protect, _, rest func()) {
		w.sh("mkdir lib; head -c 2M /dev/urandom | split -b 200k - lib/")
		before := w.snapshot()
		protect()
		for range 3 {
			w.sh("rm -r lib")
			w.keepfs("undelete")
		}
		rest()
		w.grewBy(2<<10+700, 0)
		w.sh("test $(stat -c %h lib/aa) = 1; echo edit 1<> lib/aa; rm -r lib; keepfs undelete --event 1; keepfs verify")
		w.is(before)
	})
}

func TestAnotherWorkTreeCostsLittle(t *testing.T) {
	w := withoutClones(t)
	w.sh("git init -q; head -c 2M /dev/urandom | split -b 200k; " + makeTable + "; git add .; git commit -qm all; git worktree add -q ../second; keepfs checkpoint")
	second, first := w.in("../second"), w.archivedKiB()
	before := second.snapshot()
	second.sh("keepfs checkpoint && keepfs -C ../kenku/.git checkpoint") // the hooks protect the git folder too
	w.grewBy(1000, first)
	w.keepfs("prune", "--remove-archive")
	second.sh("rm x* table; keepfs undelete; keepfs verify")
	second.is(before)
}

func TestVersionsThatTwoProjectsShareAreStillCapped(t *testing.T) {
	w := withoutClones(t)
	w.sh(makeTable + "; keepfs checkpoint; cp -r . ../second; keepfs -C ../second checkpoint")
	for _, project := range []*world{w, w.in("../second")} {
		project.sh("rm table; keepfs checkpoint")
	}
	w.keepfs("prune", "--all-projects", "--max-size", "1M")
	w.grewBy(2<<10, 0)
}

func TestARemovedWorkTreesCopyGoesUnlessSomethingIsLost(t *testing.T) {
	w := parallelWorld(t)
	w.sh(`set -e; git init -q; echo .env > .gitignore; seq 99 > code; git add .; git commit -qm first; keepfs checkpoint
		for tree in merged secret deleted moved; do git worktree add -q ../$tree; done; echo TOKEN=1 > ../secret/.env
		for tree in merged secret deleted moved; do keepfs -C ../$tree checkpoint; done
		git worktree remove ../merged; git worktree remove ../secret; rm -r ../deleted; git worktree move ../moved ../elsewhere
		echo edit > code; keepfs checkpoint`)
	has := func(tree, part string) bool { return w.exists(w.in("../"+tree).dataArchive() + "/" + part) }
	w.await("the copies to go", func() bool { return !has("merged", "current") && !has("secret", "current") })
	w.keepfs("prune", "--all-projects")
	if has("merged", "kept") && w.sh("cat "+w.in("../merged").dataArchive()+"/kept/* | grep -cx 99; true").stdout != "0\n" {
		t.Error("what git has of the merged one is still kept")
	}
	if !has("deleted", "current") || !has("moved", "current") {
		t.Error("a copy has gone, though git has not removed its work tree")
	}
	w.keepfs("-C", "../secret", "undelete")
	w.holds("../secret/.env", "TOKEN=1\n")
	w.holds("../secret/.gitignore", ".env\n")
}

func TestAPurgeLeavesNoPieceAndHarmsNoSharer(t *testing.T) {
	eachStore(t, func(w *world, protect, seen, rest func()) {
		w.sh(makeTable + "; (head -c 3M table; echo PASSWORD; tail -c 3M table) > secret")
		before := w.snapshot()["table"]
		protect()
		w.sh("echo x 1<> secret; echo x 1<> table; rm secret")
		seen()
		rest()
		search := "cd " + w.dataArchive() + "; (zstd -dc pieces/*; find . -type f -exec cat {} +) | grep -ac PASSWORD"
		w.sh(search)
		w.keepfs("prune", "--path", "secret")
		w.expect(1, "bash", "-c", search)
		w.sh("keepfs restore table; keepfs verify")
		if w.snapshot()["table"] != before {
			w.Error("the version that shared pieces with the secret is not back")
		}
	})
}

func TestADamagedPieceIsRefusedAndNotBuiltOn(t *testing.T) {
	w := withoutClones(t)
	w.sh(makeTable + "; keepfs checkpoint start")
	before := w.snapshot()
	w.sh("for n in 1 2; do echo $n 1<> table; keepfs checkpoint; done")
	damage := "cd " + w.dataArchive() + "; echo oops 1<> pieces/$(tail -n 1 lists/1)"
	w.sh(damage)
	if r := w.run("keepfs", "restore", "--at", "start", "table"); r.status == 0 || !strings.Contains(r.output(), "damaged") {
		t.Errorf("status %d:\n%s", r.status, r.output())
	}
	w.sh("echo 3 1<> table; keepfs checkpoint; keepfs verify")

	w.sh("cd " + w.dataArchive() + "; echo oops 1<> pieces/$(sed -n 2p lists/1)")
	w.sh("echo more >> table; keepfs checkpoint; keepfs verify; truncate -s 6M table; keepfs checkpoint")

	w.sh(damage)
	w.says(w.expect(1, "keepfs", "verify").output(), "entry 1, table", "entry 2, table", "entry 3, table", "table: its private copy", "checkpoint")
	w.sh("keepfs checkpoint && keepfs verify && keepfs restore --at start table")
	w.is(before)
}

func TestADamagedCopyIsNamedRefusedAndMadeAnew(t *testing.T) {
	w := checkpointedWith(t, "echo one > a; echo two > b; sleep 0.1")
	w.sh("cd " + w.dataArchive() + "/current; for f in [0-9]*; do printf X 1<> $f; done")
	w.says(w.expect(1, "keepfs", "verify").stdout, "a: its private copy is damaged", "b: its private copy is damaged")
	w.sh("rm a; keepfs checkpoint; rm b; keepfs undelete b")
	w.holds("b", "two\n")
	if r := w.run("keepfs", "undelete", "a"); r.status == 0 || w.exists("a") {
		t.Errorf("status %d:\n%s", r.status, r.output())
	}
}

func TestALinkGivesWayToACopyOnceTheFileMayHaveOne(t *testing.T) {
	w := withoutClones(t)
	w.configure(`max_copy_size = "1MiB"`)
	w.sh(makeTable + "; keepfs checkpoint; test $(stat -c %h table) = 2")
	before := w.snapshot()
	w.configure("")
	w.sh("keepfs checkpoint; test $(stat -c %h table) = 1 && " + editTable + " && keepfs restore table")
	w.is(before)
}

func TestAFileWithoutRoomIsNotLinked(t *testing.T) {
	w := otherDisk(t, "small")
	w.sh("head -c 33M /dev/urandom > big")
	w.says(w.expect(3, "keepfs", "checkpoint").stderr, "no room", "big")
	w.sh("test $(stat -c %h big) = 1")
	if left := w.pieces(); len(left) > 0 {
		t.Errorf("%d pieces are left", len(left))
	}
}

func TestClonesCountAsWhatTheyCost(t *testing.T) {
	t.Parallel()
	for _, disk := range []string{"xfs", "btrfs"} {
		t.Run(disk, func(t *testing.T) {
			w := otherDisk(t, disk)
			w.configure("[retention]\nmax_size = \"4MiB\"")
			w.sh(makeTable + "; sync table; keepfs checkpoint start")
			before := w.snapshot()
			w.sh("for n in 1 2 3 4; do " + editTable + "; sync table; keepfs checkpoint; done; keepfs prune; keepfs restore --at start table")
			w.is(before)
			if left := w.pieces(); len(left) > 0 {
				t.Errorf("there are %d pieces", len(left))
			}
		})
	}
}

func TestSavesAreRationedByTheirNewBytes(t *testing.T) {
	w := withoutClones(t)
	w.sh("head -c 40M /dev/zero > table")
	w.mount()
	w.sh("for n in {1..10}; do echo $n 1<> table; done") // 400 MiB, were they whole
	if got, _ := w.overwrites(); strings.Join(got, " ") != " 1 2 3 4 5 6 7 8 9" {
		t.Errorf("kept %q", got)
	}
}
