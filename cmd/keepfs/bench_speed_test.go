//go:build linux

package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// workload is one timed command. Each round runs all of them in order, in one folder.
type workload struct {
	name, script string
	elsewhere    string // what stands in for script where keepfs is not mounted
}

func workloads() []workload {
	return []workload{
		{name: "untar", script: "tar xf ~/source.tar"},
		{name: "git add and commit", script: "git init -q && git add -A && git commit -qm all"},
		{script: "git status; find src -size +1M; grep -r zzzzqq src; true"},
		{name: "git status, warm", script: "git status"},
		{name: "find, warm", script: "find src -size +1M"},
		{name: "grep -r, warm", script: "grep -r zzzzqq src; true"},
		{name: "go build", script: "GOCACHE=$(mktemp -dp ~) GOROOT=$PWD GOFLAGS= sh -c 'ln -s $(GOROOT= go env GOROOT)/pkg . && cd src && go build -o ../gofmt.bin cmd/gofmt'"},
		{name: "npm install, offline", script: "mkdir app && cd app && npm install --offline --no-audit --no-fund --prefix . ~/packages/*.tgz"},
		{name: "SQLite, 1,000 commits", script: "(echo 'create table t(n);'; seq 1000 | sed 's/.*/insert into t values(&);/') | sqlite3 rolls.db"},
		{name: "write 512 MiB", script: "dd if=/dev/zero of=big bs=1M count=512 conv=fsync"},
		{name: "rm -rf", script: "rm -rf src"},
		{name: "undelete (others: cp -a)", script: "keepfs undelete", elsewhere: "cp -a $(go env GOROOT)/src ."},
	}
}

// BenchmarkSpeed prints the median seconds of everyday work on the Go source tree: on the bare
// disk, on bindfs, which is FUSE in C and keeps nothing, and on keepfs.
func BenchmarkSpeed(b *testing.B) {
	compareLayers(b, newWorld(b), workloads(), "bare", "bindfs", "keepfs")
}

// BenchmarkBusyCores repeats the work that costs a mount most, with a busy loop on every core, as
// during an agent's builds.
func BenchmarkBusyCores(b *testing.B) {
	w := newWorld(b)
	for range runtime.NumCPU() {
		loop := exec.CommandContext(b.Context(), "sh", "-c", "while :; do :; done")
		loop.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // the scheduler shares the cores out by session
		w.must(loop.Start())
		b.Cleanup(func() { _ = loop.Wait() }) // its context has killed it
	}
	compareLayers(b, w, workloads()[:2], "bindfs", "keepfs")
}

// BenchmarkRoundTrip times a request that the daemon answers with next to no work.
func BenchmarkRoundTrip(b *testing.B) {
	const requests = 100_000
	w := newWorld(b)
	w.mount()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for b.Loop() {
		for range requests {
			w.must(syscall.Statfs(w.project, new(syscall.Statfs_t)))
		}
	}
	b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*requests), "µs/request")
}

func compareLayers(b *testing.B, w *world, works []workload, layers ...string) {
	const rounds = 3
	w.sh(`set -e; tar -C "$(go env GOROOT)" -chf ~/source.tar src; mkdir ~/packages; cd ~/packages
		for p in $(seq 50); do
			mkdir -p package/lib; echo "{\"name\": \"p$p\", \"version\": \"1.0.0\"}" > package/package.json
			for f in $(seq 40); do seq 500 > package/lib/$f.js; done
			tar czf p$p.tgz package
		done`)
	seconds := map[[2]string][]float64{}
	for b.Loop() {
		for round := range rounds {
			for _, layer := range layers {
				for name, took := range w.in(fmt.Sprint("../", layer, round)).timeWorkloads(layer, works) {
					seconds[[2]string{name, layer}] = append(seconds[[2]string{name, layer}], took)
				}
			}
		}
	}
	fmt.Printf("\n| Work | %s |\n", strings.Join(layers, " | "))
	for _, work := range slices.DeleteFunc(works, func(work workload) bool { return work.name == "" }) {
		fmt.Print("| ", work.name)
		for _, layer := range layers {
			fmt.Printf(" | %.2f", median(seconds[[2]string{work.name, layer}]))
		}
		fmt.Println(" |")
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func (w *world) timeWorkloads(layer string, works []workload) map[string]float64 {
	outside := w.in("/")
	w.must(os.Mkdir(w.project, 0o755))
	switch layer {
	case "keepfs":
		w.mount()
	case "bindfs":
		w.in("..").sh(fmt.Sprintf("mkdir %[1]s.real && bindfs --no-allow-other %[1]s.real %[1]s", w.project))
	}
	seconds := map[string]float64{}
	for _, work := range works {
		if layer != "keepfs" {
			work.script = cmp.Or(work.elsewhere, work.script)
		}
		w.sh("sync; sleep 1.1") // an agent's commands are apart, and caches of a second have expired
		seconds[work.name] = w.timed(work.script).Seconds()
	}
	w.sh(`diff -rq src "$(go env GOROOT)/src"`)
	switch layer {
	case "keepfs":
		w.unmount()
	case "bindfs":
		outside.expect(0, "fusermount3", "-u", w.project)
	}
	outside.expect(0, "sh", "-c", `chmod -R u+rwX "$0"; rm -rf "$0" "$0.real"`, w.project)
	return seconds
}

func (w *world) timed(script string) time.Duration {
	start := time.Now()
	w.sh(script)
	return time.Since(start)
}
