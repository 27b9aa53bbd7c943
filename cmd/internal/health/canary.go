package health

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/journal"
)

const canaryTimeout = 30 * time.Second

// onMount deletes the canary on a mount, and brings it back.
func onMount(c canary) error {
	// Under run, the mount cannot outlive this command.
	return c.keepfs("run", "--sandbox", "off", "--", "/bin/sh", "-c",
		`test -e `+journal.ControlName+` && rm canary && test ! -e canary && "$0" undelete canary`, c.self)
}

// fromCheckpoint deletes the canary after a checkpoint, and brings it back.
func fromCheckpoint(c canary) error {
	if err := c.keepfs("checkpoint"); err != nil {
		return err
	}
	if err := os.Remove(filepath.Join(c.project, "canary")); err != nil {
		return err
	}
	return c.keepfs("undelete", "canary")
}

// canary is a scratch project with one file.
type canary struct{ self, scratch, project string }

func (c canary) keepfs(args ...string) error {
	ctx, cancel := context.WithTimeout(context.Background(), canaryTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, c.self, args...)
	// The user's own settings could exclude the canary, and their projects and agents should be left alone.
	command.Dir, command.Env = c.project, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.scratch, "USERPROFILE=" + c.scratch}
	command.WaitDelay = time.Second
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s (%w)", strings.TrimPrefix(strings.TrimSpace(string(output)), "keepfs: "), err)
	}
	return nil
}

// tryCanary checks that loseAndRecover, by the commands that a user would type, leaves the file as it was.
func tryCanary(loseAndRecover func(canary) error) error {
	const song = "still singing\n"
	self, err := os.Executable()
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "keepfs-doctor-")
	if err != nil {
		return fmt.Errorf("%w: set TMPDIR to a folder that you can write", err)
	}
	if resolved, err := filepath.EvalSymlinks(scratch); err == nil {
		scratch = resolved
	}
	project := filepath.Join(scratch, "project")
	defer removeScratch(scratch, project)
	// With a .git of its own, it is not taken for a part of a repository above it.
	if err := os.MkdirAll(project+"/.git", 0o700); err != nil {
		return err
	}
	err = errors.Join(os.WriteFile(project+"/.git/HEAD", nil, 0o600), os.WriteFile(project+"/canary", []byte(song), 0o600))
	if err != nil {
		return err
	}

	if err := loseAndRecover(canary{self, scratch, project}); err != nil {
		return err
	}
	if content, _ := os.ReadFile(project + "/canary"); string(content) != song {
		return errors.New("a scratch file was deleted as a test, and did not come back as it was")
	}
	return nil
}

// removeScratch removes the scratch folder, whose archive is read-only.
func removeScratch(scratch, project string) {
	if mount, ok := proc.KeepfsMount(project); ok && mount.Dir == project {
		return
	}
	_ = filepath.WalkDir(scratch, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			err = os.Chmod(path, 0o700)
		}
		return err
	})
	_ = os.RemoveAll(scratch)
}
