//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"syscall"
	"testing"
)

// writeMany makes the folder many, with 150,000 small files.
func (w *world) writeMany() {
	for i := range 150_000 {
		w.write(fmt.Sprintf("many/%d/file%d", i/500, i), fmt.Sprintln(i%500))
	}
}

// cost runs command, and returns what it and the processes that it waited for have taken.
func (w *world) cost(command *exec.Cmd) (cpuSeconds, peakMiB float64) {
	w.Helper()
	w.must(command.Run())
	state := command.ProcessState
	return (state.UserTime() + state.SystemTime()).Seconds(), float64(state.SysUsage().(*syscall.Rusage).Maxrss) / (1 << 10)
}

// BenchmarkLargeLoss reports the peak memory of an idle checkpoint of 150,000 untracked files and,
// once a tool call has deleted them, of the hook after it, of `lost` and of `undelete`.
func BenchmarkLargeLoss(b *testing.B) {
	for b.Loop() {
		w := newWorld(b).furnish()
		w.writeMany()
		w.keepfs("checkpoint")
		peak := func(name string, command *exec.Cmd) {
			_, mebibytes := w.cost(command)
			b.ReportMetric(mebibytes, "MiB-"+name)
		}
		peak("idle", w.command("keepfs", "checkpoint"))

		s := w.enabled()
		s.start()
		call := s.toolCall("Bash", "./clean.sh")
		s.send(call)
		w.sh("rm -r many")
		call.Event, call.Session, call.Cwd = "PostToolUse", "one", w.project
		input, err := json.Marshal(call)
		w.must(err)
		var notice bytes.Buffer
		hook := w.command("sh", "-c", s.hookCommands(call)[0])
		hook.Stdin, hook.Stdout = bytes.NewReader(input), &notice
		peak("hook", hook)
		w.says(notice.String(), "150,000 files")

		peak("lost", w.command("keepfs", "lost"))
		peak("undelete", w.command("keepfs", "undelete"))
		w.says(w.sh("find many -type f | wc -l").stdout, "150000")
	}
}

// BenchmarkLongHistory prints the processor time of commands beside that of an idle checkpoint, as
// medians of rounds in which they take turns. The project has 150,000 committed files, and a working day behind it.
func BenchmarkLongHistory(b *testing.B) {
	const rounds = 5
	w := newWorld(b).furnishForADay()
	w.writeMany()
	w.sh("git config gc.auto 0; git add many; git commit -qm many")
	w.mount()
	w.expect(0, confined("off", workingDay)...)
	w.unmount()
	w.sh("keepfs checkpoint; sleep 2; git status; keepfs checkpoint")
	for b.Loop() {
		fmt.Println("\n| Command | CPU seconds | Idle checkpoint | Ratio |")
		for _, work := range []struct {
			setup string
			argv  []string
		}{
			{"true", []string{"keepfs", "lost"}},
			{"true", []string{"keepfs", "status"}},
			{"true", []string{"git", "status"}}, // which keepfs status has to run
			{"echo $RANDOM > one.txt; keepfs checkpoint; rm one.txt; keepfs checkpoint; sleep 0.1", []string{"keepfs", "undelete"}},
		} {
			var ours, idle []float64
			for range rounds {
				w.sh(work.setup)
				seconds, _ := w.cost(w.command("keepfs", "checkpoint"))
				idle = append(idle, seconds)
				seconds, _ = w.cost(w.command(work.argv...))
				ours = append(ours, seconds)
			}
			fmt.Printf("| %s %s | %.2f | %.2f | %.2f |\n", work.argv[0], work.argv[1], median(ours), median(idle), median(ours)/median(idle))
		}
	}
}

// BenchmarkUndelete times bringing back Go's source tree, which git has too, beside copying it on the
// bare disk, as medians of rounds in which they take turns.
func BenchmarkUndelete(b *testing.B) {
	const rounds, copyTree = 5, `cp -a ~/source ~/copy%d`
	for _, way := range []struct{ name, remove, peer string }{
		{"checkpoints", "rm -rf go; keepfs checkpoint", copyTree + " && sync"},
		{"mount", "rm -rf go", copyTree},
	} {
		b.Run(way.name, func(b *testing.B) {
			for b.Loop() {
				w := newWorld(b)
				w.sh(`set -e; cp -aL "$(go env GOROOT)/src" ~/source; chmod -R u+w ~/source; cp -a ~/source go
					git init -q; git config gc.auto 0; git add go; git commit -qm go`)
				if way.name == "mount" {
					w.mount()
				} else {
					w.keepfs("checkpoint")
				}
				var ours, theirs []float64
				for round := range rounds {
					w.sh(way.remove + "; sync; sleep 1")
					ours = append(ours, w.timed("keepfs undelete").Seconds())
					w.sh("sync")
					theirs = append(theirs, w.timed(fmt.Sprintf(way.peer, round)).Seconds())
				}
				w.sh("diff -rq go ~/source")
				b.ReportMetric(median(ours), "s/undelete")
				b.ReportMetric(median(theirs), "s/cp")
				b.ReportMetric(median(ours)/median(theirs), "ratio")
			}
		})
	}
}
