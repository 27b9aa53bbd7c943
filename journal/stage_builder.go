package journal

import (
	"strconv"
	"strings"
)

func (s *Stage) locate(staged string) (Location, error) {
	top, _, _ := strings.Cut(staged, "/")
	tree, _ := strconv.Atoi(top) // unpack has put it there
	return Locate(s.dirOf(tree), staged)
}

func (s *Stage) at(staged string, use func(Location) error) error {
	at, err := s.locate(staged)
	if err != nil {
		return err
	}
	defer at.Close()
	return use(at)
}

// builder is one goroutine at work in a stage. It keeps open the folder that it is in.
type builder struct {
	*Stage
	folder string // its path in the stage, with a slash
	dir    int
}

func (s *Stage) newBuilder() *builder { return &builder{Stage: s, dir: noFolder} }

func (b *builder) leave() { closeFolder(&b.dir) }

// enter opens the folder of a path in the stage, and returns that path's place there.
func (b *builder) enter(staged string) (Location, error) {
	folder := staged[:strings.LastIndexByte(staged, '/')+1]
	if b.dir == noFolder || folder != b.folder || folder == "" { // the trees' roots may be on different disks
		b.leave()
		at, err := b.locate(staged)
		if err != nil {
			return at, err
		}
		b.folder, b.dir = folder, at.Dir
	}
	return Location{b.dir, staged[len(folder):]}, nil
}

// try builds item, or notes why that has failed.
func (b *builder) try(item *openItem, build func(Location) error) {
	defer b.done.Add(1)
	at, err := b.enter(item.staged)
	switch {
	case err != nil:
	case item.IsRegular() && item.LinkTo == "":
		err = build(at)
	default:
		err = b.archive.withReserve(func() error { return build(at) })
	}
	if err != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.Failed[item.Path] = strings.ReplaceAll(err.Error(), "\n", "; ")
	}
}
