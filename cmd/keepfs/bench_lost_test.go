//go:build linux

package main

import (
	"strings"
	"testing"
	"time"
)

// workingDay makes 10,000 events, each in a process group of its own: edits to 200 files, scratch
// files, builds and commits, with one accident in the middle. It ends by printing the time.
const workingDay = `set -m
for n in $(seq 10000); do
	file=src/$((n / 10 % 200)).js
	case $n in
	5000) rm -r data ;;
	*000) git commit -qam "$n" ;;
	*[1-6]) (text=$(< $file); printf '%s\n' "${text#*$'\n'}" "const edit$n = $n" > $file) ;;
	*7) (echo "$n" > scratch.js) ;;
	*8) rm scratch.js ;;
	*) (echo "$n" > dist/app.js) ;;
	esac
done
date +%s%N`

// furnishForADay is furnish, with the files that workingDay changes.
func (w *world) furnishForADay() *world {
	w.furnish().sh(`mkdir dist; echo dist/ >> .gitignore
		for n in $(seq 0 199); do seq -f "const line%g = $n" 200 > src/$n.js; done; git add -A; git commit -qm sources`)
	return w
}

// BenchmarkLost times the run's report, and `lost`, after a day of 10,000 events.
func BenchmarkLost(b *testing.B) {
	for b.Loop() {
		w := newWorld(b).furnishForADay()
		w.mount()
		run := w.expect(0, confined("off", workingDay)...)
		ended, err := time.ParseDuration(strings.TrimSpace(run.stdout) + "ns")
		w.must(err)
		b.ReportMetric(time.Since(time.Unix(0, 0).Add(ended)).Seconds(), "s/report")
		w.says(run.stderr, "data/map.bin")
		time.Sleep(5 * time.Second) // the user reads the report
		for _, state := range []string{"mounted", "unmounted"} {
			if state == "unmounted" {
				w.unmount()
			}
			var times []float64
			for range 5 {
				times = append(times, w.timed("keepfs lost").Seconds())
			}
			b.ReportMetric(median(times), "s/lost-"+state)
		}
	}
}
