package effect

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/journal/class"
)

// maxFound bounds how many files a listing is followed over.
const maxFound = 200_000

// search is one find command.
type search struct {
	call
	words              []string // of the expression, still to be parsed
	test               test
	minDepth, maxDepth int
	follow             bool
	hasAction          bool
	destructive        bool

	visited int
	printed strings.Builder
}

// found is a file as find's expression sees it.
type found struct {
	name   string // as find prints it
	path   string
	entry  fs.DirEntry
	pruned bool
}

func (c call) find(args []string) output {
	s := &search{call: c, maxDepth: proc.MaxPath}
	for ; oneOf(first(args), "-H", "-L", "-P", "-E", "-x", "-s", "-O2", "-O3", "--"); args = args[1:] {
		s.follow = s.follow || args[0] == "-L" || args[0] == "-H"
	}
	end := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") || oneOf(arg, "(", "!") })
	if end < 0 {
		end = len(args)
	}
	starts := args[:end]
	if len(starts) == 0 {
		starts = []string{"."}
	}
	s.words = args[end:]
	s.test = s.parseOr()
	if !s.hasAction {
		s.test = allOf([]test{s.test, s.print("\n")})
	}
	walk := func() string {
		for _, start := range starts {
			s.start(start)
		}
		return s.printed.String()
	}
	if s.destructive {
		c.acts++
		defer c.doubtMoves(c.steps) // find succeeds even if what it runs fails
		return printed(walk())
	}
	return walk
}

func (s *search) start(name string) {
	place := s.path(name)
	if s.follow {
		place = proc.Physical(place)
	}
	info, err := os.Lstat(s.today(place))
	switch {
	case name == "":
	case !Known(place):
		s.printed.WriteString(unknown + "\n")
	case err == nil:
		s.visit(&found{name: name, path: s.today(place), entry: fs.FileInfoToDirEntry(info)}, 0)
	case s.destructive:
		s.emit(Modify, place) // it may be there all the same, as a mounted project's archive is
	}
}

func (s *search) visit(file *found, depth int) {
	s.visited++
	if s.visited > maxFound && !s.destructive || s.stopped() {
		return
	}
	if depth >= s.minDepth {
		s.test(file)
	}
	// Nothing in a rebuildable folder is a loss, and such folders hold most of a project's files.
	if !file.entry.IsDir() || file.pruned || depth >= s.maxDepth || class.Generated(filepath.Base(file.path)) {
		return
	}
	entries, _ := os.ReadDir(file.path) // find would pass over it too
	for _, entry := range entries {
		name := strings.TrimSuffix(file.name, "/") + "/" + entry.Name()
		s.visit(&found{name: name, path: filepath.Join(file.path, entry.Name()), entry: entry}, depth+1)
	}
}

func (s *search) next() string {
	word := first(s.words)
	s.words = after(s.words, 1)
	return word
}

func (s *search) parseOr() test {
	choices := []test{not(s.parseAnd())}
	for oneOf(first(s.words), "-o", "-or", ",") {
		s.next()
		choices = append(choices, not(s.parseAnd()))
	}
	return not(allOf(choices))
}

func (s *search) parseAnd() test {
	var tests []test
	for len(s.words) > 0 && !oneOf(s.words[0], "-o", "-or", ",", ")") && !s.stopped() {
		tests = append(tests, s.parsePrimary())
	}
	return allOf(tests)
}

func (s *search) parsePrimary() test {
	if !s.enter() {
		return always(no)
	}
	defer s.leave()
	switch word := s.next(); word {
	case "!", "-not":
		return not(s.parsePrimary())
	case "(":
		inner := s.parseOr()
		s.next()
		return inner
	case "-maxdepth":
		s.maxDepth, _ = strconv.Atoi(s.next()) // find refuses a bad number, and so visits nothing
	case "-mindepth":
		s.minDepth, _ = strconv.Atoi(s.next())
	case "-prune":
		return func(file *found) truth { file.pruned = true; return yes }
	case "-print":
		return s.print("\n")
	case "-print0":
		return s.print("\x00")
	case "-printf":
		if format := unescape(s.next()); strings.HasPrefix(format, "%p") {
			return s.print(format[2:])
		}
		s.hasAction = true
	case "-delete":
		s.hasAction, s.destructive = true, true
		return func(file *found) truth {
			if !file.entry.IsDir() { // a folder goes only once it is empty
				s.emit(Remove, file.path)
			}
			return yes
		}
	case "-exec", "-execdir", "-ok", "-okdir":
		return s.parseExec(strings.HasSuffix(word, "dir"))
	default:
		return s.parseTest(word)
	}
	return always(yes)
}

func (s *search) print(end string) test {
	s.hasAction = true
	return func(file *found) truth {
		s.printed.WriteString(file.name + end)
		return yes
	}
}

func (s *search) parseExec(inItsFolder bool) test {
	var command []string
	for len(s.words) > 0 {
		word := s.next()
		if word == ";" || word == "+" && last(command) == "{}" {
			break
		}
		command = append(command, word)
	}
	s.hasAction = true
	if !s.with(supply(command, "{}", unknown)).changesFiles() {
		if oneOf(first(command), "echo", "realpath", "dirname") { // which may feed xargs or a shell
			return func(file *found) truth {
				s.printed.WriteString(s.with(supply(command, "{}", file.name)).run().text())
				return yes
			}
		}
		return always(maybe)
	}
	s.destructive = true
	return func(file *found) truth {
		c, name := s.call, file.name
		if inItsFolder {
			c.dir, name = filepath.Dir(file.path), "./"+path.Base(name)
		}
		c.with(supply(command, "{}", name)).run()
		return maybe
	}
}
