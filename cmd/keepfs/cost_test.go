//go:build linux

package main

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func (w *world) keptVersions() int { return len(w.rows("restore", "--list", "--all")) }

func (w *world) freeSpace() int64 {
	var disk unix.Statfs_t
	w.must(unix.Syncfs(int(w.open("..", unix.O_RDONLY).Fd())), unix.Statfs(w.home, &disk))
	return int64(disk.Bavail) * int64(disk.Bsize)
}

func TestOnlyWhatIsNeededIsCopied(t *testing.T) {
	w := mountedWith(t, "seq 9999 > file")
	for _, test := range []struct {
		script string
		copies int
	}{
		{"echo more >> file", 0},
		{"truncate -s +1k file; chmod 600 file; touch file; mv file moved; mv moved file", 0},
		{"echo 1 > new; echo 2 >> new; echo 3 >> new", 0},
		{"exec 3<> file; for i in 1 2 3; do echo $i >&3; done", 1},
	} {
		before := w.keptVersions()
		if w.sh(test.script); w.keptVersions()-before != test.copies {
			t.Errorf("%s made %d copies, not %d", test.script, w.keptVersions()-before, test.copies)
		}
	}
}

func TestEmptyingAHugeFileMovesIt(t *testing.T) {
	w := mountedWith(t, "head -c 20M /dev/urandom > huge")
	before, inode := w.snapshot(), w.sh("stat -c %i huge").stdout
	if got := w.sh("exec 3>> huge; : > huge; echo open >&3; stat -c %i huge").stdout; got != inode {
		t.Errorf("its inode number went from %s to %s", inode, got)
	}
	w.holds("huge", "open\n")
	w.unmount()
	if w.sh("stat -c %i huge").stdout == inode {
		t.Error("beneath the mount it is still the old file, so that was copied")
	}
	w.keepfs("undo")
	w.is(before)
}

func TestADatabaseAddsVersionsAtABoundedRate(t *testing.T) {
	const writes = 40
	w := mountedWith(t, "echo 0 > db")
	// Two programs take turns, so that no write is covered by the version before it.
	// A second's pause renews their rations. It would take half a second of one round, so only
	// the rounds since the last such one count.
	instants := strings.Fields(w.sh(fmt.Sprintf(`coproc setsid bash -c 'while read i; do echo other$i 1<> db; echo; done'
		for ((i = 1, ended = ${EPOCHREALTIME/.}; steady <= %d; i++)); do
			echo $i 1<> db; sleep 0.02; date +@%%s.%%N; sleep 0.02; echo $i >&${COPROC[1]}; read <&${COPROC[0]}
			((began = ended, ended = ${EPOCHREALTIME/.}, steady = ended - began < 500000 ? steady + 1 : 0))
		done; eval "exec ${COPROC[1]}>&-"; wait`, writes)).stdout)
	instants = instants[len(instants)-writes-1:]
	if kept := len(w.rows("restore", "--list", "--all", "--since", instants[0])); kept > writes+writes/2 {
		t.Errorf("%d writes made %d versions", 2*writes, kept)
	}
	w.says(w.expect(3, "keepfs", "restore", "--at", instants[writes-5], "db").output(), "not kept")
}

func TestReflinksKeepAFileOfAnySizeForFree(t *testing.T) {
	for _, disk := range []string{"btrfs", "xfs"} {
		t.Run(disk, func(t *testing.T) {
			const size = 64 << 20
			w := otherDisk(t, disk)
			w.configure(`max_copy_size = "1k"`)
			w.sh(fmt.Sprint("yes | head -c ", size, " > large"))
			before, free := w.snapshot(), w.freeSpace()
			w.mount()
			w.sh("echo new 1<> large")
			w.keepfs("undo")
			w.is(before)
			if used := free - w.freeSpace(); used > size/2 {
				t.Errorf("it took %d bytes", used)
			}
		})
	}
}

// fillDisk takes all the room beside the project. There is one small disk, so its tests take turns.
func (w *world) fillDisk() { w.sh("cat /dev/zero >> ../filler; true") }

func TestAFullDisk(t *testing.T) {
	w := otherDisk(t, "small")
	w.sh("mkdir tree; head -c 20M /dev/urandom > tree/large; echo small | tee tree/{1..200}; seq 99999 > file; head -c 1M /dev/zero > junk")
	before := w.snapshot()
	w.mount()
	w.fillDisk()
	w.says(w.expect(1, "bash", "-c", "echo new 1<> file").stderr, "No space left")
	w.is(before)
	w.sh("rm -r tree")
	w.says(w.keepfs("status").stdout, "frees no space")
	w.fillDisk()
	w.keepfs("undelete")
	w.is(before)

	w.sh("rm junk")
	w.fillDisk()
	w.keepfs("prune", "--path", "junk")
	if w.freeSpace() == 0 {
		t.Error("pruning freed nothing")
	}
	w.sh("rm ../filler; keepfs verify")
}

func TestAFullDiskWhileNotMounted(t *testing.T) {
	w := otherDisk(t, "small")
	w.sh("head -c 20M /dev/urandom > large; head -c 1M /dev/zero > junk")
	w.mount()
	w.sh("rm junk")
	before := w.snapshot()
	w.sh("rm large")
	w.unmount()
	w.fillDisk()
	w.keepfs("undelete")
	w.is(before)
	w.fillDisk()
	w.keepfs("prune", "--remove-archive")
	w.lacks("_archive")
	w.is(before)
}
