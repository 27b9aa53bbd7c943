//go:build linux

package main

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// A cut shuts a filesystem of the test's own down without flushing its journal, so that only what
// had reached the disk is there afterwards. That does not model a drive that drops its own cache.
//
//	go test ./cmd/keepfs -run RootPowerCut -cuts 1000 -timeout 2h

var cuts = flag.Uint64("cuts", 16, "how many power cuts to try, over all kinds of disk")

const filesPerCut = 100

func TestRootPowerCutsLoseNoVersionAndNoName(t *testing.T) { eachCut(t, cutPower, "ext4", "xfs") }

// Only on a disk without clones are there pieces.
func TestRootPowerCutsLoseNoPiece(t *testing.T) { eachCut(t, cutPowerAmongPieces, "ext4") }

func eachCut(t *testing.T, cut func(home *world, random *rand.Rand), kinds ...string) {
	needRoot(t)
	for i, kind := range kinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			if made := w.run("sh", "-c", `mkdir ../disk && truncate -s 400M ../image && mkfs.$0 -q ../image && mount -o loop ../image ../disk`, kind); made.status != 0 {
				if os.Getenv("CI") != "" {
					t.Fatalf("no %s disk: %s", kind, made.stderr)
				}
				t.Skipf("no %s disk: %s", kind, made.stderr)
			}
			t.Cleanup(func() { w.run("umount", "--lazy", "--recursive", "../disk") })
			for n := uint64(i); n < *cuts; n += uint64(len(kinds)) {
				t.Run(fmt.Sprint("seed", *firstSeed+n), func(t *testing.T) {
					cut(&world{t, w.home, w.project}, rand.New(rand.NewPCG(*firstSeed+n, 0)))
				})
			}
		})
	}
}

// cutPower damages a project on the disk beside home's own, cuts the power meanwhile, and rewinds.
func cutPower(home *world, random *rand.Rand) {
	w := home.in("../disk/project")
	home.sh("rm -rf ../disk/project; mkdir ../disk/project")
	old := map[string]string{}
	for i := range filesPerCut {
		name := fmt.Sprintf("d%d/%s%d", i%5, strings.Repeat("f", 1+random.IntN(100)), i)
		old[name] = strings.Repeat(name, 1+random.IntN(300))
		w.must(os.MkdirAll(w.path(name[:2]), 0o755))
		w.write(name, old[name])
	}
	w.sh("sync -f .")
	w.mount()
	daemon, at := w.rows("status")[0].PID, instant()

	steps, damaged := 1+random.IntN(filesPerCut), make(chan struct{})
	damage := planDamage(w, random)
	for _, step := range damage[:steps] {
		w.must(step())
	}
	go func() {
		defer close(damaged)
		for _, step := range damage[steps:] {
			if step() != nil {
				return // the power is off
			}
		}
	}()
	// Another program's fsync commits the renames so far, but not the log's bytes.
	if random.IntN(4) > 0 {
		syncedWrite(home, "../disk/unrelated")
	}
	time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
	shutDown(home, "../disk")
	w.must(syscall.Kill(daemon, syscall.SIGKILL))
	<-damaged
	home.sh("umount -l ../disk/project")
	home.await("the disk to be free", func() bool { return home.run("umount", "../disk").status == 0 })
	home.sh("mount -o loop ../image ../disk; rm -f ~/.local/state/keepfs/daemon.log")

	if said := w.keepfs("verify").output(); strings.Contains(said, "orphan") {
		w.Errorf("versions have lost their names:\n%s", said)
	}
	rewind := w.run("keepfs", "restore", "--at", at, ".")
	for name, want := range old {
		if got, _ := os.ReadFile(w.path(name)); string(got) != want {
			w.Fatalf("%s has %d bytes that are not its own, after:\n%s", name, len(got), rewind.output())
		}
	}
}

// cutPowerAmongPieces edits two large files that share their pieces and prunes one, on a mount or
// with checkpoints, and cuts the power meanwhile.
func cutPowerAmongPieces(home *world, random *rand.Rand) {
	home.sh("rm -rf ../disk/home; mkdir -p ../disk/home/project")
	w := &world{home.TB, home.path("../disk/home"), home.path("../disk/home/project")}
	w.sh(makeTable + "; cp table other; keepfs checkpoint; sync -f .")
	mounted, daemon := random.IntN(2) == 0, 0
	if mounted {
		w.sh("cd /; keepfs mount $OLDPWD")
		daemon = w.rows("status")[0].PID
	}
	// Each version is noted off the disk, once keepfs has said that it has it.
	work := w.command("bash", "-c", `set -e; for n in $(seq 99); do
		old=$(sha256sum < table); `+editTable+`; head -c 1M /dev/urandom 1<> other
		keepfs checkpoint; echo "$old" >> "$0"; keepfs prune --path other
	done`, home.path("noted"))
	home.sh("rm -f noted")
	w.must(work.Start())
	home.await("a version", func() bool { return home.exists("noted") })
	time.Sleep(time.Duration(random.IntN(400)) * time.Millisecond)
	if random.IntN(2) > 0 {
		syncedWrite(home, "../disk/unrelated")
	}
	shutDown(home, "../disk")
	_ = syscall.Kill(-work.Process.Pid, syscall.SIGKILL) // it may have failed already
	_ = work.Wait()
	if mounted {
		w.must(syscall.Kill(daemon, syscall.SIGKILL))
		home.sh("umount -l " + w.project)
	}
	home.await("the disk to be free", func() bool { return home.run("umount", "../disk").status == 0 })
	home.sh("mount -o loop ../image ../disk")

	w.sh("keepfs verify")
	kept := w.sh(`cd ~/.local/share/keepfs/archives/*; for n in $(awk -F '\t' '$6 ~ /kept/ && $7 == "table" { print $2 }' log); do
		(cat kept/$n || (cd pieces && xargs zstd -dc < ../lists/$n)) | sha256sum; done`).stdout
	for version := range strings.Lines(home.read("noted")) {
		w.says(kept, version)
	}
}

// planDamage returns a step for each file of w, in random order.
func planDamage(w *world, random *rand.Rand) (steps []func() error) {
	inPlace := random.IntN(2) // writing in place syncs, which leaves little at stake
	for name := range strings.Lines(w.sh("find . -type f | sort").stdout) {
		path := w.path(strings.TrimSpace(name))
		ways := []func() error{
			func() error { return os.Remove(path) },
			func() error { return os.Rename(path, path+".moved") },
			func() error { return errors.Join(os.Rename(path, path+".moved"), os.Remove(path+".moved")) },
			func() error {
				return errors.Join(os.WriteFile(path+".new", []byte("new"), 0o644), os.Rename(path+".new", path))
			},
			func() error { return os.WriteFile(path, []byte("new"), 0o644) },
		}
		steps = append(steps, ways[random.IntN(len(ways)-1+inPlace)])
	}
	random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
	return steps
}

func syncedWrite(w *world, name string) {
	file, err := os.Create(w.path(name))
	w.must(err)
	_, err = file.WriteString("x")
	w.must(err, file.Sync(), file.Close())
}

func shutDown(w *world, disk string) {
	const shutdown, withoutFlush = 0x8004587D, 2 // FS_IOC_SHUTDOWN
	file, err := os.Open(w.path(disk))
	w.must(err)
	defer file.Close()
	var own, above unix.Stat_t
	w.must(unix.Fstat(int(file.Fd()), &own), unix.Stat(w.home, &above))
	if own.Dev == above.Dev {
		w.Fatal("the test's own disk is not mounted")
	}
	w.must(unix.IoctlSetPointerInt(int(file.Fd()), shutdown, withoutFlush))
}
