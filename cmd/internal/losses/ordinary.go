package losses

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"path"
	"slices"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// findTakenBack finds the files that the agent threw back by name, when they differed from what git
// has only in a few lines that it had written in the same turn, such as a line for debugging.
func (r *reading) findTakenBack(versions []*Version) {
	const few = 5
	for _, v := range versions {
		if !v.facts.thrownBack || !byAgent(v.By) || !names(r.wordsOf(v.Event), v.Home()) {
			continue
		}
		gits, read := r.whole(r.successor(v))
		own, readToo := r.whole(v.file())
		if removed, added := changedLines(own, gits); read && readToo && max(removed, added) <= few {
			v.facts.takenBack = r.turnBeganWith(v, gits)
		}
	}
}

// turnBeganWith reports whether v's file had content at some time in v's turn, and only the agent has
// changed it since.
func (r *reading) turnBeganWith(v *Version, content []byte) bool {
	changes := filter(r.entriesAt(v.Home()), func(e *journal.Entry) bool { return e.ID < v.ID && e.Op != journal.Chmod })
	held, later := v.Entry, v.Entry // held is the next entry with the file's bytes, since an append keeps none
	for _, e := range slices.Backward(changes) {
		by := r.events[e.Event]
		if !inOneTurn(by, v.By) || changedUnseen(later, by.End) {
			return false
		}
		if e.Op == journal.Create || e.Op == journal.Rename { // a save's last step
			continue
		}
		if later = e; e.Destroys() {
			held = e
		}
		if e.Size == int64(len(content)) {
			if kept, read := r.whole((&Version{Entry: held}).file()); read && bytes.HasPrefix(kept, content) {
				return true
			}
		}
	}
	return false
}

func (s *story) entriesAt(file string) (found []*journal.Entry) {
	for i := range s.entries {
		if e := &s.entries[i]; e.Home() == file {
			found = append(found, e)
		}
	}
	return found
}

// findReworked takes a file for a draft if a file tool has cut it down or rewritten it, when it differed
// from what git has only by the agent's work in the same turn.
func (r *reading) findReworked(versions []*Version) {
	bases := map[*Version]*Version{}
	for _, v := range filter(versions, func(v *Version) bool { return v.By.FileTool && v.facts.cut != emptied }) {
		for base := v; followsInTurn(base.previous, base) && inOneTurn(base.previous.By, v.By); base = base.previous {
			bases[v] = base.previous
		}
	}
	r.findInGit(slices.Collect(maps.Values(bases)))
	for v, base := range bases {
		v.facts.reworked = base.facts.inGit
	}
}

// findLastCopies finds the drafts that had stood in for a file that is now lost: a backup that
// the agent made, before it removed the original without an alarm.
func (r *reading) findLastCopies(drafts []*Version) {
	drafts = filter(drafts, func(v *Version) bool { return v.Worth == Draft && v.Size > 0 })
	if len(drafts) == 0 {
		return
	}
	bySize := map[int64][]*Version{}
	earlier := filter(r.versions, func(v *Version) bool { return v.isWork() && v.Restorable() && judge(v.facts).Worth == Lost })
	for _, v := range earlier {
		bySize[v.Size] = append(bySize[v.Size], v)
	}
	for _, draft := range drafts {
		packed, originals := isPacked(draft.Home()), bySize[draft.Size]
		if packed {
			originals = earlier
		}
		originals = filter(originals, func(v *Version) bool {
			meanwhile := v.Event < draft.Event && !v.Time.Before(draft.Mtime.Add(-clockSlack))
			return meanwhile && (packed && v.Deletes() || r.same(v, draft.file()))
		})
		if len(originals) > 0 {
			for _, v := range originals {
				v.Verdict = judge(v.facts)
			}
			r.findLosses(originals)
			draft.facts.agents = !slices.ContainsFunc(originals, (*Version).alarms)
		}
	}
}

// findTrifles finds the logs and temporary files that the guard would have let go.
func (r *reading) findTrifles(versions []*Version) {
	versions = filter(versions, func(v *Version) bool { return path.Ext(v.Home()) == ".log" || class.Disposable(v.Home(), "") })
	tracked, ignoredAs := r.gitsView(versions)
	for _, v := range versions {
		v.facts.log = !tracked[v] && isLog(v.Home(), ignoredAs[v])
		// A swap file that is not noise by now is none, and neither is a file that came from elsewhere.
		byName := class.Disposable(v.Home(), "") && !v.facts.fromElsewhere && !class.Swap(v.Home())
		v.facts.trifle = v.facts.log || !tracked[v] && byName
	}
}

// gitsView returns which of the files of versions git tracks, and the outermost file or folder by which it ignores each.
func (r *reading) gitsView(versions []*Version) (tracked map[*Version]bool, ignoredAs map[*Version]string) {
	tracked, ignoredAs = map[*Version]bool{}, map[*Version]string{}
	r.repositories.askEach(versions, func(ctx context.Context, repo *repository, versions []*Version) {
		var files, places []string
		for _, v := range versions {
			files = append(files, repo.name(v.Home()))
			places = append(places, withFolders(repo.name(v.Home()))...)
		}
		inIndex, ignored := repo.Tracked(ctx, files), repo.Ignored(ctx, slices.Compact(slices.Sorted(slices.Values(places))))
		for i, v := range versions {
			tracked[v] = inIndex[files[i]] || ctx.Err() != nil
			for _, place := range slices.Backward(withFolders(files[i])) {
				if ignored[place] {
					ignoredAs[v] = cmp.Or(ignoredAs[v], path.Clean(place))
				}
			}
		}
	})
	return tracked, ignoredAs
}

// withFolders returns file and the folders above it, which end in a slash since they may be gone.
func withFolders(file string) []string {
	places := []string{file}
	for folder := path.Dir(file); folder != "." && folder != "/"; folder = path.Dir(folder) {
		places = append(places, folder+"/")
	}
	return places
}
