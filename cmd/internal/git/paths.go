package git

import (
	"context"
	"strings"
)

// Tracked returns the files in the index, by their paths from Root: at least those among paths.
func (r Repo) Tracked(ctx context.Context, paths []string) map[string]bool {
	const many = 50
	if len(paths) > many { // listing all is quicker than looking for each
		paths = nil
	}
	r.dir = r.Root
	files, _ := r.List(ctx, append([]string{"--literal-pathspecs", "ls-files", "-z", "--"}, paths...)...) // a bare repository tracks none
	return setOf(files)
}

// Ignored returns those of paths that git's rules ignore. They are from Root, and a folder's ends in a slash.
func (r Repo) Ignored(ctx context.Context, paths []string) map[string]bool {
	var in, out strings.Builder
	for _, path := range paths {
		in.WriteString("./" + path + "\x00") // or a colon would begin a pattern
	}
	r.dir = r.Root
	args := []string{"check-ignore", "--no-index", "-z", "--stdin"}
	_ = r.run(ctx, invocation{args: args, stdin: strings.NewReader(in.String()), stdout: &out}) // it fails if none is
	ignored := records(out.String())
	for i := range ignored {
		ignored[i] = strings.TrimPrefix(ignored[i], "./")
	}
	return setOf(ignored)
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
