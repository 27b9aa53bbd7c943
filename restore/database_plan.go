package restore

import (
	"cmp"
	"os"
	"path"
	"slices"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
	"github.com/keepfs/keepfs/restore/internal/inuse"
	"github.com/keepfs/keepfs/restore/sqlite"
)

// clearJournals removes from dir the journals that do not belong to the databases that are to be
// there. They go first, so that a recovery which is cut short leaves none beside the wrong one.
func (p *planner) clearJournals(dir *file, dirPath string) {
	var stale []string
	for database, wanted := range p.databases {
		if parentOf(database) == dirPath && p.scope.Covers(database) {
			stale = append(stale, wanted.stale...)
		}
	}
	slices.Sort(stale)
	for _, file := range stale {
		if f := p.occupant(dir, path.Base(file)); f != nil && f.path == file {
			p.clear(f)
		}
	}
}

// databasesOf returns the paths of the databases of which step may change or move a file.
func (step *Step) databasesOf() (databases []string) {
	if !step.IsDir() && step.Action != SetRef {
		for _, file := range []string{step.Path, step.From} {
			if database, _ := class.DatabaseOf(file); file != "" {
				databases = append(databases, database)
			}
		}
	}
	return append(databases, step.holds...)
}

// databasesIn returns the paths of the databases in today's folder dir.
func (p *planner) databasesIn(dir *file) (databases []string) {
	for _, name := range p.disk.names(dir) {
		if f := p.disk.child(dir, name); f.IsDir() {
			databases = append(databases, p.databasesIn(f)...)
		} else if p.databases[f.path] != nil || p.isDatabase(nodeOf(f)) {
			databases = append(databases, f.path)
		}
	}
	return databases
}

// spareDatabases takes back all steps on a database that they would harm. A program that has one
// open goes on with its own idea of the files, and a copy that may be torn is no match for a whole one.
func (p *planner) spareDatabases() {
	today, seen, spared := newTree(p.disk), map[string]bool{}, map[string]bool{}
	for i := range p.Steps {
		step := &p.Steps[i]
		for _, database := range step.databasesOf() {
			wanted := p.databases[database]
			displaces := step.Replace || step.Action == Remove || step.Action == Move
			if seen[database] || !displaces && (wanted == nil || step.Action != Place) {
				continue
			}
			seen[database] = true
			now := stateIn(today, database)
			if wanted == nil && !p.isDatabase(now[0]) {
				continue
			}
			p.touched[database] = true
			problem := p.harmTo(database, wanted, now)
			if problem.Why == "" {
				p.unopened = append(p.unopened, problem)
				continue
			}
			spared[database] = true
			if wanted == nil || step.IsDir() || !p.disk.sameDatabase(wanted.files, now) {
				p.Problems, p.postponed = append(p.Problems, problem), true
			}
		}
	}
	if len(spared) > 0 {
		p.dropSteps(spared)
	}
}

// harmTo says why the database, whose files are now, must stay as it is. wanted may be nil.
func (p *planner) harmTo(database string, wanted *wantedDatabase, now state) Problem {
	problem := Problem{Path: database, Why: p.project.whoHasOpen(database)}
	if wanted != nil && wanted.files[0] != nil {
		problem.Copy = wanted.entry
	} else if n := p.tree.get(database); n != nil {
		problem.Copy = n.source.Entry
	}
	if problem.Why == "" && now[0] != nil && wanted != nil && wanted.files.torn() {
		problem.Why = "that version of the database was being written while it was copied, and may not be whole, so today's was left as it is"
	}
	return problem
}

// openLive opens a file of today's tree for reading, or returns nil. Locks belong to a process, so
// closing it again takes none from another.
func (p *Project) openLive(file string) *os.File {
	at, err := journal.Locate(p.Root, file)
	if err != nil {
		return nil
	}
	defer at.Close()
	if info, err := at.Info(); err != nil || !info.IsRegular() {
		return nil
	}
	opened, _ := at.Open()
	return opened
}

func (p *planner) isDatabase(n *node) bool {
	if n == nil || !mayBeDatabase(&n.Meta) {
		return false
	}
	file := p.project.openLive(n.origin.path)
	defer file.Close()
	return file != nil && sqlite.HasHeader(file)
}

// whoHasOpen says that another program has one of a database's files open, or returns "".
func (p *Project) whoHasOpen(database string) string {
	var opened []*os.File
	files := class.DatabaseFiles(database)
	for _, name := range append(files[:], database+class.SharedMemory) {
		if file := p.openLive(name); file != nil {
			defer file.Close()
			opened = append(opened, file)
		}
	}
	user, open := inuse.By(opened)
	if !open {
		return ""
	}
	return cmp.Or(user, "a program") + " has this database open, so it was left as it is. Stop that, and run this again"
}

// openedSince returns the databases that a program has opened since the plan was made. Staging a large
// one takes a while, and so may a person who is asked to confirm.
func (plan *Plan) openedSince() (problems []Problem) {
	for _, problem := range plan.unopened {
		if problem.Why = plan.goal.project.whoHasOpen(problem.Path); problem.Why != "" {
			problems = append(problems, problem)
		}
	}
	return problems
}

// tiedTo returns which steps cannot be taken if some databases stay as and where they are: those on
// the databases, the removal of the folders above, and all that relies on a move which is left out.
func (plan *Plan) tiedTo(databases map[string]bool) []bool {
	tied := make([]bool, len(plan.Steps))
	var unmoved []string
	for known := -1; len(databases) > 0 && known < len(unmoved); {
		known = len(unmoved)
		for i := range plan.Steps {
			step := &plan.Steps[i]
			if tied[i] || !step.harms(databases) && !slices.ContainsFunc(unmoved, step.reliesOn) {
				continue
			}
			tied[i] = true
			if step.Action == Move {
				unmoved = append(unmoved, step.From, step.Path)
			} else if step.Action == Place && step.IsDir() { // other moves may lead into it
				unmoved = append(unmoved, step.Path)
			}
		}
	}
	return tied
}

func (step *Step) harms(databases map[string]bool) bool {
	for database := range databases {
		if slices.Contains(step.databasesOf(), database) || step.Action == Remove && journal.Under(database, step.Path) {
			return true
		}
	}
	return false
}

// reliesOn reports whether step changes place, or something in or above it.
func (step *Step) reliesOn(place string) bool {
	overlaps := func(path string) bool { return journal.Under(path, place) || journal.Under(place, path) }
	return overlaps(step.Path) || step.Action == Move && overlaps(step.From)
}

// dropSteps leaves out the steps that are tied to some databases.
func (p *planner) dropSteps(databases map[string]bool) {
	var steps []Step
	for i, tied := range p.tiedTo(databases) {
		if tied {
			delete(p.touched, p.Steps[i].Path)
		} else {
			steps = append(steps, p.Steps[i])
		}
	}
	p.Steps = steps
	for database := range databases {
		delete(p.touched, database)
	}
	var trees [][]journal.Item
	for i := range p.Steps {
		if step := &p.Steps[i]; step.Action == Place {
			step.Tree, trees = len(trees), append(trees, p.Trees[step.Tree])
		}
	}
	p.Trees = trees
}

// brokenDatabases are those of which a file could not be staged or changed.
// Their other steps are not taken.
type brokenDatabases map[string]bool

func (b brokenDatabases) note(g *Goal, file string) {
	if database, _ := class.DatabaseOf(file); g.databases[database] != nil {
		b[database] = true
	}
}

func (b brokenDatabases) stop(step *Step) bool {
	return len(b) > 0 && slices.ContainsFunc(step.databasesOf(), func(database string) bool { return b[database] })
}
