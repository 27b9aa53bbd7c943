package journal

import (
	"strings"
	"time"

	"github.com/keepfs/keepfs/journal/class"
	"github.com/keepfs/keepfs/journal/internal/retain"
)

// ranker tells retention what each version is. It must see every entry, in order.
type ranker struct {
	survey *survey
	tree   *class.Tree
	// By a path's hash: when work was last moved there, and the entry that made one of git's objects.
	arrivals map[uint64]time.Time
	objects  map[uint64]uint64
	lostRefs map[string]lostRefs // by object store
}

// lostRefs are the latest entries to have lost a ref: of any event, and of a pinned one.
type lostRefs struct{ any, pinned uint64 }

func (a *Archive) newRanker(tx indexTx, s *survey) *ranker {
	has := func(file string) bool {
		if _, err := a.statLive(file); err == nil {
			return true
		}
		recorded := false
		tx.eachPath(file+"\x00", func([]byte, uint64) { recorded = true })
		return recorded
	}
	files := map[string][]byte{}
	read := func(file string) []byte { // git itself would go through the mount
		const enough = 64 << 20
		if _, known := files[file]; !known {
			info, _ := a.statLive(file)
			files[file], _ = a.ReadAt(Source{Live: file, Size: info.Size}, 0, enough) // unread, it says nothing
		}
		return files[file]
	}
	byRules := class.IgnoredBy(read)
	ignored := func(folder string) bool { return byRules(folder) && !class.MayTrack(read, folder) }
	return &ranker{
		survey: s, tree: &class.Tree{Has: has, Ignored: ignored},
		arrivals: map[uint64]time.Time{}, objects: map[uint64]uint64{}, lostRefs: map[string]lostRefs{},
	}
}

// see takes in what e says about later versions.
func (r *ranker) see(e *Entry) {
	git := r.tree.Git(e.Path)
	switch {
	case git.Part == class.Object && (e.Op == Create || e.Op == Rename):
		r.objects[r.survey.hash(e.Path)] = e.ID
	case (git.Part == class.Ref || git.Part == class.Reflog) && e.Destroys() && !e.Has(Fresh|Housekeeping):
		lost := r.lostRefs[git.Objects()]
		lost.any = e.ID
		if r.survey.events[e.Event].pinned {
			lost.pinned = e.ID
		}
		r.lostRefs[git.Objects()] = lost
	case e.Op == Rename && !e.Has(Fresh) && r.tree.Generated(e.From, e.IsDir()) == "":
		r.arrivals[r.survey.hash(e.Path)] = e.Time
	}
}

// rank sets the rank of v, which is e's version, and pins it if a pinned ref may need it.
func (r *ranker) rank(e *Entry, v *retain.Version) {
	git := r.tree.Git(e.Path)
	if git.Part == class.Object && !e.Has(Fresh) {
		// A lost ref is of no use without the objects that were there at the time.
		lost, made := r.lostRefs[git.Objects()], r.objects[r.survey.hash(e.Path)]
		v.Pinned = v.Pinned || lost.pinned > made
		if lost.any > made {
			v.Rank = retain.Last
			return
		}
	}
	// A write under any of a file's names changes it under all, and what was moved is known by its home.
	shared := e.Links > 1 && (e.Op == Write || e.Op == Truncate)
	switch {
	case e.Has(Fresh), e.Has(Housekeeping), !shared && r.tree.Noise(e.Path) && r.tree.Noise(e.Home()):
		v.Rank = retain.Noise
	case r.strayed(e):
		v.Rank = retain.Middle
	case e.Has(Cache), !shared && r.tree.Generated(e.Path, false) != "" && r.tree.Generated(e.Home(), false) != "":
		v.Rank = retain.Generated
	default:
		v.Rank = retain.Middle
	}
}

// strayed reports whether e's file is work that was only moved to where it is, as by mv notes node_modules.
func (r *ranker) strayed(e *Entry) bool {
	for end := len(e.Path); end > 0 && len(r.arrivals) > 0; end = strings.LastIndexByte(e.Path[:end], '/') {
		if moved, ok := r.arrivals[r.survey.hash(e.Path[:end])]; ok && !e.Mtime.After(moved) {
			return !class.Generated(e.Path[end:])
		}
	}
	return false
}
