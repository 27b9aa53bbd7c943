//go:build linux

package main

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// makeDatabase writes 100 MB of rows that compress about as real ones do.
const makeDatabase = `python3 - <<'END'
import random, sqlite3
dice = random.Random(1)
words = ["".join(dice.choices("etaoinshrdlu", k=dice.randint(3, 9))) for _ in range(2000)]
with sqlite3.connect("app.db") as db:
    db.execute("create table notes(body)")
    db.executemany("insert into notes values(?)", ((" ".join(dice.choices(words, k=55)),) for _ in range(245_000)))
END`

// keeper is a way to keep versions, with what it has taken of the disk and of time.
type keeper struct {
	name, command, folder string
	bytes                 float64
	seconds               []float64
}

// BenchmarkStorage prints what checkpoints add to the disk, and how long they take, beside restic.
func BenchmarkStorage(b *testing.B) {
	if _, err := exec.LookPath("restic"); err != nil {
		b.Skip("no restic: run scripts/setup bench")
	}
	const restic = "RESTIC_PASSWORD=x restic -q -r ~/restic "
	for b.Loop() {
		w := newWorld(b)
		w.sh(restic + "init; mkdir -p ~/.local/share/keepfs")
		keepers := []*keeper{
			{name: "keepfs", command: "keepfs checkpoint", folder: "~/.local/share/keepfs"},
			{name: "restic", command: restic + "backup .", folder: "~/restic"},
		}
		fmt.Println("\n| Work | keepfs, MB | Seconds each | restic, MB | Seconds each |")
		w.keep("a database of 100 MB", keepers, makeDatabase)
		var updates []string
		for i := range 20 {
			updates = append(updates, fmt.Sprintf(`sqlite3 app.db "update notes set body = upper(body) where rowid = %d"`, i*9001+1))
		}
		w.keep("20 updates of one row", keepers, updates...)
		w.sh(`mkdir ../go; cd ../go; cp -r "$(cd /; go env GOROOT)/src/." .; chmod -R u+w .; git init -q; git add -A; git commit -qm all; git worktree add -q ../second`)
		w.in("../go").keep("Go's source tree, with its .git", keepers, "true")
		w.in("../second").keep("a second work tree of that", keepers, "true")
	}
}

// keep prints one row: each keeper's turn after each of changes.
func (w *world) keep(name string, keepers []*keeper, changes ...string) {
	for _, change := range changes {
		w.sh(change)
		for _, k := range keepers {
			start := time.Now()
			w.sh(k.command)
			k.seconds = append(k.seconds, time.Since(start).Seconds())
		}
	}
	fmt.Print("| ", name)
	for _, k := range keepers {
		bytes, err := strconv.ParseFloat(strings.Fields(w.sh("du -sB1 " + k.folder).stdout)[0], 64)
		w.must(err)
		fmt.Printf(" | %.1f | %.2f", (bytes-k.bytes)/1e6, median(k.seconds))
		k.bytes, k.seconds = bytes, nil
	}
	fmt.Println(" |")
}

// BenchmarkHugeFile prints the time and the peak memory of each step in the life of a file of 10 GB.
func BenchmarkHugeFile(b *testing.B) {
	for b.Loop() {
		w := newWorld(b)
		w.sh("seq 1100000000 | head -c 10000000000 > huge.csv")
		fmt.Println("\n| 10 GB | Seconds | MiB |")
		for _, step := range [][3]string{
			{"the first checkpoint", "true", "checkpoint"},
			{"one after an edit", "printf X | dd of=huge.csv bs=1M seek=5000 conv=notrunc status=none", "checkpoint"},
			{"restoring it", "true", "restore huge.csv"},
		} {
			w.sh(step[1])
			command, start := w.command(append([]string{"keepfs"}, strings.Fields(step[2])...)...), time.Now()
			w.must(command.Run())
			usage, _ := command.ProcessState.SysUsage().(*syscall.Rusage)
			fmt.Printf("| %s | %.1f | %d |\n", step[0], time.Since(start).Seconds(), usage.Maxrss>>10)
		}
	}
}
