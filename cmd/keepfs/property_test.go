//go:build linux

package main

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
)

var (
	firstSeed = flag.Uint64("seed", defaultSeed(), "the first seed of the property tests; by default a new one, but 1 in CI")
	seeds     = flag.Uint64("seeds", 3, "how many seeds each property test tries")
)

func defaultSeed() uint64 {
	if os.Getenv("CI") != "" {
		return 1
	}
	return rand.Uint64N(1 << 32)
}

// story is a project's random history. Its model is a plain folder, which gets the same calls.
type story struct {
	*world
	model   *world
	random  *rand.Rand
	moments []moment
	// unmounted has checkpoints take the place of the mount.
	unmounted bool
}

// moment is the project between two events.
type moment struct {
	at    string
	state snapshot
}

func eachSeed(t *testing.T, test func(t *testing.T, seed uint64)) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			test(t, seed)
		})
	}
}

// newStory mounts a project that already has some files.
func newStory(w *world, seed uint64) *story { return beginStory(w, seed, false) }

func beginStory(w *world, seed uint64, unmounted bool) *story {
	w.Logf("to repeat: -run '^%s' -seed %d", strings.Split(w.Name(), "/")[0], *firstSeed)
	s := &story{world: w, model: w.in("../model"), random: rand.New(rand.NewPCG(seed, 0)), unmounted: unmounted}
	w.must(os.Mkdir(s.model.project, 0o755))
	for range 12 {
		c := s.randomCall([]string{"mkdir", "create", "create"})
		c.outcomeIn(s.model.project)
		c.outcomeIn(w.project)
		w.Logf("before the mount: %s", c)
	}
	if !unmounted {
		w.mount()
	}
	s.mark()
	return s
}

func (s *story) mark() {
	if s.unmounted {
		s.keepfs("checkpoint")
	}
	s.moments = append(s.moments, moment{instant(), s.snapshot()})
}

func everyOp() []string {
	return []string{
		"create", "create", "create", "mkdir", "mkdir", "append", "write", "truncate", "punch", "allocate", "mmap", "copy-range",
		"rename", "rename", "rename", "exchange", "remove", "remove-all", "chmod", "touch", "symlink", "link", "link",
	}
}

// advance adds events of one or more calls, each of which must go as it does in the model.
func (s *story) advance(events int) {
	for range events {
		var calls []call
		var want string
		for range []int{1, 1, 2, 3, 10}[s.random.IntN(5)] {
			c := s.randomCall(everyOp())
			outcome := c.outcomeIn(s.model.project)
			calls, want = append(calls, c), want+outcome
			s.Logf("to moment %d: %s: %s", len(s.moments), c, strings.TrimSpace(outcome))
		}
		if got := s.event(calls...); got != want {
			s.Fatalf("on the mount the calls gave\n%sand in a plain folder\n%s", got, want)
		}
		s.mark()
		if differences := s.model.snapshot().timeless().differences(s.moments[len(s.moments)-1].state.timeless()); differences != "" {
			s.Fatalf("the mount differs from a plain folder:\n%s", differences)
		}
	}
}

func (s snapshot) timeless() snapshot {
	bare := snapshot{}
	for name, description := range s {
		bare[name] = description
		if description[0] == '-' {
			bare[name] = description[:strings.LastIndexByte(description, ' ')]
		}
	}
	return bare
}

// randomCall draws from few names, so that calls often meet at one path.
func (s *story) randomCall(ops []string) call {
	pick := func(from []string) string { return from[s.random.IntN(len(from))] }
	var files, folders, links []string
	s.must(fs.WalkDir(os.DirFS(s.model.project), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
		case entry.IsDir():
			folders = append(folders, path)
		case entry.Type().IsRegular():
			files = append(files, path)
		default:
			links = append(links, path)
		}
		return err
	}))
	anywhere := func() string { return filepath.Join(pick(append(folders, ".")), pick([]string{"a", "b", "c", "d"})) }
	all := slices.Concat(files, folders, links)
	c := call{Op: pick(ops), Offset: s.random.Int64N(12_000), Size: 1 + s.random.Int64N(12_000), Seed: byte(s.random.Uint32())}
	if len(files) == 0 {
		c.Op = "create"
	}
	switch c.Op {
	case "create", "mkdir":
		c.Path = anywhere()
	case "symlink":
		c.Path, c.Other = anywhere(), pick([]string{"a", "../b", "nowhere"})
	case "link":
		c.Path, c.Other = pick(files), anywhere()
	case "rename":
		c.Path, c.Other = pick(all), anywhere()
	case "exchange", "remove", "remove-all":
		c.Path, c.Other = pick(all), pick(all)
	case "chmod":
		c.Path, c.Mode = pick(files), []uint32{0o644, 0o600, 0o755, 0o444}[s.random.IntN(4)]
		if len(folders) > 0 && s.random.IntN(2) == 0 {
			c.Path, c.Mode = pick(folders), []uint32{0o755, 0o700, 0o555}[s.random.IntN(3)]
		}
	default:
		c.Path, c.Other = pick(files), pick(files)
	}
	return c
}

// remountSometimes makes the next command run with the other of daemon and none.
func (s *story) remountSometimes() {
	switch {
	case s.unmounted, s.random.IntN(4) > 0:
	case s.mounted():
		s.Log("unmount")
		s.unmount()
	default:
		s.Log("mount")
		s.mount()
	}
}

// rewindAtRandom visits moments in any order, those between its own recoveries too.
func (s *story) rewindAtRandom(times int) {
	for range times {
		s.remountSometimes()
		s.rewind()
		s.mark()
	}
	s.keepfs("verify")
}

func (s *story) anyMoment(purpose string) moment {
	i := s.random.IntN(len(s.moments))
	s.Logf("to moment %d: %s moment %d", len(s.moments), purpose, i)
	return s.moments[i]
}

func (s *story) rewind() {
	then := s.anyMoment("rewind to")
	s.keepfs("restore", "--exact", "--at", then.at)
	s.is(then.state)
}

// rewindOneName must leave the other names at the top as they are.
func (s *story) rewindOneName() {
	name := string(rune('a' + s.random.IntN(4)))
	then, want := s.anyMoment("rewind "+name+" to"), s.snapshot()
	if then.state[name]+want[name] == "" {
		return
	}
	maps.DeleteFunc(want, func(path, _ string) bool { return journal.Under(path, name) })
	for path, description := range then.state {
		if journal.Under(path, name) {
			want[path] = description
		}
	}
	s.keepfs("restore", "--exact", "--at", then.at, name)
	s.is(want)
}

func (s *story) export() {
	then, to := s.anyMoment("export"), s.in(fmt.Sprint("../export", len(s.moments)))
	s.must(os.Mkdir(to.project, 0o755))
	s.keepfs("restore", "--at", then.at, "--to", to.project)
	to.is(then.state)
}

// recoverAnyEvent may well meet conflicts. Whatever it does about them, undo must take back.
func (s *story) recoverAnyEvent() {
	events, before := s.rows("log", "--all"), s.snapshot()
	if len(events) == 0 {
		return
	}
	command := []string{"undo --force", "undo", "undelete --event"}[s.random.IntN(3)]
	script, newest := fmt.Sprint("keepfs ", command, " ", events[s.random.IntN(len(events))].ID), s.newestEvent()
	r := s.run("sh", "-c", script)
	s.Logf("to moment %d: %s\n%s", len(s.moments), script, r.output())
	if r.status != 0 && (command == "undo --force" || r.status != 3 && !strings.Contains(r.stderr, "deleted nothing")) {
		s.Fatalf("it exited with %d", r.status)
	}
	if made := s.newestEvent(); made == newest {
		s.is(before)
	} else if s.random.IntN(2) == 0 {
		s.mark()
		s.undo(made)
		s.is(before)
	}
}

// work is an event without a model, which cannot follow recoveries.
func (s *story) work() {
	if !s.mounted() && !s.unmounted {
		s.mount()
	}
	calls := []call{s.randomCall(everyOp()), s.randomCall(everyOp())}
	s.Logf("to moment %d: %s\n%s", len(s.moments), calls, s.event(calls...))
}

// undo reverses an event, and returns the number of the newest event afterwards.
func (s *story) undo(event uint64) uint64 {
	s.Helper()
	s.Logf("undo %d", event)
	s.keepfs("undo", fmt.Sprint(event))
	return s.newestEvent()
}

func (w *world) newestEvent() uint64 {
	w.Helper()
	var newest uint64
	for _, event := range w.rows("log", "--all") {
		newest = max(newest, event.ID)
	}
	return newest
}

func TestRewindsToAnyInstant(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		s := newStory(newWorld(t), seed)
		s.advance(30)
		s.rewindAtRandom(12)
	})
}

func TestRewindsOnDisksWithReflinks(t *testing.T) {
	t.Parallel()
	for i, disk := range []string{"btrfs", "xfs"} {
		t.Run(disk, func(t *testing.T) {
			s := newStory(otherDisk(t, disk), *firstSeed+uint64(100+i))
			s.advance(30)
			s.rewindAtRandom(8)
		})
	}
}

func TestRewindsToAnyCheckpoint(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		worlds := map[string]func(testing.TB, string) *world{
			"own": func(t testing.TB, _ string) *world { return newWorld(t) }, "btrfs": otherDisk, "xfs": otherDisk,
		}
		for i, disk := range slices.Sorted(maps.Keys(worlds)) {
			t.Run(disk, func(t *testing.T) {
				s := beginStory(worlds[disk](t, disk), seed+uint64(3000+100*i), true)
				s.advance(30)
				s.rewindAtRandom(8)
			})
		}
	})
}

func (s *story) mixRecoveriesWithWork() {
	s.advance(8)
	s.model = s.world
	moves := []func(){s.work, s.work, s.work, s.work, s.rewind, s.rewindOneName, s.export, s.recoverAnyEvent, s.recoverAnyEvent}
	for range 24 {
		s.remountSometimes()
		moves[s.random.IntN(len(moves))]()
		s.mark()
	}
	s.rewindAtRandom(3)
}

func TestRecoveriesMixWithWork(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) { newStory(newWorld(t), seed+2000).mixRecoveriesWithWork() })
}

func TestRecoveriesMixWithCheckpoints(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) { beginStory(newWorld(t), seed+4000, true).mixRecoveriesWithWork() })
}

func TestCheckpointsAddNothingToWhatAMountHasSeen(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		s := beginStory(newWorld(t), seed+5000, true)
		s.unmounted = false
		for range 4 {
			s.mount()
			s.advance(8)
			s.unmount()
		}
		s.model = s.world
		s.rewindAtRandom(8)
		if log := s.keepfs("log", "--all").stdout; strings.Contains(log, project.Unlabelled) {
			s.Fatalf("a checkpoint has found changes:\n%s", log)
		}
	})
}

// Random histories found these.
func TestTangledHistories(t *testing.T) {
	t.Parallel()
	for _, events := range [][]string{
		{"mv a dir/a", "mv dir a"},
		{"ln a b", "echo new 1<> a", "rm a"},
		{"ln a b", "echo 1 1<> a; rm b; echo 2 1<> a"},
	} {
		t.Run(strings.Join(events, ", "), func(t *testing.T) {
			w := mountedWith(t, "mkdir dir; echo old > a")
			var moments []moment
			for _, script := range events {
				moments = append(moments, moment{instant(), w.snapshot()})
				w.sh(script)
			}
			for i, then := range slices.Backward(moments) {
				w.keepfs("undo", fmt.Sprint(i+1))
				w.is(then.state)
			}
			for _, then := range moments {
				w.keepfs("restore", "--exact", "--at", then.at)
				w.is(then.state)
			}
		})
	}
}

func TestATouchIsUndoneAfterASaveOfTheSameBytes(t *testing.T) {
	w := mountedWith(t, "echo same > a")
	before := w.snapshot()
	w.sh("touch a")
	w.sh("sleep 0.05; echo same > a")
	w.keepfs("undo", "1")
	w.is(before)
}

func TestUndoStepsBackAndIsUndoneInTurn(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		s := newStory(newWorld(t), seed+1000)
		newest := []uint64{0} // at each moment
		for range 12 {
			s.advance(1)
			newest = append(newest, s.newestEvent())
		}
		events := s.rows("log", "--all")
		type recovery struct {
			event  uint64
			before snapshot
		}
		var recoveries []recovery
		last := newest[len(newest)-1]
		for i := len(newest) - 1; i > 0; i-- {
			s.remountSometimes()
			for ; len(events) > 0 && events[0].ID > newest[i-1]; events = events[1:] {
				before := s.snapshot()
				if made := s.undo(events[0].ID); made > last {
					recoveries, last = append(recoveries, recovery{made, before}), made
				}
			}
			s.Logf("back at moment %d", i-1)
			s.is(s.moments[i-1].state)
		}
		for _, r := range slices.Backward(recoveries) {
			s.undo(r.event)
			s.is(r.before)
		}
	})
}
