// Package git finds what only this disk holds: the files and commits that git could not give
// back. It asks the git program, changes nothing but the refs that a recovery brings back, and runs
// no program that a repository configures.
package git

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/journal/class"
)

// Repo is a git working tree.
type Repo struct {
	// Root is the top of the working tree.
	Root string
	// dir is where git runs, and so what pathspecs are relative to.
	dir string
	// flags come before each of git's commands.
	flags []string
}

// Find returns the working tree that holds the absolute path. It starts no program.
func Find(path string) (Repo, bool) {
	const longest = 4096 // Unix finds nothing by a longer path, and a deep tree has many to try
	root := path
	if len(root) > longest && runtime.GOOS != "windows" {
		root = filepath.Dir(root[:longest])
	}
	for ; ; root = filepath.Dir(root) {
		if IsWorkTree(root) {
			if info, err := os.Stat(path); err != nil || !info.IsDir() {
				path = root
			}
			return Repo{Root: root, dir: path}, true
		}
		if root == filepath.Dir(root) {
			return Repo{}, false
		}
	}
}

// IsWorkTree reports whether dir is the top of a working tree.
func IsWorkTree(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, ".git"))
	if err == nil && info.IsDir() {
		_, err = os.Lstat(filepath.Join(dir, ".git", "HEAD"))
	}
	return err == nil && !IsArchive(dir)
}

// Trusting returns r with one more value for safe.directory.
func (r Repo) Trusting(dir string) Repo {
	r.flags = append(slices.Clip(r.flags), "-c", "safe.directory="+dir)
	return r
}

// Query runs a git command that only reads, and returns its output without the final newline.
func (r Repo) Query(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	err := r.run(ctx, invocation{args: args, stdout: &out})
	return strings.TrimSuffix(out.String(), "\n"), err
}

// List is Query for a command that ends each record with a NUL.
func (r Repo) List(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.Query(ctx, args...)
	return records(out), err
}

// CommonDir returns the folder that holds the objects and refs.
func (r Repo) CommonDir(ctx context.Context) (string, error) {
	dir, err := r.Query(ctx, "rev-parse", "--git-common-dir")
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(r.dir, dir)
	}
	return filepath.Clean(dir), err
}

type invocation struct {
	args   []string
	blank  []string // settings to override with nothing
	stdin  io.Reader
	stdout io.Writer
}

func (r Repo) run(ctx context.Context, call invocation) error {
	git := exec.CommandContext(ctx, "git", slices.Concat([]string{
		"--no-optional-locks", "--no-pager", "-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull,
		"-c", "protocol.allow=never", "-c", "log.showSignature=false",
	}, r.flags, call.args)...)
	git.Dir = r.dir
	git.Env = environment(call.blank)
	var stderr bytes.Buffer
	git.Stdin, git.Stdout, git.Stderr = call.stdin, call.stdout, &stderr
	git.WaitDelay = time.Second
	if err := git.Run(); err != nil {
		reason, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n")
		return fmt.Errorf("git %s in %s: %s (%w)", call.args[0], r.Root, reason, err)
	}
	return nil
}

// environment returns ours with the settings in blank overridden. Git's other settings stay, since
// without safe.directory, say, it would fail where the agent's git works.
func environment(blank []string) []string {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		// As set for a git hook, these would point git at another repository.
		return strings.HasSuffix(name, "_PATHSPECS") || slices.Contains([]string{
			"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES",
			"GIT_QUARANTINE_PATH", "GIT_NAMESPACE", "GIT_PREFIX", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE", "GIT_CONFIG",
		}, name)
	})
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT")) // it is seldom set
	for _, key := range blank {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", count))
		count++
	}
	return append(env, "GIT_NO_LAZY_FETCH=1", fmt.Sprint("GIT_CONFIG_COUNT=", count))
}

func records(out string) []string {
	return slices.DeleteFunc(strings.Split(out, "\x00"), func(record string) bool { return record == "" })
}

// IsArchive reports whether dir is the archive of a project that is not mounted.
func IsArchive(dir string) bool {
	return class.Archive(filepath.Base(dir), func(file string) bool { return proc.Exists(filepath.Join(dir, file)) })
}
