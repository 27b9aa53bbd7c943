//go:build linux

package main

import (
	"testing"
)

func (w *world) keepsVersions(want int) {
	w.Helper()
	if got := w.keptVersions(); got != want {
		w.Errorf("%d versions are kept, not %d", got, want)
	}
}

func TestPruneSparesPinsAndThenRemovesTheArchive(t *testing.T) {
	w := mountedWith(t, "echo x | tee pinned other")
	w.sh("rm pinned")
	w.sh("rm other")
	w.keepfs("pin", "1")
	w.keepfs("prune", "--older-than", "1h")
	w.keepfs("prune", "--older-than", "0s", "--dry-run")
	w.keepsVersions(2)
	w.says(w.keepfs("prune", "--older-than", "0s").stdout, "pinned")
	w.keepsVersions(1)
	w.unmount()
	w.says(w.expect(1, "keepfs", "prune", "--remove-archive").stderr, "unpin 1")
	w.keepfs("unpin", "1")
	w.keepfs("prune", "--remove-archive")
	w.isEmpty()
}

func TestPruningALeakedSecret(t *testing.T) {
	w := mountedWith(t, "touch other")
	w.sh("echo horse-battery > .env")
	w.sh("sed -i s/horse-battery/horse-battery-staple/ .env")
	w.sh("mv .env .env.old")
	w.sh("rm .env.old other")
	w.keepfs("prune", "--path", ".env")
	w.keepsVersions(1)
	w.unmount()
	w.expect(1, "grep", "-r", "horse-battery", w.home)
}

func TestRetentionRunsByItselfAndSparesOnlyCopies(t *testing.T) {
	w := parallelWorld(t)
	w.configure("[retention]\nmax_size = '10k'")
	w.sh("mkdir node_modules target; echo 'Signature: 8a477f597d28d172789f06886806bc55' > target/CACHEDIR.TAG; seq 9999 | tee only node_modules/pad target/app")
	w.mount()
	w.sh("rm -r only node_modules target")
	w.await("retention", func() bool { return w.rows("status")[0].Bytes < 60_000 })
	w.says(w.keepfs("status").stdout, "over its cap")
	w.sh("undelete only && seq 9999 | cmp - only")
}

func TestRetentionSparesWhatWasOnlyMovedIntoARebuildableFolder(t *testing.T) {
	w := parallelWorld(t)
	w.configure("[retention]\nmax_size = '500k'")
	w.sh("mkdir notes node_modules; echo idea | tee notes/stray node_modules/pad; seq 200000 > large")
	w.mount()
	w.sh("mv notes node_modules")
	w.sh("rm -r large node_modules")
	w.keepfs("prune")
	w.expect(1, "keepfs", "show", "node_modules/pad")
	w.says(w.keepfs("show", "node_modules/notes/stray").stdout, "idea")
}

func TestExcludedFilesAreReallyDeleted(t *testing.T) {
	w := parallelWorld(t)
	w.configure(`exclude = ["*.iso", "build/"]`)
	w.sh("mkdir -p a/build; echo unwanted | tee a/disk.iso a/build/out; echo wanted | tee a/kept moved")
	w.mount()
	w.says(w.keepfs("status").stdout, "*.iso")
	w.sh("mv moved a/build/; rm -r a")
	w.unmount()
	w.expect(1, "grep", "-r", "unwanted", w.dataArchive()+"/kept")
	w.says(w.keepfs("show", "a/kept").stdout, "wanted")
	w.says(w.keepfs("show", "moved").stdout, "wanted")
}

func TestPruneReachesEveryKnownProject(t *testing.T) {
	w := parallelWorld(t)
	projects := []*world{w, w.in("../second"), w.in("../vanished")}
	for _, project := range projects {
		project.write("file", "x")
		project.mount()
		project.sh("rm file")
	}
	projects[1].unmount()
	projects[2].unmount()
	w.sh("chmod -R u+rwX ../vanished; rm -r ../vanished")
	w.in("/").keepfs("prune", "--all-projects", "--max-size", "0")
	w.keepsVersions(0)
	w.expect(1, "keepfs", "-C", "../second", "show", "file")
}

func TestPruneDoesNotSplitARunningCommand(t *testing.T) {
	w := mountedWith(t, "touch a b")
	before := w.snapshot()
	w.sh("rm a; setsid -w keepfs prune; rm b")
	w.keepfs("undelete")
	w.is(before)
}

func TestInstallingTheTimer(t *testing.T) {
	w := parallelWorld(t)
	install := []string{"env", "PATH=" + w.home, scratch("bin/keepfs"), "prune", "--install-timer"}
	w.says(w.expect(3, install...).stderr, "crontab", "prune --all-projects")
	w.sh(`printf '%s\n' '#!/bin/sh' 'echo "$*" >> ~/calls' > ~/systemctl; chmod +x ~/systemctl`)
	w.expect(0, install...)
	w.says(w.read("../calls"), "--user enable --now keepfs-prune.timer")
	w.says(w.read("../.config/systemd/user/keepfs-prune.service"), scratch("bin/keepfs"), "prune --all-projects")
}

func TestVerifyRepairsTheIndex(t *testing.T) {
	w := mountedWith(t, "echo idea > notes")
	w.sh("rm notes")
	w.unmount()
	w.sh("cd " + restingArchive + "; head -c 20000 /dev/urandom 1<> index.db; printf torn >> log")
	w.says(w.expect(1, "keepfs", "verify").output(), "index", "--repair")
	w.keepfs("verify", "--repair")
	w.keepfs("verify")
	w.keepfs("undelete")
	w.holds("notes", "idea\n")
}
