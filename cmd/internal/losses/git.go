package losses

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

// gitPatience bounds the time that one reading spends on finding out what git has.
const gitPatience = 8 * time.Second

// repositories are the working trees that a project's files lie in.
type repositories struct {
	source   source
	byFolder map[string]*repository // nil for a folder in none
	byRoot   map[string]*repository
	timeLeft time.Duration
}

func newRepositories(from source) *repositories {
	return &repositories{from, map[string]*repository{}, map[string]*repository{}, gitPatience}
}

type repository struct {
	gitRepo
	root, project string // both are absolute
}

// of returns the working tree that holds file, or nil.
func (all *repositories) of(file string) *repository {
	folder := path.Dir(file)
	found, known := all.byFolder[folder]
	if known {
		return found
	}
	if repo, root := all.source.workTree(folder); repo != nil {
		found = cmp.Or(all.byRoot[root], &repository{repo, root, all.source.dir()})
		all.byRoot[root] = found
	}
	all.byFolder[folder] = found
	return found
}

// ask runs question within the time that is left.
func (all *repositories) ask(question func(context.Context)) {
	start := time.Now()
	ctx, cancel := context.WithTimeout(context.Background(), all.timeLeft)
	defer cancel()
	question(ctx)
	all.timeLeft -= time.Since(start)
}

// askEach runs question on the versions of each working tree.
func (all *repositories) askEach(versions []*Version, question func(context.Context, *repository, []*Version)) {
	groups := map[*repository][]*Version{}
	for _, v := range versions {
		if repo := all.of(v.Home()); repo != nil {
			groups[repo] = append(groups[repo], v)
		}
	}
	for repo, group := range groups {
		all.ask(func(ctx context.Context) { question(ctx, repo, group) })
	}
}

// name returns the project's file as git names it.
func (repo *repository) name(file string) string {
	name, _ := filepath.Rel(repo.root, filepath.Join(repo.project, file)) // both are absolute
	return filepath.ToSlash(name)
}

// atHead returns the id of what the last commit has at each of the project's files, and how long git's ids are.
func (repo *repository) atHead(ctx context.Context, files []string) (blobs map[string]string, idLength int) {
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = repo.name(file)
	}
	head := repo.Objects(ctx, []string{"HEAD"})["HEAD"].ID
	committed := repo.Files(ctx, head, names)
	blobs = map[string]string{}
	for i, file := range files {
		if id, found := committed[names[i]]; found {
			blobs[file] = id
		}
	}
	return blobs, len(head)
}

func homes(versions []*Version) []string {
	paths := make([]string, len(versions))
	for i, v := range versions {
		paths[i] = v.Home()
	}
	return paths
}

// blobIDs returns the ids that git may have given file: as it is, and with Unix line ends.
func (r *reading) blobIDs(file *restore.Version, idLength int) []string {
	id := func(size int64, content io.Reader) string {
		sum := sha1.New()
		if idLength == 2*sha256.Size {
			sum = sha256.New()
		}
		fmt.Fprintf(sum, "blob %d\x00", size)
		_, _ = io.Copy(sum, content) // what cannot be read matches no blob
		return hex.EncodeToString(sum.Sum(nil))
	}
	if file.Size > headSize {
		return []string{id(file.Size, r.source.Read(file.Source))}
	}
	content, read := r.head(file)
	if !read {
		return nil
	}
	ids := []string{id(int64(len(content)), bytes.NewReader(content))}
	if bytes.Contains(content, []byte("\r\n")) {
		content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
		ids = append(ids, id(int64(len(content)), bytes.NewReader(content)))
	}
	return ids
}

// heldByGit returns the id under which git holds the file that fileOf gives for each of versions, or "".
func (r *reading) heldByGit(ctx context.Context, repo *repository, versions []*Version, fileOf func(*Version) *restore.Version) []string {
	const large, many, atOnce = 4 << 20, 200, 128
	head, idLength := repo.atHead(ctx, homes(versions))
	ignored := map[string]bool{}
	worthReading := func(v *Version, file *restore.Version) bool {
		if _, tracked := head[v.Home()]; tracked {
			return true
		}
		// Reading all of a large folder of data would take long, and find nothing.
		top, _, nested := strings.Cut(v.Home(), "/")
		if _, asked := ignored[top]; !asked && nested && len(versions) > many {
			ignored[top] = r.tree.Ignored(top)
		}
		return file.Size <= large && file.Size > 0 && (!nested || !ignored[top])
	}
	held := make([]string, len(versions))
	var candidates []string
	var owners []int // of each candidate, in versions
	for first := 0; first < len(versions) && ctx.Err() == nil; first += atOnce {
		files := make([]*restore.Version, min(atOnce, len(versions)-first))
		for i := range files {
			if file := fileOf(versions[first+i]); worthReading(versions[first+i], file) {
				files[i] = file
			}
		}
		r.readAhead(files)
		for i, file := range files {
			if file == nil || ctx.Err() != nil {
				continue
			}
			committed := head[versions[first+i].Home()]
			ids := r.blobIDs(file, idLength)
			if slices.Contains(ids, committed) {
				held[first+i] = committed
				continue
			}
			for _, id := range ids {
				candidates, owners = append(candidates, id), append(owners, first+i)
			}
		}
	}
	found := repo.Holds(ctx, candidates)
	for i, id := range candidates {
		if found[id] {
			held[owners[i]] = cmp.Or(held[owners[i]], id)
		}
	}
	return held
}

func (r *reading) findInGit(versions []*Version) {
	versions = filter(versions, func(v *Version) bool { return !v.askedGit })
	r.repositories.askEach(versions, func(ctx context.Context, repo *repository, versions []*Version) {
		for i, id := range r.heldByGit(ctx, repo, versions, (*Version).file) {
			v := versions[i]
			v.askedGit, v.facts.inGit = true, v.facts.inGit || id != ""
		}
	})
}

// seesCommits reports whether repo's own files are in the project, so that the log has its commits.
func (r *reading) seesCommits(repo *repository) bool {
	top, err := filepath.Rel(repo.project, repo.root)
	return err == nil && filepath.IsLocal(top) && r.source.has(path.Join(filepath.ToSlash(top), ".git/objects"))
}

// findThrownBack finds the versions that gave way to what git had already. A commit of an edit
// looks much the same, but adds an object.
func (r *reading) findThrownBack(versions []*Version) {
	discards := func(v *Version) bool {
		return runsGit(r.wordsOf(v.Event), "reset", "checkout", "restore", "switch", "stash", "show")
	}
	versions = filter(versions, func(v *Version) bool {
		d := r.deeds[v.Event]
		return ((d.changedGit || mayCopy(v.By, r.wordsOf(v.Event))) && !d.wrotePack || d.onlyFetched() || discards(v)) && r.successor(v) != nil
	})
	replacement := r.beforeAppends()
	r.repositories.askEach(versions, func(ctx context.Context, repo *repository, versions []*Version) {
		if !r.seesCommits(repo) {
			versions = filter(versions, discards)
		}
		for i, id := range r.heldByGit(ctx, repo, versions, replacement) {
			v, added := versions[i], r.newObjects[id]
			older := added == nil || added.ID < v.ID
			if added != nil && added.Event == v.Event && v.By.Checkpoint { // its entries are in no order of time
				older = r.deeds[v.Event].onlyFetched()
			}
			v.facts.thrownBack = id != "" && older
		}
	})
}

// beforeAppends returns what gives a version's successor without what later events appended to it.
func (r *reading) beforeAppends() func(*Version) *restore.Version {
	appends := map[string][]*journal.Entry{}
	for i := range r.entries {
		if e := &r.entries[i]; e.Has(journal.Append) {
			appends[e.Path] = append(appends[e.Path], e)
		}
	}
	return func(v *Version) *restore.Version {
		file := *r.successor(v)
		for _, e := range appends[v.Home()] {
			if e.ID > v.ID && e.Event != v.Event && (v.next == nil || e.ID < v.next.ID) {
				file.Size = min(file.Size, e.Size)
				file.Source.Size, v.appendedTo = file.Size, true
			}
		}
		return &file
	}
}

// mayBeCommitted reports whether HEAD may have moved on since an event. A stash is no commit.
func (r *reading) mayBeCommitted(repo *repository, event uint64) bool {
	return !r.deeds[event].changedStash && (r.lastRefMove >= event || !r.seesCommits(repo))
}

// findCommitted finds the versions whose path has since been committed as it is today.
func (r *reading) findCommitted(versions []*Version) {
	versions = filter(versions, func(v *Version) bool { return v.isWork() && (v.Worth == Spare || v.Worth == Edited) })
	r.repositories.askEach(versions, func(ctx context.Context, repo *repository, versions []*Version) {
		head, idLength := repo.atHead(ctx, homes(versions))
		for _, v := range versions {
			committed, tracked := head[v.Home()]
			switch now := r.source.file(v.Home()); {
			case !r.mayBeCommitted(repo, v.Event):
			case now == nil:
				v.committed = !tracked && v.facts.inGit
			case tracked:
				v.committed = slices.Contains(r.blobIDs(now, idLength), committed)
			}
		}
	})
}
