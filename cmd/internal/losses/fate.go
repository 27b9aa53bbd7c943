package losses

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

// A large file is compared by blocks that are spread evenly from its first byte to its last.
const sampleBlocks, sampleBlock = 32, 64 << 10

const emptied = "emptied"

// fate is what has become of one file's content in another.
type fate struct {
	share      float64 // of it that is in the other, from 0 to 1
	cut        string  // as in facts
	recompiled bool
}

func (f fate) livesOn() bool { return f.share > 0.5 && f.cut == "" }

// fateOf compares before with after, which may be nil. What cannot be read is judged by its size.
func (r *reading) fateOf(before, after *restore.Version) fate {
	switch {
	case after == nil:
		return fate{}
	case before.IsRegular() && before.Size == 0 && after.IsRegular(), !before.IsRegular() && before.Target == after.Target && before.Type() == after.Type():
		return fate{share: 1}
	case !before.IsRegular():
		return fate{}
	case !after.IsRegular():
		return fate{cut: "replaced by a " + after.Type()}
	case after.Size == 0:
		return fate{cut: emptied}
	}
	if fate, read := r.compareContent(before, after); read {
		return fate
	}
	if overAThirdLess(before.Size, after.Size) {
		return fate{cut: sizesInWords(before.Size, after.Size)}
	}
	return fate{}
}

func (r *reading) late() bool {
	return !r.query.deadline.IsZero() && time.Now().After(r.query.deadline)
}

func (r *reading) compareContent(before, after *restore.Version) (f fate, read bool) {
	if r.late() {
		return f, false
	}
	old, readOld := r.sample(before)
	later, readLater := r.sample(after)
	if !readOld || !readLater {
		return f, false
	}
	whole := int64(len(old)) == before.Size && int64(len(later)) == after.Size
	if whole && (barelyChanged(old, later) || onlyReformatted(old, later)) {
		return fate{share: 1}, true
	}
	f.recompiled = compiled(old) && compiled(later)
	asText := isText(old)
	had := amountIn(old, asText).times(float64(before.Size) / float64(len(old)))
	has := amountIn(later, asText).times(float64(after.Size) / float64(len(later)))
	switch {
	case !had.shrinksTo(has):
	case overAThirdLess(before.Size, after.Size) && whole && asText && has.substance == 0:
		f.cut = emptied
	case whole && overAThirdLess(had.lines, has.lines):
		left, _, _ := strings.Cut(text.Count(int(has.lines), "line"), " ")
		f.cut = fmt.Sprintf("went from %s to %s", text.Count(int(had.lines), "line"), left)
	case overAThirdLess(before.Size, after.Size):
		f.cut = sizesInWords(before.Size, after.Size)
	default:
		f.cut = "over a third of its content is gone"
	}
	if before.Size >= journal.Large && before.Size != after.Size {
		// What was added or removed at one end leaves the rest at its distance from the other.
		fromStart, _ := r.blocks(after, before.Size, 0)
		fromEnd, _ := r.blocks(after, before.Size, after.Size-before.Size)
		f.share = max(survivingShare(old, fromStart), survivingShare(old, fromEnd))
	}
	f.share = max(f.share, survivingShare(old, later))
	if f.cut != "" { // a sample of like lines may all be found in what is left
		f.share = min(f.share, float64(has.substance)/float64(had.substance))
	}
	return f, true
}

func sizesInWords(before, after int64) string {
	return fmt.Sprintf("went from %s to %s", text.Size(before), text.Size(after))
}

// whole returns all of a file, unless it is large or cannot be read.
func (r *reading) whole(file *restore.Version) ([]byte, bool) {
	switch {
	case file == nil || file.Size >= journal.Large:
		return nil, false
	case file.Size <= headSize:
		return r.head(file)
	}
	content := make([]byte, file.Size)
	_, err := io.ReadFull(r.source.Read(file.Source), content)
	return content, err == nil
}

// sample returns all of a small file, and blocks of a large one.
func (r *reading) sample(file *restore.Version) ([]byte, bool) {
	if file.Size < journal.Large {
		return r.whole(file)
	}
	return r.blocks(file, file.Size, 0)
}

// blocks returns those of file that lie, once shifted, where a file of the given size is sampled.
func (r *reading) blocks(file *restore.Version, size, shift int64) (sample []byte, read bool) {
	for i := range int64(sampleBlocks) {
		offset := (size-sampleBlock)*i/(sampleBlocks-1) + shift
		if offset < 0 || offset >= file.Size {
			continue
		}
		block, err := r.source.ReadAt(file.Source, offset, sampleBlock)
		if err != nil || len(block) == 0 {
			return nil, false
		}
		sample = append(sample, block...)
	}
	return sample, true
}

// hasAllLines reports whether other, which may be nil, has every line of file.
func (r *reading) hasAllLines(file, other *restore.Version) bool {
	lines, read := r.whole(file)
	others, readToo := r.whole(other)
	removed, _ := changedLines(lines, others)
	return read && readToo && removed == 0
}
