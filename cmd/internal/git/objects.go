package git

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strconv"
	"strings"
)

// At returns the repository whose git folder is dir, for questions that need no working tree.
func At(dir string) Repo { return Repo{Root: dir, dir: dir} }

// Object is a blob, tree or commit.
type Object struct {
	ID   string
	Size int64
}

// Objects returns the object that each of names stands for, such as "HEAD:src/main.go" or an id.
// It leaves out those that the repository lacks, and all if it cannot be read.
func (r Repo) Objects(ctx context.Context, names []string) map[string]Object {
	found := map[string]Object{}
	if len(names) == 0 {
		return found
	}
	var in, out strings.Builder
	for _, name := range names {
		if !strings.ContainsAny(name, "\r\n") {
			in.WriteString(name)
		}
		in.WriteByte('\n')
	}
	args := []string{"cat-file", "--buffer", "--batch-check=%(objectname) %(objectsize)"}
	_ = r.run(ctx, invocation{args: args, stdin: strings.NewReader(in.String()), stdout: &out}) // the answers so far hold
	lines := strings.Split(out.String(), "\n")
	for i, line := range lines[:min(len(lines)-1, len(names))] {
		id, digits, _ := strings.Cut(line, " ")
		if size, err := strconv.ParseInt(digits, 10, 64); err == nil {
			found[names[i]] = Object{id, size}
		}
	}
	return found
}

// Files returns the ids of files in commit, by path: at least those at paths, and none if it cannot be read.
func (r Repo) Files(ctx context.Context, commit string, paths []string) map[string]string {
	const many = 50
	if commit == "" || len(paths) == 0 {
		return nil
	}
	if len(paths) > many { // listing all is quicker than looking for each
		paths = nil
	}
	records, _ := r.List(ctx, append([]string{"--literal-pathspecs", "ls-tree", "-r", "-z", "--full-tree", commit, "--"}, paths...)...)
	files := map[string]string{}
	for _, record := range records {
		head, name, _ := strings.Cut(record, "\t")
		files[name] = head[strings.LastIndexByte(head, ' ')+1:]
	}
	return files
}

// Holds returns those of the objects ids that a ref, a reflog or the index leads to. Any other is
// there only until git collects it.
func (r Repo) Holds(ctx context.Context, ids []string) map[string]bool {
	search := &objectSearch{wanted: map[string]bool{}, found: map[string]bool{}}
	for some := range slices.Chunk(ids, 10_000) { // git's answers are held whole
		for id := range r.Objects(ctx, some) {
			search.wanted[id] = true
		}
	}
	if len(search.wanted) > 0 {
		args := []string{"rev-list", "--objects", "--in-commit-order", "--no-object-names", "--all", "--reflog", "--indexed-objects"}
		_ = r.run(ctx, invocation{args: args, stdout: search}) // the search cuts it short
	}
	return search.found
}

// objectSearch reads a list of ids until it has seen all that are wanted.
type objectSearch struct {
	wanted, found map[string]bool
	partial       []byte
}

func (s *objectSearch) Write(p []byte) (int, error) {
	rest := append(s.partial, p...)
	for line, after, whole := bytes.Cut(rest, []byte("\n")); whole; line, after, whole = bytes.Cut(rest, []byte("\n")) {
		if s.wanted[string(line)] {
			s.found[string(line)] = true
		}
		rest = after
	}
	s.partial = rest
	if len(s.found) == len(s.wanted) {
		return len(p), io.ErrClosedPipe
	}
	return len(p), nil
}

// OnRefs returns those of the commits or tags ids whose commit some branch, tag or other ref still has.
func (r Repo) OnRefs(ctx context.Context, ids []string) map[string]bool {
	const peel = "^{commit}"
	var names []string
	for _, id := range ids {
		names = append(names, id+peel)
	}
	commits := r.Objects(ctx, names)
	var in, out strings.Builder
	for _, commit := range commits {
		in.WriteString(commit.ID + "\n")
	}
	args := []string{"rev-list", "--stdin", "--not", "--all"}
	if len(commits) == 0 || r.run(ctx, invocation{args: args, stdin: strings.NewReader(in.String()), stdout: &out}) != nil {
		return nil
	}
	onRefs := map[string]bool{}
	for name, commit := range commits {
		onRefs[strings.TrimSuffix(name, peel)] = !strings.Contains(out.String(), commit.ID)
	}
	return onRefs
}
