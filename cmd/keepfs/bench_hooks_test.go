//go:build linux

package main

import (
	"fmt"
	"testing"
)

// BenchmarkHooks times what the hooks before and after add to one tool call, shell included,
// in a repository of 15,000 files.
func BenchmarkHooks(b *testing.B) {
	w := newWorld(b)
	for i := range 15_000 {
		w.write(fmt.Sprintf("src/%d/%d.js", i/30, i), fmt.Sprintln("export default", i))
	}
	w.sh("git init -q && git add -A && git commit -qm all && sleep 2 && git status")
	s := w.enabled()
	s.start()
	around := func(command string) func() {
		return func() {
			call := s.toolCall("Bash", command)
			s.send(call)
			call.Event = "PostToolUse"
			s.send(call)
		}
	}
	measure := func(name string, work func()) {
		b.Run(name, func(b *testing.B) {
			work()
			for b.Loop() {
				work()
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N), "ms/op")
		})
	}
	measure("git-status", func() { w.expect(0, "git", "status") })
	measure("shell-that-reads", around("grep -rn main src | head"))
	measure("shell-that-may-write", around("python3 tool.py"))
	// Claude Code calls no hook for a read, but agents without matchers do.
	measure("read", func() {
		w.sh(`for event in Pre Post; do keepfs hook <<< "{\"hook_event_name\":\"${event}ToolUse\",\"tool_name\":\"Read\"}"; done`)
	})
	w.mount()
	measure("shell-on-a-mount", around("python3 tool.py"))
}
