//go:build linux

package main

import (
	"fmt"
	"syscall"
	"testing"
	"time"
)

// BenchmarkCheckpoint prints checkpoints beside git status and cp -a, as medians of rounds in which
// they take turns. The project is a repository of committed files, 50 a folder and 4 KiB on average.
func BenchmarkCheckpoint(b *testing.B) {
	for _, files := range []int{15_000, 150_000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			w := newWorld(b)
			for i := range files {
				w.write(fmt.Sprintf("module%d/package%d/file%d.go", i/1000, i/50, i), fmt.Sprintf("%*d\n", i%80*100, i))
			}
			w.sh("git init -q && git add -A && git commit -qm all && git gc -q && sleep 2 && git status")
			for b.Loop() {
				fmt.Printf("\n| %d files | Seconds | Beside | Seconds | Ratio | MiB |\n", files)
				w.beside("first", 3, "keepfs prune --remove-archive; rm -rf ../copy; sync", "sh", "-c", "cp -a . ../copy && sync")
				w.beside("idle", 15, "true", "git", "status")
				w.beside("one edit", 15, "echo $RANDOM > module0/package0/file0.go; sleep 0.1", "git", "status")
			}
		})
	}
}

// beside prints one row: a checkpoint after each setup, and the other command.
func (w *world) beside(name string, rounds int, setup string, other ...string) {
	var ours, theirs []float64
	var peak int64
	timed := func(argv ...string) (seconds float64, kibibytes int64) {
		command, start := w.command(argv...), time.Now()
		w.must(command.Run())
		usage, _ := command.ProcessState.SysUsage().(*syscall.Rusage)
		return time.Since(start).Seconds(), usage.Maxrss
	}
	for range rounds {
		w.run("bash", "-c", setup)
		seconds, _ := timed(other...)
		theirs = append(theirs, seconds)
		seconds, memory := timed("keepfs", "checkpoint")
		ours, peak = append(ours, seconds), max(peak, memory)
	}
	fmt.Printf("| %s | %.3f | %s | %.3f | %.2f | %d |\n", name, median(ours), other[len(other)-1], median(theirs), median(ours)/median(theirs), peak>>10)
}
