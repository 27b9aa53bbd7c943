package git

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Change is a tracked file that differs from its last commit.
type Change struct {
	Path     string // absolute
	Unstaged bool   // it differs from the index too
}

// Changes lists the changed tracked files that match the pathspecs, which are relative to the
// folder given to [Find].
func (r Repo) Changes(ctx context.Context, pathspecs ...string) ([]Change, error) {
	lines, err := r.status(ctx, append([]string{"--untracked-files=no", "--"}, pathspecs...)...)
	changes := make([]Change, len(lines))
	for i, line := range lines {
		changes[i] = Change{Path: filepath.Join(r.Root, line[3:]), Unstaged: line[1] != ' '}
	}
	return changes, err
}

// status returns porcelain records, "XY path".
func (r Repo) status(ctx context.Context, args ...string) ([]string, error) {
	// To compare a touched file, git would run the repository's clean filter on it.
	settings, _ := r.List(ctx, "config", "-z", "--show-scope", "--name-only", "--get-regexp", `^filter\.`) // fails if there are none
	var filters []string
	for i := 0; i+1 < len(settings); i += 2 {
		if scope := settings[i]; scope == "local" || scope == "worktree" {
			filter := settings[i+1][:strings.LastIndex(settings[i+1], ".")]
			filters = append(filters, filter+".clean", filter+".process", filter+".required")
		}
	}
	var out strings.Builder
	args = append([]string{"status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all"}, args...)
	if err := r.run(ctx, invocation{args: args, blank: filters, stdout: &out}); err != nil {
		return nil, err
	}
	lines := records(out.String())
	if slices.Contains(filters, "filter.lfs.clean") && slices.ContainsFunc(lines, func(line string) bool { return line[1] == 'M' }) {
		return r.withoutTouchedLFS(ctx, lines), nil
	}
	return lines, nil
}

// withoutTouchedLFS corrects a status that was made without Git LFS's filter. There, any file with
// a new time differs from the index, which holds only a pointer to its content.
func (r Repo) withoutTouchedLFS(ctx context.Context, lines []string) []string {
	const field = "oid sha256:"
	pointers, _ := r.Query(ctx, "-c", "grep.lineNumber=false", "-c", "grep.column=false", // fails if there are none
		"grep", "--cached", "-z", "-I", "--full-name", "--no-color", "--no-recurse-submodules", "-F", field, "--", ":(top,attr:filter=lfs)")
	sums := map[string]string{}
	for pointer := range strings.SplitSeq(pointers, "\n") {
		name, sum, _ := strings.Cut(pointer, "\x00"+field)
		sums[name] = sum
	}
	for i, line := range lines {
		if sum := sums[line[3:]]; line[1] == 'M' && sum != "" && hashes(filepath.Join(r.Root, line[3:]), sha256.New(), sum) {
			lines[i] = line[:1] + " " + line[2:]
		}
	}
	return slices.DeleteFunc(lines, func(line string) bool { return line[:2] == "  " })
}

// index is git's view of one working tree, by slash-separated relative path.
type index struct {
	committed map[string]bool
	edited    map[string]bool // files, and the folders above them
	ignored   map[string]bool // files, and whole folders
	// unreported is why the view is incomplete, until a scan has said so.
	unreported error
}

func (r Repo) readIndex(ctx context.Context) (*index, error) {
	x := &index{edited: map[string]bool{}, ignored: map[string]bool{}}
	lines, err := r.status(ctx, "--untracked-files=all", "--ignored=matching")
	if err != nil {
		// A folder of worktrees often has a .git file that points to their bare repository.
		if bare, _ := r.Query(ctx, "rev-parse", "--is-bare-repository"); bare == "true" {
			return x, nil
		}
		return x, err
	}
	for _, line := range lines {
		switch name := strings.TrimSuffix(line[3:], "/"); line[0] {
		case '!':
			x.ignored[name] = true
		case '?':
		default:
			x.markEdited(name)
		}
	}
	tracked, err := r.List(ctx, "ls-files", "-z", "-v", "--stage")
	x.committed = make(map[string]bool, len(tracked))
	for _, line := range tracked { // "tag mode object stage\tpath"
		head, name, _ := strings.Cut(line, "\t")
		x.committed[name] = true
		// Status is silent about files marked assume-unchanged or skip-worktree.
		if line[0] != 'H' && differs(filepath.Join(r.Root, name), strings.Fields(head)[2]) {
			x.markEdited(name)
		}
	}
	return x, err
}

func (x *index) markEdited(name string) {
	for ; name != "."; name = path.Dir(name) {
		x.edited[name] = true
	}
}

// classify sets the kind of the file called name; lacking is false if git holds it as it is.
func (x *index) classify(name string, item *Item) (lacking bool) {
	if x.edited[name] || x.committed[name] {
		item.Kind = Edited
		return x.edited[name]
	}
	for ; name != "."; name = path.Dir(name) {
		if x.ignored[name] {
			item.Kind, item.IgnoredAs = Ignored, name
		}
	}
	return true
}

// differs reports whether there is a regular file at name with other content than the blob.
func differs(name, blob string) bool {
	info, err := os.Lstat(name)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	sum := sha1.New()
	if len(blob) == 2*sha256.Size {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", info.Size())
	return !hashes(name, sum, blob)
}

// hashes reports whether sum comes to want once it has been given the file.
func hashes(name string, sum hash.Hash, want string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	_, err = io.Copy(sum, file)
	return err == nil && hex.EncodeToString(sum.Sum(nil)) == want
}
