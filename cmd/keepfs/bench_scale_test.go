//go:build linux

package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

// BenchmarkScale deletes and recovers a tree of empty files, with `ulimit -n 1024`. Half of the
// entries are the deletions, and half record their coming back.
func BenchmarkScale(b *testing.B) {
	for _, entries := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(entries, "_entries"), func(b *testing.B) {
			for b.Loop() {
				measureScale(b, entries/2)
			}
		})
	}
}

func measureScale(b *testing.B, files int) {
	w := newWorld(b)
	for i := range files {
		if dir := w.path(fmt.Sprint("tree/", i/1000)); i%1000 == 0 {
			w.must(os.MkdirAll(dir, 0o755))
		}
		w.must(os.WriteFile(w.path(fmt.Sprint("tree/", i/1000, "/", i)), nil, 0o644))
	}
	outside, mount := w.in(".."), "ulimit -n 1024; keepfs mount kenku"
	outside.sh(mount)
	daemon := w.rows("status")[0].PID
	empty := w.idleMemory(daemon)
	w.sh("find tree -size +1")
	b.ReportMetric(float64(w.idleMemory(daemon)-empty)/float64(files), "B/inode")
	b.ReportMetric(w.timed("rm -rf tree").Seconds(), "s/rm")
	b.ReportMetric(w.timed("keepfs undelete").Seconds(), "s/undelete")
	w.sh("keepfs log")
	w.unmount()

	times := map[string][]float64{}
	for round := range 5 {
		if round > 0 {
			w.unmount()
		}
		times["ms/mount"] = append(times["ms/mount"], outside.timed(mount).Seconds())
		times["ms/log"] = append(times["ms/log"], w.timed("keepfs log").Seconds())
		times["ms/list"] = append(times["ms/list"], w.timed("keepfs restore --list tree/7/7777").Seconds())
	}
	for unit, seconds := range times {
		b.ReportMetric(1000*median(seconds), unit)
	}
	b.ReportMetric(float64(w.idleMemory(w.rows("status")[0].PID))/(1<<20), "MiB-idle")
	b.ReportMetric(w.timed("keepfs prune --older-than 0s").Seconds(), "s/prune")
}

// BenchmarkMemory deletes and recovers a large tree and a deep one, and reports the most memory
// that the daemon and `keepfs undelete` ever took.
func BenchmarkMemory(b *testing.B) {
	for _, tree := range []struct{ name, script string }{
		{"200000_files", `
for n in range(200_000):
    if n % 1000 == 0: os.mkdir(str(n // 1000))
    with open(f"{n // 1000}/file-{n}.txt", "w") as file: file.write("x")`},
		{"500_deep", `
for n in range(500):
    with open("file", "w") as file: file.write("x")
    os.mkdir("d" * 200); os.chdir("d" * 200)`},
	} {
		b.Run(tree.name, func(b *testing.B) {
			for b.Loop() {
				measureMemory(b, tree.script)
			}
		})
	}
}

func measureMemory(b *testing.B, script string) {
	const count = "find tree -printf . | wc -c"
	w := newWorld(b)
	w.sh("mkdir tree; cd tree; python3 -c 'import os" + script + "'")
	files := w.sh(count).stdout
	w.mount()
	daemon := w.rows("status")[0].PID
	w.sh("rm -rf tree")
	undelete := w.command("keepfs", "undelete")
	w.must(undelete.Run())
	w.sh("keepfs log") // the index takes in the recovery
	b.ReportMetric(float64(w.memory(daemon, "VmHWM"))/(1<<20), "MiB-daemon")
	b.ReportMetric(float64(undelete.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/(1<<10), "MiB-undelete")
	w.unmount()
	if back := w.sh(count).stdout; back != files {
		b.Fatalf("%s files came back, of %s", back, files)
	}
}

// BenchmarkChurn makes and deletes files 200,000 times, and
// compares the daemon after the first tenth and at the end.
func BenchmarkChurn(b *testing.B) {
	const tenth = `python3 -c '
import os
for n in range(20_000):
    with open(f"f{n}", "w") as file: file.write("x")
    os.unlink(f"f{n}")'`
	for b.Loop() {
		w := newWorld(b)
		w.in("..").sh("ulimit -n 1024; keepfs mount kenku")
		daemon := w.rows("status")[0].PID
		for round := 1; round <= 10; round++ {
			if w.sh(tenth); round == 1 || round == 10 {
				b.ReportMetric(float64(w.idleMemory(daemon))/(1<<20), fmt.Sprintf("MiB-after-%d", round))
				open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", daemon))
				w.must(err)
				b.ReportMetric(float64(len(open)), fmt.Sprintf("files-after-%d", round))
			}
		}
	}
}

// idleMemory returns the resident bytes of the process pid, once it has had nothing to do for a while.
func (w *world) idleMemory(pid int) int64 {
	for busy := ""; ; time.Sleep(5 * time.Second) {
		now := strings.Join(strings.Fields(w.read(fmt.Sprintf("/proc/%d/stat", pid)))[13:15], " ") // its processor time
		if now == busy {
			break
		}
		busy = now
	}
	return w.memory(pid, "VmRSS")
}

// memory returns a field of the status of the process pid, in bytes.
func (w *world) memory(pid int, field string) (bytes int64) {
	_, value, _ := strings.Cut(w.read(fmt.Sprintf("/proc/%d/status", pid)), field+":")
	_, err := fmt.Sscan(value, &bytes)
	w.must(err)
	return bytes << 10
}
