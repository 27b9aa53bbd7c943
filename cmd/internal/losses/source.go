package losses

import (
	"context"
	"io"
	"path/filepath"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
	"github.com/keepfs/keepfs/restore"
)

// source is all that worth is worked out from: a project's log and kept bytes, its files today, and git.
type source interface {
	// These are as a project.Client's.
	Entries(journal.Query) ([]journal.Entry, error)
	Events(journal.EventQuery) (journal.EventList, error)
	Read(journal.Source) io.Reader
	ReadAt(source journal.Source, offset int64, length int) ([]byte, error)
	ReadMany([]journal.Source) ([][]byte, error)
	Same(one, other journal.Source) (bool, error)
	ChangedSince([]restore.Deletion) (map[string]bool, error)
	RefChanges(gitDir string, events map[uint64]bool) ([]restore.EventRefChange, error)
	DatabaseChanges([]*journal.Entry) (map[string][]restore.DatabaseChange, error)
	SameContent(one, other *restore.Version) bool
	IsRepository(gitDir string) bool

	dir() string
	// file returns the file at path today, or nil if there is none, or a folder.
	file(path string) *restore.Version
	// has reports whether there is a file or folder at path today.
	has(path string) bool
	// disk holds every file of the machine, by its absolute path.
	disk() disk
	classes() *class.Tree
	// workTree returns the repository whose working tree holds folder, and the top of that tree. It
	// returns nil if there is none.
	workTree(folder string) (repo gitRepo, top string)
	gitFolder(gitDir string) gitRepo
}

// gitRepo is what worth asks of a git.Repo.
type gitRepo interface {
	Objects(ctx context.Context, names []string) map[string]git.Object
	Files(ctx context.Context, commit string, paths []string) map[string]string
	ChangedBy(ctx context.Context, commit string) ([]string, error)
	LastCommitted(ctx context.Context, since time.Time) map[string]time.Time
	Holds(ctx context.Context, ids []string) map[string]bool
	OnRefs(ctx context.Context, ids []string) map[string]bool
	HasHad(ctx context.Context, name, commit string) bool
	Squashed(ctx context.Context, commit string) bool
	Tracked(ctx context.Context, paths []string) map[string]bool
	Ignored(ctx context.Context, paths []string) map[string]bool
}

// openProject is the source of a real project. It looks at each of today's files only once.
type openProject struct {
	*project.Client
	today *restore.Goal
	// formerly is the git folder of a linked worktree that has been removed, or "".
	formerly string
}

func sourceOf(client *project.Client) (source, error) {
	today, err := client.Undelete(nil)
	return openProject{client, today, client.Repository()}, err
}

func (p openProject) dir() string                       { return p.Dir }
func (p openProject) file(path string) *restore.Version { return p.today.File(path) }
func (p openProject) has(path string) bool              { return p.today.Has(journal.Scope{Paths: []string{path}}) }
func (p openProject) disk() disk                        { return realDisk{} }
func (p openProject) classes() *class.Tree              { return git.Classes(p.Dir) }
func (p openProject) gitFolder(gitDir string) gitRepo   { return git.At(filepath.Join(p.Dir, gitDir)) }

func (p openProject) workTree(folder string) (gitRepo, string) {
	if p.formerly != "" {
		return git.At(p.formerly), p.Dir
	}
	if repo, found := git.Find(filepath.Join(p.Dir, folder)); found {
		return repo, repo.Root
	}
	return nil, ""
}
