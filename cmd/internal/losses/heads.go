package losses

import (
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

// headSize is how much of a file is read in one call, and remembered.
const headSize = 1 << 20

// heads are the beginnings of the files that were read last.
type heads struct {
	bySource map[journal.Source][]byte
	bytes    int
}

// maxHeads bounds the bytes in heads.
const maxHeads = 16 << 20

func (h *heads) add(source journal.Source, head []byte) {
	const perHead = 1 << 10 // so that the map stays small too
	if h.bySource == nil || h.bytes > maxHeads {
		*h = heads{bySource: map[journal.Source][]byte{}}
	}
	h.bySource[source], h.bytes = head, h.bytes+len(head)+perHead
}

// head returns the beginning of a file, or a symlink's target, and whether it could be read.
func (r *reading) head(file *restore.Version) ([]byte, bool) {
	if !file.IsRegular() || file.Size == 0 {
		return []byte(file.Target), true
	}
	if head, known := r.heads.bySource[file.Source]; known {
		return head, true
	}
	head, err := r.source.ReadAt(file.Source, 0, headSize)
	if err != nil || int64(len(head)) < min(file.Size, headSize) {
		return nil, false
	}
	r.heads.add(file.Source, head)
	return head, true
}

// readAhead gets the small ones of files, which may be nil, in one call: each call to a mount's
// daemon takes longer than reading one.
func (r *reading) readAhead(files []*restore.Version) {
	const small = 64 << 10
	var sources []journal.Source
	asked, room := map[journal.Source]bool{}, int64(maxHeads/2)
	for _, file := range files {
		if file != nil && file.IsRegular() && file.Size <= min(small, room) && r.heads.bySource[file.Source] == nil && !asked[file.Source] {
			sources, asked[file.Source], room = append(sources, file.Source), true, room-file.Size
		}
	}
	if len(sources) == 0 {
		return
	}
	contents, _ := r.source.ReadMany(sources) // head asks again for what is missing
	for i, content := range contents {
		if int64(len(content)) == sources[i].Size {
			r.heads.add(sources[i], content)
		}
	}
}
