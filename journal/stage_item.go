package journal

import (
	"strconv"
	"strings"
)

// stagedItem is an Item as a stage holds it. There may be a million, with long paths, so each has
// only the end of its path that an earlier item does not.
type stagedItem struct {
	Meta
	entry  uint64 // of its Source
	size   int64
	start  *stagedItem // whose path its own begins with; nil for a tree's root
	end    string
	length int32 // of its path
	tree   int32
	rare   *rareParts // nil if it has none
}

type rareParts struct {
	live, linkTo string
	content      []byte
}

// pack returns item for a stage. before is the previous item in its tree, at beforePath, or nil.
func pack(item *Item, tree int, before *stagedItem, beforePath string) *stagedItem {
	common := 0
	for common < min(len(item.Path), len(beforePath)) && item.Path[common] == beforePath[common] {
		common++
	}
	for before != nil && int(before.length) > common {
		before = before.start
	}
	packed := &stagedItem{
		Meta: item.Meta, entry: item.Source.Entry, size: item.Source.Size,
		start: before, end: item.Path, length: int32(len(item.Path)), tree: int32(tree),
	}
	if before != nil {
		packed.end = strings.Clone(item.Path[before.length:])
	}
	if item.Source.Live != "" || item.LinkTo != "" || item.Content != nil {
		packed.rare = &rareParts{item.Source.Live, item.LinkTo, item.Content}
	}
	return packed
}

func (p *stagedItem) path() string {
	path := make([]byte, p.length)
	for part := p; part != nil; part = part.start {
		copy(path[int(part.length)-len(part.end):], part.end)
	}
	return string(path)
}

func (p *stagedItem) isLink() bool { return p.rare != nil && p.rare.linkTo != "" }

// openItem is a stagedItem while it is worked on.
type openItem struct {
	Item
	staged string // its path in the stage
}

func (s *Stage) unpack(p *stagedItem) *openItem {
	item := Item{Path: p.path(), Meta: p.Meta, Source: Source{Entry: p.entry, Size: p.size}}
	if p.rare != nil {
		item.Source.Live, item.LinkTo, item.Content = p.rare.live, p.rare.linkTo, p.rare.content
	}
	return &openItem{item, strconv.Itoa(int(p.tree)) + item.Path[s.trees[p.tree][0].length:]}
}
