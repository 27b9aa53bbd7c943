package journal

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// operation is something with durable steps. It starts from the files of newFurnishedProject.
type operation struct {
	name   string
	run    func(*project) error
	prunes string // the version that it is meant to take
}

func operations() []operation {
	return []operation{
		{name: "unlink", run: func(p *project) error { return p.unlink("plain", 0) }},
		{name: "unlink a link", run: func(p *project) error { return p.unlink("linked", 0) }},
		{name: "rename onto a file", run: func(p *project) error { return p.rename("linked", "plain") }},
		{name: "rename onto a link", run: func(p *project) error { return p.rename("plain", "linked") }},
		{name: "overwrite", run: func(p *project) error { return p.overwrite("plain", "new") }},
		{name: "shorten", run: func(p *project) error { return p.shorten("plain", 2) }},
		{name: "prune", prunes: "secret=hush", run: func(p *project) error {
			_, err := p.Prune(Policy{MaxSize: NoLimit, Scope: Scope{Paths: []string{"secret", "large secret"}}})
			return err
		}},
		{name: "overwrite a large file", run: func(p *project) error { return p.overwrite("large", "new") }},
		{name: "cut a version", run: func(p *project) error {
			if err := p.rename("plain", "large"); err != nil {
				return err
			}
			return p.cutSome(time.Time{})
		}},
		{name: "become a repository", run: func(p *project) error {
			p.write(".git/HEAD", "")
			p.closeIndex()
			return p.shieldFromGit()
		}},
		{name: "restore", run: func(p *project) error { return p.putBack(false) }},
		{name: "restore without room", run: func(p *project) error { return p.putBack(true) }},
	}
}

func newFurnishedProject(t *testing.T) *project {
	p := newProject(t)
	p.lose("old", "kept before", 0)
	p.lose("secret", "hush", 0)
	for name, content := range map[string]string{"large secret": "hush", "large": "large bytes"} {
		p.write(name, content)
		p.must(os.Truncate(p.path(name), Large)) // so the two share the piece of a hole
	}
	p.must(p.overwrite("large secret", ""))
	p.write("plain", "plain bytes")
	p.write("linked", "linked bytes")
	p.must(os.Link(p.path("linked"), p.path("twin")))
	p.close()
	return p
}

// putBack restores the first entry's file. With borrow, it does so as on a full disk.
func (p *project) putBack(borrow bool) (err error) {
	e := p.entries()[0]
	item := Item{Path: e.Path, Meta: e.Meta, Source: Source{Entry: e.ID, Size: e.Size}}
	stage, err := p.NewStage([][]Item{{item}})
	p.must(err)
	defer func() { err = errors.Join(err, stage.Close()) }()
	if borrow {
		err = stage.borrow(&openItem{item, "0"}, Location{stage.dir, "0"})
	} else {
		_, err = stage.Build(func(int) {})
	}
	if err != nil {
		return err
	}
	return stage.Place(p.event, 0, Location{p.root, e.Path}, nil)
}

// runWith runs op on the closed project, calling fault at each step. It returns the steps' labels.
func (p *project) runWith(op operation, fault func(step int) error) (labels []string) {
	p.reopen(Options{})
	p.must(p.Mounted())
	p.begin(op.name)
	var mu sync.Mutex
	p.fault = func(label string) error {
		mu.Lock()
		defer mu.Unlock()
		labels = append(labels, label)
		return fault(len(labels) - 1)
	}
	_ = op.run(p) // whether it fails or gets by, nothing may be lost
	p.fault = nil
	return labels
}

func (p *project) hasLostNothing(op operation) {
	p.Helper()
	p.isSound()
	found := p.versions()
	for _, name := range []string{"old", "plain", "linked", "large"} {
		found = append(found, name+"="+p.read(name))
	}
	for _, e := range p.entries() {
		if e.Op == Rename {
			found = append(found, e.From+"="+p.read(e.Path))
		}
		if e.Op == Rename && p.read(e.From) != "" || e.Op == Unlink && e.Event > 1 && p.read(e.Path) != "" || e.Has(Orphan) {
			p.Errorf("the log has a change that was not made: %+v", e)
		}
	}
	for i := range found {
		found[i] = strings.TrimRight(found[i], "\x00")
	}
	for _, want := range []string{"old=kept before", "secret=hush", "large secret=hush", "plain=plain bytes", "linked=linked bytes", "large=large bytes"} {
		if pruned := op.prunes != "" && strings.HasSuffix(want, op.prunes); !pruned && !slices.Contains(found, want) {
			p.Errorf("%q is not among %q", want, found)
		}
	}
	p.must(p.retireCopies())
	if left, err := listFolder(p.scratch); err != nil || len(left) > 0 {
		p.Errorf("scratch holds %q: %v", left, err)
	}
}

func eachStep(t *testing.T, test func(p *project, op operation, step int)) {
	t.Parallel()
	for _, op := range operations() {
		for step, label := range newFurnishedProject(t).runWith(op, func(int) error { return nil }) {
			t.Run(fmt.Sprintf("%s/%d %s", op.name, step, label), func(t *testing.T) {
				t.Parallel()
				test(newFurnishedProject(t), op, step)
			})
		}
	}
}

func TestAFailedStepLosesNothing(t *testing.T) {
	eachStep(t, func(p *project, op operation, failing int) {
		p.runWith(op, func(step int) error {
			if step == failing {
				return syscall.EIO
			}
			return nil
		})
		p.close()
		indexed := p.read("_archive/index.db")+p.read("_archive/.git/index.db") != ""
		p.reopen(Options{})
		if !indexed { // it could only be built in memory, which Verify rightly reports once
			p.verify(false)
		}
		p.hasLostNothing(op)
	})
}

const (
	crashVariable = "KEEPFS_TEST_CRASH" // step, operation and folder, a line each
	crashStatus   = 99
)

// The crash is real, so that no deferred call tidies up: the test runs itself, and exits at once.
func TestACrashAtAnyStepLosesNothing(t *testing.T) {
	if order := strings.Split(os.Getenv(crashVariable), "\n"); len(order) == 3 {
		op := operations()[slices.IndexFunc(operations(), func(op operation) bool { return op.name == order[1] })]
		(&project{T: t, folder: order[2]}).runWith(op, func(step int) error {
			if fmt.Sprint(step) == order[0] {
				os.Exit(crashStatus)
			}
			return nil
		})
		return
	}
	eachStep(t, func(p *project, op operation, step int) {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), fmt.Sprintf("%s=%d\n%s\n%s", crashVariable, step, op.name, p.folder))
		if output, err := child.CombinedOutput(); child.ProcessState.ExitCode() != crashStatus {
			p.Fatalf("it did not crash: %v\n%s", err, output)
		}
		p.reopen(Options{})
		p.hasLostNothing(op)
		p.hasNoSparePiece()
		p.lose("later", "after the crash", 0)
		p.hasLostNothing(op)
	})
}

func TestEveryDurableStepIsTried(t *testing.T) {
	if !sys.LocksFolders {
		t.Skip("no archive moves here")
	}
	var tried []string
	for _, op := range operations() {
		tried = append(tried, newFurnishedProject(t).runWith(op, func(int) error { return nil })...)
	}
	sources, _ := filepath.Glob("*.go")
	for _, name := range sources {
		source, _ := os.ReadFile(name)
		for _, match := range regexp.MustCompile(`\.(?:step|attempt)\("([^"]+)"\)`).FindAllStringSubmatch(string(source), -1) {
			if !slices.Contains(tried, match[1]) {
				t.Errorf("no operation reaches the step %q in %s", match[1], name)
			}
		}
	}
}
