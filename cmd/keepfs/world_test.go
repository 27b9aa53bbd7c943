//go:build linux

package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// world is one test's home folder, with a project in it.
type world struct {
	testing.TB
	home, project string
}

// restingArchive names, for a shell, the archive of a world's only project while that is not mounted.
const restingArchive = "~/.local/share/keepfs/archives/*"

// commandTimeout bounds every command, so that a hung mount fails its test.
const commandTimeout = 5 * time.Minute

// newWorld makes an empty project. The test fails if a daemon logs anything, a data race included.
func newWorld(t testing.TB) *world { return newWorldIn(t, scratch()) }

// otherDisk is newWorld on a "small" tmpfs of 64 MiB, on "btrfs" or on "xfs", which only root can mount.
func otherDisk(t testing.TB, name string) *world {
	if _, err := os.Stat(scratch("disks", name)); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatalf("no %s disk: run the tests as root, with its mkfs installed", name)
		}
		t.Skipf("no %s disk: run the tests as root, with its mkfs installed", name)
	}
	return newWorldIn(t, scratch("disks", name))
}

// needRoot is for tests named TestRoot…, which an ordinary user cannot run.
func needRoot(t testing.TB) {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
}

func newWorldIn(t testing.TB, parent string) *world {
	t.Helper()
	home, err := os.MkdirTemp(parent, "home-") //nolint:usetesting // TempDir cannot remove an archive
	w := &world{t, home, filepath.Join(home, "kenku")}
	w.must(err, os.Chmod(home, 0o755), os.Mkdir(w.project, 0o755))
	w.write("../.gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n[gc]\nauto = 0\n")
	t.Cleanup(w.cleanUp)
	return w
}

// awaitForks waits for the children that parallel tests are starting. Until its exec, each holds
// every file that this process had open, which keeps a mount busy.
func awaitForks() {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
}

func (w *world) cleanUp() {
	awaitForks()
	for _, mount := range slices.Backward(proc.Mounts()) {
		if proc.Within(mount.Dir, w.home) {
			if result := w.in("/").run("keepfs", "unmount", mount.Dir); result.status != 0 {
				w.Errorf("left a mount behind: %s", result.stderr)
				w.in("/").run("fusermount3", "-uz", mount.Dir)
			}
		}
	}
	if log, _ := os.ReadFile(filepath.Join(w.home, ".local/state/keepfs/daemon.log")); len(log) > 0 {
		w.Errorf("a daemon logged:\n%s", log)
	}
	w.in("/").run("sh", "-c", `chmod -R u+rwX "$0"; rm -rf "$0"`, w.home)
}

func (w *world) must(errs ...error) {
	w.Helper()
	if err := errors.Join(errs...); err != nil {
		w.Fatal(err)
	}
}

// in returns w with commands starting in dir, which is absolute or relative to the project.
func (w *world) in(dir string) *world { return &world{w.TB, w.home, w.path(dir)} }

func (w *world) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.project, name)
}

// command returns argv for running in a process group of its own, as a shell or an agent would.
func (w *world) command(argv ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	time.AfterFunc(commandTimeout, cancel)
	program := argv[0]
	if program == "keepfs" || program == "undelete" {
		program = scratch("bin", program)
	}
	command := exec.CommandContext(ctx, program, argv[1:]...)
	command.Dir, command.WaitDelay, command.SysProcAttr = w.project, 10*time.Second, &syscall.SysProcAttr{Setsid: true}
	command.Env = []string{
		"HOME=" + w.home, "PWD=" + w.project, "PATH=" + scratch("bin") + ":" + os.Getenv("PATH"),
		"LANG=C.UTF-8", "TZ=UTC", "GORACE=atexit_sleep_ms=0",
	}
	return command
}

type result struct {
	stdout, stderr string
	status         int
}

// output is all that the command printed.
func (r result) output() string { return r.stdout + r.stderr }

// run runs argv, whatever its exit status.
func (w *world) run(argv ...string) result {
	w.Helper()
	var stdout, stderr bytes.Buffer
	command := w.command(argv...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); err != nil && command.ProcessState == nil {
		w.Fatalf("%q: %v", argv, err)
	}
	return result{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// expect runs argv, which must exit with status.
func (w *world) expect(status int, argv ...string) result {
	w.Helper()
	r := w.run(argv...)
	if r.status != status {
		w.Fatalf("%q exited with %d, not %d:\n%s", argv, r.status, status, r.output())
	}
	return r
}

func (w *world) sh(script string) result {
	w.Helper()
	return w.expect(0, "bash", "-c", script)
}

func (w *world) keepfs(args ...string) result {
	w.Helper()
	return w.expect(0, append([]string{"keepfs"}, args...)...)
}

func (w *world) mount(flags ...string) {
	w.Helper()
	w.in("/").keepfs(append([]string{"mount", w.project}, flags...)...)
}

func (w *world) unmount() {
	w.Helper()
	awaitForks()
	w.in("/").keepfs("unmount", w.project)
}

func (w *world) mounted() bool {
	mount, ok := proc.KeepfsMount(w.project)
	return ok && mount.Dir == w.project
}

// row has the fields of every object that --json prints.
type row struct {
	ID, Event                              uint64
	Op, Path, Type, Command                string
	Size, Bytes                            int64
	Deleted, Overwritten, Renamed, Created int
	Mounted, Kept                          bool
	PID                                    int
}

// rows runs keepfs with --json.
func (w *world) rows(args ...string) []row {
	w.Helper()
	var rows []row
	for line := range strings.Lines(w.keepfs(append(args, "--json")...).stdout) {
		rows = append(rows, row{})
		w.must(json.Unmarshal([]byte(line), &rows[len(rows)-1]))
	}
	return rows
}

func (w *world) read(name string) string {
	w.Helper()
	content, err := os.ReadFile(w.path(name))
	w.must(err)
	return string(content)
}

func (w *world) write(name, content string) {
	w.Helper()
	w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o755), os.WriteFile(w.path(name), []byte(content), 0o644))
}

func (w *world) exists(name string) bool {
	_, err := os.Lstat(w.path(name))
	return err == nil
}

// says checks that output has each of words.
func (w *world) says(output string, words ...string) {
	w.Helper()
	for _, word := range words {
		if !strings.Contains(output, word) {
			w.Errorf("%q is not in:\n%s", word, output)
		}
	}
}

// furnish makes the project a repository with committed, edited, untracked and ignored files.
func (w *world) furnish() *world {
	w.Helper()
	w.sh(`set -e
		git init -q -b main
		mkdir -p src/dice data/saves empty node_modules/pad
		printf '%s\n' data/ .env node_modules/ > .gitignore
		echo main > src/main.js; echo roll > src/dice/roll.js
		echo build > build.sh; chmod 755 build.sh; ln -s src/main.js link
		git add -A; git commit -qm first
		echo 'an evening of work' >> src/main.js; echo idea > notes.txt
		echo hero > data/character.json; echo day > 'data/saves/day 1'; head -c 2000000 /dev/urandom > data/map.bin
		echo TOKEN=1 > .env; chmod 600 .env; echo pad > node_modules/pad/index.js`)
	return w
}

// instant returns a time argument that falls clearly between what came before and what comes next.
func instant() string {
	const tick = 15 * time.Millisecond // more than the kernel's coarsest timestamps
	time.Sleep(tick)
	defer time.Sleep(tick)
	now := time.Now()
	return fmt.Sprintf("@%d.%09d", now.Unix(), now.Nanosecond())
}

// today returns the commands' date. Shortly before midnight it waits, so that a test stays within one day.
func today() time.Time {
	const day = 24 * time.Hour
	if left := time.Until(time.Now().Truncate(day).Add(day)); left < 2*time.Minute {
		time.Sleep(left + time.Second)
	}
	return time.Now().UTC()
}

// snapshot describes each path's type, mode and content, and a file's mtime.
type snapshot map[string]string

// snapshot leaves out the archive, and git's index and objects, which recovery need not put back as they were.
func (w *world) snapshot() snapshot {
	w.Helper()
	found := snapshot{}
	w.must(filepath.WalkDir(w.project, func(path string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(w.project, path)
		if name == "_archive" || name == ".git/objects" {
			return fs.SkipDir
		}
		if err != nil || name == "." || name == ".git/index" {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			content = fmt.Sprintf("%d bytes %.6x %d", info.Size(), sha256.Sum256([]byte(w.read(path))), info.ModTime().UnixNano())
		}
		found[name] = info.Mode().String() + " " + content
		return nil
	}))
	return found
}

// is checks that the project is as want.
func (w *world) is(want snapshot) {
	w.Helper()
	if differences := want.differences(w.snapshot()); differences != "" {
		w.Fatalf("the project is not as it should be:\n%s", differences)
	}
}

func (want snapshot) differences(got snapshot) string {
	both := maps.Clone(want)
	maps.Copy(both, got)
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if want[name] != got[name] {
			lines = append(lines, fmt.Sprintf("%q: want %q, got %q", name, want[name], got[name]))
		}
	}
	return strings.Join(lines[:min(len(lines), 10)], "\n")
}
