package journal

import (
	"errors"
	"io"
	"os"
	"strings"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// The archive's own .gitignore hides it from git status and git add. But git stash -a and
// git clean -x read no such file, and pass by only a repository of its own. That, in turn, shows in
// git status and stops git add, unless the project ignores it. So the archive poses as a
// repository exactly while the project does.

const excludePath = ".git/info/exclude"

// shieldFromGit is best effort: without it, the archive is as safe as its modes make it.
func (a *Archive) shieldFromGit() {
	if a.outside != "" {
		return
	}
	ignored := a.ignoredIn(excludePath) || a.ignoredIn(".gitignore")
	if !ignored && os.Geteuid() == 0 { // no mode keeps root's git clean out
		ignored = a.exclude() == nil
	}
	repository := Location{a.dir, ".git"}
	if !ignored || !repository.exists() && a.poseAsRepository(repository) != nil {
		_ = repository.removeTree()
	}
}

// ignoredIn reports whether a file of git's patterns has a line for the archive's very name.
func (a *Archive) ignoredIn(path string) bool {
	patterns, _ := readSmall(a.root, path, 1<<20)
	for line := range strings.Lines(patterns) {
		if strings.Trim(strings.TrimRight(line, " \r\n"), "/") == a.name {
			return true
		}
	}
	return false
}

// exclude adds the archive to the patterns that git keeps for this clone alone.
func (a *Archive) exclude() error {
	at, err := Locate(a.root, excludePath)
	if err != nil {
		return err
	}
	defer at.Close()
	file, err := at.file(sys.Open(at.Dir, at.Name, os.O_WRONLY|os.O_APPEND))
	if err != nil {
		return err
	}
	_, err = io.WriteString(file, "\n# keepfs's archive\n/"+a.name+"/\n")
	return errors.Join(err, file.Close())
}

// poseAsRepository makes the least that git takes for a repository's folder.
func (a *Archive) poseAsRepository(at Location) error {
	if err := at.mkdir(); err != nil {
		return err
	}
	dir, err := openFolder(at)
	if err != nil {
		return err
	}
	defer sys.Close(dir)
	err = errors.Join(Location{dir, "objects"}.mkdir(), Location{dir, "refs"}.mkdir(), Location{dir, "HEAD"}.write("ref: refs/heads/none\n", false))
	if os.Geteuid() == 0 {
		for _, name := range []string{"", "objects", "refs", "HEAD"} {
			_ = sys.Chown(dir, name, a.owner, -1) // a disk without owners needs none
		}
	}
	return err
}
