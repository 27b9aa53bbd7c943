package proc

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Process is a running process, or one of its threads.
type Process struct {
	PID    int // of the process, also for a thread
	Parent int
	Group  int
	UID    int
	Name   string
	// NoNewPrivileges is set in every sandbox, and cannot be cleared.
	NoNewPrivileges bool
	Stopped         bool // by a signal or a debugger
	killed          bool // the thread has a SIGKILL waiting
}

func file(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// Find describes the process of the thread tid, if there is one.
func Find(tid int) (Process, bool) {
	status, err := os.ReadFile(file(tid, "status"))
	if err != nil {
		return Process{}, false
	}
	var p Process
	for line := range strings.Lines(string(status)) {
		key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":\t")
		first, _, _ := strings.Cut(value, "\t")
		switch key {
		case "Name":
			p.Name = value
		case "State":
			p.Stopped = strings.HasPrefix(strings.ToUpper(value), "T")
		case "Tgid":
			p.PID, _ = strconv.Atoi(first)
		case "PPid":
			p.Parent, _ = strconv.Atoi(first)
		case "Uid":
			p.UID, _ = strconv.Atoi(first)
		case "NSpgid":
			p.Group, _ = strconv.Atoi(first)
		case "NoNewPrivs":
			p.NoNewPrivileges = first == "1"
		case "SigPnd":
			pending, _ := strconv.ParseUint(first, 16, 64)
			p.killed = pending&(1<<(syscall.SIGKILL-1)) != 0
		}
	}
	return p, true
}

// Lineage returns the process of the thread tid, then its parent, and so on.
func Lineage(tid int) []Process {
	const deepEnough = 64
	var lineage []Process
	for tid > 0 && len(lineage) < deepEnough {
		p, ok := Find(tid)
		if !ok {
			break
		}
		lineage, tid = append(lineage, p), p.Parent
	}
	return lineage
}

// Args returns p's command line, or its name if that cannot be had. Reading it needs a lock that
// p holds while it waits for the mount to take its mapped pages, so the daemon must not wait long.
func (p Process) Args() []string {
	read := make(chan []byte, 1)
	go func() {
		line, _ := os.ReadFile(file(p.PID, "cmdline"))
		read <- line
	}()
	select {
	case line := <-read:
		if args := strings.TrimRight(string(line), "\x00"); args != "" {
			return strings.Split(args, "\x00")
		}
	case <-time.After(time.Second):
	}
	return []string{p.Name}
}
