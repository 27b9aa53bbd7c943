package cli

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
)

const canaryTimeout = 30 * time.Second

// recoverCanary deletes a file in a scratch project and brings it back, with the commands that a
// user would type.
func recoverCanary() error {
	const song = "still singing\n"
	self, err := os.Executable()
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "keepfs-doctor-")
	if err != nil {
		return fmt.Errorf("%w: set TMPDIR to a folder that you can write", err)
	}
	scratch = physical(scratch)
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

	ctx, cancel := context.WithTimeout(context.Background(), canaryTimeout)
	defer cancel()
	run := exec.CommandContext(ctx, self, "-C", project, "run", "--sandbox", "off", "--",
		"/bin/sh", "-c", `rm canary && test ! -e canary && "$0" undelete canary`, self)
	// The user's own settings could exclude the canary, and their list of projects should not get it.
	run.Env = append(os.Environ(), "XDG_CONFIG_HOME="+scratch, "XDG_STATE_HOME="+scratch)
	run.WaitDelay = time.Second
	if output, err := run.CombinedOutput(); err != nil {
		return fmt.Errorf("%s (%w)", strings.TrimPrefix(strings.TrimSpace(string(output)), "keepfs: "), err)
	}
	if content, _ := os.ReadFile(project + "/canary"); string(content) != song {
		return errors.New("the canary did not come back as it was")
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
