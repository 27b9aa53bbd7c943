//go:build linux

package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/cmd/internal/daemon"
)

// These tests run the real binary on real mounts, as an ordinary user. Started by root, they move
// into mount and process namespaces of their own, so that nothing outlives them, and run as
// nobody; those named TestRoot… then run as root.
const (
	stageVariable   = "KEEPFS_TEST_STAGE"
	scratchVariable = "KEEPFS_TEST_SCRATCH" // holds bin/, disks/ and every test's folders
	programVariable = "KEEPFS_TEST_PROGRAM" // a keepfs to test instead of building one
	nobody          = 65534
)

const fuseControls = "/sys/fs/fuse/connections"

func TestMain(m *testing.M) {
	flag.Parse()
	var err error
	switch os.Getenv(stageVariable) {
	case "":
		err = buildAndRun()
	case "calls":
		err = runCalls(flag.Arg(0))
	case "namespace":
		err = runInNamespace()
	default:
		if err = daemon.CheckFUSE(); err == nil {
			syscall.Umask(0o022)
			os.Exit(m.Run())
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "FAIL:", err)
		os.Exit(1)
	}
}

func scratch(parts ...string) string {
	return filepath.Join(os.Getenv(scratchVariable), filepath.Join(parts...))
}

func stage(name string, argv ...string) *exec.Cmd {
	// The tests send signals that they would inherit as ignored from nohup or a script's "&".
	command := exec.Command("env", append([]string{"--default-signal"}, argv...)...)
	command.Env = append(os.Environ(), stageVariable+"="+name)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	return command
}

func buildAndRun() error {
	// Not under /tmp, which a sandbox leaves writable.
	dir, err := os.MkdirTemp("/var/tmp", "keepfs-test-")
	if err != nil {
		return err
	}
	defer func() { _ = exec.Command("sh", "-c", `chmod -R u+rwX "$0"; rm -rf "$0"`, dir).Run() }()
	if err := errors.Join(os.Setenv(scratchVariable, dir), os.Chmod(dir, 0o1777)); err != nil {
		return err
	}
	if err := errors.Join(stage("", buildCommand(scratch("bin/keepfs"))...).Run(), os.Symlink("keepfs", scratch("bin/undelete"))); err != nil {
		return err
	}
	if os.Geteuid() != 0 {
		return stage("user", os.Args...).Run()
	}
	// Copied to where nobody can read them.
	const script = `cp "$0" "$1/bin/tests" && mkdir "$1/source" && cp -r ../../*.md ../../docs ../../testdata "$1/source" && chmod -R a+rX "$1"`
	if err := stage("", "sh", "-c", script, os.Args[0], dir).Run(); err != nil {
		return err
	}
	args := slices.DeleteFunc(os.Args[1:], func(arg string) bool { return strings.HasPrefix(arg, "-test.testlogfile") })
	return stage("namespace", append([]string{"unshare", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child", scratch("bin/tests")}, args...)...).Run()
}

func buildCommand(program string) []string {
	if built := os.Getenv(programVariable); built != "" {
		return []string{"install", "-D", built, program}
	}
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	return []string{"go", "build", "-o", program, fmt.Sprint("-race=", race), "."}
}

// source returns the path of one of the repository's top pages, docs and testdata, or a file in them.
func source(path string) string {
	if _, err := os.Stat(scratch("source")); err == nil {
		return scratch("source", path)
	}
	absolute, _ := filepath.Abs(filepath.Join("..", "..", path))
	return absolute
}

// runInNamespace is process 1 of the namespace.
func runInNamespace() error {
	if err := errors.Join(openFUSE(), makeDisks()); err != nil {
		return err
	}
	user := stage("user", append(os.Args, "-test.skip=^TestRoot")...)
	user.Dir, user.SysProcAttr = scratch(), &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	err := reapUntilEnd(user)
	if pattern := flag.Lookup("test.run").Value.String(); pattern == "" || strings.Contains(pattern, "Root") {
		root := stage("root", append(os.Args, "-test.bench=", "-test.run="+cmp.Or(pattern, "^TestRoot"))...)
		err = errors.Join(err, reapUntilEnd(root))
	}
	return err
}

// openFUSE gives every user /dev/fuse and the connections' controls, as desktops do.
func openFUSE() error {
	if _, err := os.Stat("/dev/fuse"); err != nil {
		return daemon.CheckFUSE()
	}
	_ = unix.Mount("fusectl", fuseControls, "fusectl", 0, "") // it may be there already, and only one test needs it
	node := scratch("dev/fuse")
	return errors.Join(
		os.Mkdir(scratch("dev"), 0o755), unix.Mount("dev", scratch("dev"), "tmpfs", 0, ""),
		unix.Mknod(node, unix.S_IFCHR, int(unix.Mkdev(10, 229))), os.Chmod(node, 0o666),
		unix.Mount(node, "/dev/fuse", "", unix.MS_BIND, ""),
	)
}

// makeDisks mounts the filesystems for otherDisk. One that this machine cannot make is left out.
func makeDisks() error {
	const script = `set -e; mkdir "$0"; cd "$0"
		mkdir small && mount -t tmpfs -o size=64m small small
		for type in btrfs xfs; do
			mkdir $type && truncate -s 4G $type.img
			if mkfs.$type -q $type.img >/dev/null 2>&1 && mount -o loop $type.img $type; then chmod 1777 $type; else rmdir $type; fi
		done`
	return stage("", "sh", "-c", script, scratch("disks")).Run()
}

// reapUntilEnd runs command, and meanwhile waits for the daemons that are orphaned to process 1.
func reapUntilEnd(command *exec.Cmd) error {
	if err := command.Start(); err != nil {
		return err
	}
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, 0, nil)
		switch {
		case err != nil && !errors.Is(err, unix.EINTR):
			return err
		case pid == command.Process.Pid && status.ExitStatus() != 0:
			return errors.New("the tests failed")
		case pid == command.Process.Pid:
			return nil
		}
	}
}
