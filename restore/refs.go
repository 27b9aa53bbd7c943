package restore

import (
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/journal"
)

// The names of some refs, and of the files in a git folder that hold many.
const (
	Stash      = "refs/stash"
	head       = "HEAD"
	stashLog   = "logs/refs/stash"
	packedRefs = "packed-refs"
	tablesList = "reftable/tables.list"
)

// symbolic begins the value of a ref that names another.
const symbolic = "ref: "

// RefChange is a step of one of git's refs. From and To are commits, or "ref: NAME" for a symbolic
// ref, or "" where it does not exist. Each stash is a ref of its own, and all are called Stash.
type RefChange struct {
	Repository string // the path of its git folder
	Name       string // in full, such as refs/heads/main
	From, To   string
}

// Users reports whether c is of a branch, a tag or a stash. Git looks after the other refs.
func (c RefChange) Users() bool {
	return strings.HasPrefix(c.Name, "refs/heads/") || strings.HasPrefix(c.Name, "refs/tags/") || c.Name == Stash
}

// Files returns the paths of the files that may hold c's ref, the likeliest first.
func (c RefChange) Files() []string {
	files := []string{join(c.Repository, c.Name), join(c.Repository, packedRefs), join(c.Repository, tablesList)}
	if c.Name == Stash { // the ref itself is only the newest
		return slices.Insert(files, 0, join(c.Repository, stashLog))
	}
	return files
}

// key is c's key in refs.values.
func (c RefChange) key() string {
	if c.Name == Stash {
		return stashKey(max(c.From, c.To))
	}
	return c.Name
}

func stashKey(commit string) string { return Stash + " " + commit }

// refs are one repository's at one time, whether they are loose, packed or in a reftable.
type refs struct {
	values  map[string]string
	stashes []string // oldest first
	// unread has the names whose own file is no longer kept, and "" if a file of many is not.
	unread map[string]bool
}

// knows reports whether the value of key is known, or that there is none.
func (r *refs) knows(key string) bool {
	name, _, _ := strings.Cut(key, " ")
	return !r.unread[name] && (r.values[key] != "" || !r.unread[""])
}

// checkedOut returns the commit of HEAD, or "" if its branch does not exist.
func checkedOut(values map[string]string) string {
	if branch, attached := strings.CutPrefix(values[head], symbolic); attached {
		return values[branch]
	}
	return values[head]
}

// changesTo returns the steps from r to later that are certain, with stashes oldest first.
func (r *refs) changesTo(later *refs, repository string) (changes []RefChange) {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(r.values)), maps.Keys(later.values))
	keys = slices.DeleteFunc(keys, func(key string) bool {
		return r.values[key] == later.values[key] || !r.knows(key) || !later.knows(key)
	})
	age := func(key string) int { return slices.Index(r.stashes, r.values[key]) }
	slices.Sort(keys)
	keys = slices.Compact(keys)
	slices.SortStableFunc(keys, func(a, b string) int { return age(a) - age(b) })
	for _, key := range keys {
		name, _, _ := strings.Cut(key, " ")
		changes = append(changes, RefChange{repository, name, r.values[key], later.values[key]})
	}
	return changes
}

// refReader reads the refs of the git folder dir from any tree, and each file only once.
type refReader struct {
	project *Project
	dir     string
	texts   map[journal.Source]string
}

func (p *Project) refReader(dir string) *refReader {
	return &refReader{p, dir, map[journal.Source]string{}}
}

// refsToday reads the refs of the git folder dir from the disk.
func (p *Project) refsToday(dir string) *refs { return p.refReader(dir).read(newTree(newDisk(p))) }

func (reader *refReader) read(t *tree) *refs {
	r := &refs{values: map[string]string{}, unread: map[string]bool{}}
	// text returns the content of a file that holds the ref called name or, for "", many.
	text := func(file, name string) string {
		n := t.get(join(reader.dir, file))
		if n == nil {
			return ""
		}
		if _, read := reader.texts[n.source]; !read && n.missing == "" {
			reader.texts[n.source] = reader.project.text(n)
		}
		if int64(len(reader.texts[n.source])) != n.Size || n.missing != "" {
			r.unread[name] = true
			return ""
		}
		return reader.texts[n.source]
	}
	for line := range strings.Lines(text(packedRefs, "")) {
		if commit, name, ok := strings.Cut(strings.TrimSpace(line), " "); ok && commit != "#" {
			r.values[name] = commit
		}
	}
	loose := []string{head}
	t.walk(journal.Scope{Paths: []string{join(reader.dir, "refs")}}, func(file string, n *node) bool {
		if n.IsRegular() && path.Ext(file) != ".lock" {
			loose = append(loose, strings.TrimPrefix(file[len(reader.dir):], "/"))
		}
		return true
	})
	var tables []string
	for _, table := range tablesIn("", text(tablesList, "")) {
		tables = append(tables, text(table, ""))
		readReftable(tables[len(tables)-1], r.values)
		if t.get(join(reader.dir, table)) == nil {
			r.unread[""] = true
		}
	}
	if r.unread[""] { // a newer table may have overruled any of them
		clear(r.values)
	}
	if t.get(join(reader.dir, tablesList)) != nil { // the loose files are dummies then
		loose = nil
	}
	for _, name := range loose {
		if value := strings.TrimSpace(text(name, name)); value != "" {
			r.values[name] = value
		}
	}
	if newest := r.values[Stash]; newest != "" {
		delete(r.values, Stash)
		r.stashes = slices.Concat(stashesIn(tables), commitsInLog(text(stashLog, Stash)), []string{newest})
		for _, commit := range r.stashes {
			r.values[stashKey(commit)] = commit
		}
	}
	return r
}

// commitsInLog returns the commit to which each line of a reflog leads.
func commitsInLog(log string) (commits []string) {
	for line := range strings.Lines(log) {
		if fields := strings.Fields(line); len(fields) > 1 {
			commits = append(commits, fields[1])
		}
	}
	return commits
}

// text returns the bytes of n, which may be nil, as far as they can be read.
func (p *Project) text(n *node) string {
	const enough = 64 << 20
	if n == nil || !n.IsRegular() || n.missing != "" {
		return ""
	}
	content, _ := io.ReadAll(io.LimitReader(p.Read(n.source), enough)) // callers see that it is short
	return string(content)
}

// isRepository reports whether git would take the folder dir of t for a git folder.
func isRepository(t *tree, dir string) bool {
	return !slices.ContainsFunc([]string{head, "objects", "refs"}, func(name string) bool { return t.get(join(dir, name)) == nil })
}

// IsRepository reports whether dir is a git folder today.
func (p *Project) IsRepository(dir string) bool { return isRepository(newTree(newDisk(p)), dir) }
