package losses

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/journal"
)

// committed says whether a kept version is in one of a few commits.
type committed struct {
	client *daemon.Client
	blobs  func() map[string][]blob // by path; git is asked only once something has been lost
}

type blob struct {
	id   string
	size int64
}

func newCommitted(ctx context.Context, client *daemon.Client, commits []string) *committed {
	return &committed{client, sync.OnceValue(func() map[string][]blob {
		blobs := map[string][]blob{}
		repo, ok := git.Find(client.Dir)
		if !ok {
			return blobs
		}
		for _, commit := range append(commits, "HEAD", "refs/stash", "refs/stash^3") {
			// A missing commit, or a repository that cannot be read, gives nothing back.
			records, _ := repo.List(ctx, "-C", client.Dir, "ls-tree", "-r", "-l", "-z", "--end-of-options", commit)
			for _, record := range records {
				head, path, _ := strings.Cut(record, "\t")
				if fields := strings.Fields(head); len(fields) == 4 {
					size, _ := strconv.ParseInt(fields[3], 10, 64)
					blobs[path] = append(blobs[path], blob{fields[2], size})
				}
			}
		}
		return blobs
	})}
}

func (c *committed) has(path string, e *journal.Entry) bool {
	return slices.ContainsFunc(c.blobs()[path], func(b blob) bool {
		if b.size != e.Size {
			return false
		}
		sum := sha1.New()
		if len(b.id) == 2*sha256.Size {
			sum = sha256.New()
		}
		fmt.Fprintf(sum, "blob %d\x00", e.Size)
		content := io.Reader(strings.NewReader(e.Target))
		if e.IsRegular() {
			content = c.client.Read(journal.Source{Entry: e.ID, Size: e.Size})
		}
		_, err := io.Copy(sum, content)
		return err == nil && hex.EncodeToString(sum.Sum(nil)) == b.id
	})
}
