//go:build linux

package main

import (
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// workday is a random history of accidents, of work that goes on before anybody notices, and of
// recoveries. Its things are refs, stashes and files, each by its name.
type workday struct {
	gitWorld
	random *rand.Rand
	made   int
	// lost has each thing that an accident took, as it was, and event the number of that accident.
	lost  snapshot
	event map[string]uint64
	// worked has those of lost whose name later work has taken.
	worked map[string]bool
}

// things returns the commit of each ref and stash, and the content of each note.
func (d *workday) things() snapshot {
	things := snapshot(d.refs())
	for name := range d.snapshot() {
		if strings.HasPrefix(name, "note") {
			things[name] = d.read(name)
		}
	}
	return things
}

func (d *workday) do(script string) {
	d.Helper()
	d.Log(script)
	d.does(script)
}

// fresh returns a name, and a command's words for a commit, that nothing else has.
func (d *workday) fresh() (name, commit string) {
	d.made++
	return fmt.Sprint("n", d.made), fmt.Sprintf("$(git commit-tree -m n%d -p HEAD HEAD^{tree})", d.made)
}

// pick returns one of the names in things that wanted accepts, or "".
func (d *workday) pick(things snapshot, wanted func(string) bool) string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(things)), func(name string) bool { return !wanted(name) })
	if len(names) == 0 {
		return ""
	}
	return names[d.random.IntN(len(names))]
}

// goodWork returns commands that lose nothing. The first four each make a thing.
func (d *workday) goodWork() []string {
	branch, tip := d.fresh()
	tag, tagged := d.fresh()
	name, commit := d.fresh()
	return []string{
		"git branch " + branch + " " + tip,
		"git tag -am tag " + tag + " " + tagged,
		fmt.Sprintf("git stash store -m %[1]s $(git commit-tree -m %[1]s -p HEAD -p %s HEAD^{tree})", name, commit),
		fmt.Sprintf("seq -f '%[1]s %%g' 20 > note-%[1]s", name),
		"git commit -q --allow-empty -m " + name,
		"git reflog expire --expire=now HEAD && git gc -q --prune=now",
	}
}

func (d *workday) work() {
	commands := d.goodWork()
	d.do(commands[d.random.IntN(len(commands))])
}

func (d *workday) accident() {
	things := d.things()
	name := d.pick(things, func(name string) bool {
		_, tried := d.event[name]
		return name != "refs/heads/main" && !tried
	})
	switch message, isStash := strings.CutPrefix(name, "stash "); {
	case name == "":
		return
	case isStash:
		d.do("git stash drop -q $(git stash list --format='%gd %gs' | awk '$2 == \"" + message + "\" {print $1}')")
	case strings.HasPrefix(name, "refs/"):
		d.do("git update-ref -d " + name)
	default:
		d.do([]string{"rm ", "echo junk > ", ": > "}[d.random.IntN(3)] + name)
	}
	d.lost[name], d.event[name] = things[name], d.newestEvent()
}

// workOver has the user go on where something was lost.
func (d *workday) workOver() {
	name := d.pick(d.lost, func(name string) bool { return !strings.HasPrefix(name, "stash ") && !d.worked[name] })
	text, commit := d.fresh()
	switch {
	case name == "":
		return
	case strings.HasPrefix(name, "refs/"):
		d.do("git update-ref --create-reflog " + name + " " + commit)
	case d.exists(name) && d.random.IntN(2) == 0:
		d.do("git add " + name + " && git commit -qm " + text)
	default:
		d.do("echo " + text + " >> " + name)
	}
	d.worked[name] = true
}

// recover runs a recovery, which must bring back just those of the lost things that back accepts.
func (d *workday) recover(status int, back func(name string) bool, args ...string) result {
	d.Helper()
	want := d.things()
	for name, was := range d.lost {
		if back(name) {
			want[name] = was
		}
	}
	r := d.expect(status, append([]string{"keepfs"}, args...)...)
	d.Logf("keepfs %s\n%s", args, r.output())
	d.has(want)
	return r
}

func (d *workday) has(want snapshot) {
	d.Helper()
	if differences := want.differences(d.things()); differences != "" {
		d.Fatalf("it is not as it should be:\n%s", differences)
	}
	d.sh("git fsck && git diff --quiet --cached")
}

// undoOne takes back one accident by its number. An undo knows nothing of a file's later commits.
func (d *workday) undoOne() {
	name := d.pick(d.lost, func(name string) bool { return !d.worked[name] || strings.HasPrefix(name, "refs/") })
	switch {
	case name == "":
	case d.worked[name]:
		d.recover(3, func(string) bool { return false }, "undo", fmt.Sprint(d.event[name]))
	default:
		d.recover(0, func(other string) bool { return other == name }, "undo", fmt.Sprint(d.event[name]))
		delete(d.lost, name)
	}
}

// mendAll recovers all that is lost: first what it can, and then the rest by force.
func (d *workday) mendAll() {
	status, before := 0, d.things()
	if len(d.worked) > 0 {
		status = 3
	}
	spared := func(name string) bool { return !d.worked[name] }
	recovered := d.recover(status, spared, "restore", "--lost").stdout
	if len(d.lost) > len(d.worked) && d.random.IntN(2) == 0 {
		d.follow(recovered, "To take this back: ")
		d.has(before)
		d.recover(status, spared, "restore", "--lost")
	}
	if status != 0 {
		d.recover(0, func(string) bool { return true }, "restore", "--lost", "--force")
	}
	d.says(d.keepfs("lost").stdout, "No open losses")
	clear(d.lost)
	clear(d.worked)
}

func TestRecoveriesSpareLaterWorkInEveryLayout(t *testing.T) {
	t.Parallel()
	for round := range (*seeds + 2) / 3 { // a round is six histories
		inEveryLayout(t, func(w gitWorld) {
			w.Logf("to repeat: -run '^%s' -seed %d -seeds %d", t.Name(), *firstSeed, *seeds)
			history := uint64(crc32.ChecksumIEEE([]byte(w.Name())))
			d := &workday{gitWorld: w, random: rand.New(rand.NewPCG(*firstSeed+round, history)), lost: snapshot{}, event: map[string]uint64{}, worked: map[string]bool{}}
			w.sh(strings.Join(slices.Concat(d.goodWork()[:4], d.goodWork()[:4], []string{w.tidy, w.begin}), " && "))
			moves := []func(){d.work, d.work, d.work, d.accident, d.accident, d.workOver, d.undoOne}
			for range 2 {
				d.accident()
				for range 7 {
					moves[d.random.IntN(len(moves))]()
				}
				d.mendAll()
			}
			w.keepfs("verify")
		})
	}
}
