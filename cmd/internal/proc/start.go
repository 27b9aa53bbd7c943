package proc

import (
	"os"
	"strconv"
	"strings"
)

// Start is a process's place in the order in which processes were started.
type Start struct {
	tick uint64 // of the clock, a hundred to the second
	pid  int    // orders those of one tick
}

// StartOf returns when a process was started. One that is gone counts as the oldest.
func StartOf(pid int) Start {
	const afterName = 19 // starttime, in proc_pid_stat(5)
	stat, _ := os.ReadFile(file(pid, "stat"))
	line := string(stat)
	fields := strings.Fields(line[strings.LastIndexByte(line, ')')+1:])
	if len(fields) <= afterName {
		return Start{}
	}
	tick, _ := strconv.ParseUint(fields[afterName], 10, 64)
	return Start{tick, pid}
}

// Before reports whether s came before other.
func (s Start) Before(other Start) bool {
	return s.tick < other.tick || s.tick == other.tick && s.pid < other.pid
}
