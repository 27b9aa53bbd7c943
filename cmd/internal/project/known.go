package project

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/fs/checkpoint"
)

// Project is a project that keepfs knows of.
type Project struct {
	Dir        string
	Archive    string // its folder; "" if that is hidden under the mount
	Mounted    bool
	Gone       bool      // there is no such folder any more
	Away       bool      // its disk is not connected, or does not answer
	Retired    bool      // it is only the earlier archive of an encrypted project
	Worktree   bool      // it is a linked worktree, whose commits are elsewhere
	Checkpoint time.Time // the last one; zero without a private copy
	CopySize   int64

	record record
}

// Stored returns the projects whose archives are in the data folder, as they were last seen. It looks
// at none of their folders, so that a dead network disk holds up no hook of another project.
func Stored() (projects []Project) {
	s := look()
	for _, r := range s.records() {
		if r.archived {
			projects = append(projects, s.lastSeen(r).summed())
		}
	}
	return projects
}

// Projects returns the projects that this user has protected and that still have an archive, in
// order. It takes no lock.
func Projects() (projects []Project) {
	s := look()
	for _, r := range s.records() {
		switch p := s.asItIs(s.lastSeen(r)); {
		case p.Mounted || p.Archive != "":
			projects = append(projects, p.summed())
		case p.Gone && isGone(r.note(remountNote)):
			_ = os.RemoveAll(r.note("")) // they are of no more use
		}
	}
	slices.SortFunc(projects, func(a, b Project) int { return strings.Compare(a.Dir, b.Dir) })
	return projects
}

func (s *survey) lastSeen(r record) Project {
	p := Project{Dir: r.dir, Away: s.lacksDisk(r), Worktree: r.git != "", Retired: r.was != "", record: r}
	if mount, _ := s.mountAround(r.dir); mount == r.dir {
		owner, _ := s.recordOf(r.dir)
		p.Mounted, p.Away = owner.name == r.name, false
	}
	if r.archived {
		p.Archive = r.archive()
	}
	return p
}

// asItIs looks for the folder of p, which is as it was last seen.
func (s *survey) asItIs(p Project) Project {
	if p.Mounted { // a look into a silent mount would hang
		return p
	}
	p.Away = isSilent(p.Dir) || s.isAway(p.record)
	if !p.Away {
		p.Dir = s.whereNow(p.record)
		if p.Gone = !s.exists(p.Dir); !p.record.settled() {
			p.Archive = cmp.Or(s.archiveIn(p.Dir), p.Archive)
		}
	}
	return p
}

// silent has the folders that did not answer, so that one command waits for each only once.
var silent sync.Map

func isSilent(dir string) bool {
	_, known := silent.Load(dir)
	if !known && answers(dir) {
		return false
	}
	silent.Store(dir, true)
	return true
}

func (p Project) summed() Project {
	if p.Archive != "" {
		summary, _ := checkpoint.Summarize(p.Archive)
		p.CopySize = summary.Bytes
		if !p.Mounted {
			p.Checkpoint = summary.Time
		}
	}
	return p
}

// Known returns the folders of those Projects that can be reached.
func Known() (dirs []string) {
	for _, p := range Projects() {
		if !p.Away {
			dirs = append(dirs, p.Dir)
		}
	}
	return dirs
}

// GoneBelow returns the projects under dir whose folders are gone, and have not been replaced, in order.
func GoneBelow(dir string) (gone []string) {
	s := look()
	for _, r := range s.records() {
		if _, mounted := s.mountAround(r.dir); r.archived && r.was == "" && !mounted && proc.Within(r.dir, dir) {
			if p := s.asItIs(s.lastSeen(r)); p.Gone && p.Dir == r.dir {
				gone = append(gone, r.dir)
			}
		}
	}
	slices.Sort(gone)
	return gone
}
