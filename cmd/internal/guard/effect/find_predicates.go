package effect

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// truth is the outcome of a test, or the success of a command.
type truth int

const (
	no truth = iota - 1
	maybe
	yes
)

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

// test is a part of find's expression.
type test func(*found) truth

func always(outcome truth) test { return func(*found) truth { return outcome } }

func not(inner test) test { return func(file *found) truth { return -inner(file) } }

func allOf(tests []test) test {
	return func(file *found) truth {
		outcome := yes
		for i := 0; i < len(tests) && outcome != no; i++ {
			outcome = min(outcome, tests[i](file))
		}
		return outcome
	}
}

func (s *search) parseTest(word string) test {
	switch word {
	case "-name", "-iname":
		matches := wildcard(s.next(), word == "-iname")
		return func(file *found) truth { return truthOf(matches(path.Base(file.name))) }
	case "-path", "-wholename", "-ipath", "-iwholename":
		matches := wildcard(s.next(), word[1] == 'i')
		return func(file *found) truth { return truthOf(matches(file.name)) }
	case "-regex", "-iregex":
		expression := "^(" + strings.NewReplacer(`\(`, "(", `\)`, ")", `\|`, "|").Replace(s.next()) + ")$"
		if word == "-iregex" {
			expression = "(?i)" + expression
		}
		if matcher, err := regexp.Compile(expression); err == nil {
			return func(file *found) truth { return truthOf(matcher.MatchString(file.name)) }
		}
	case "-type":
		letters := s.next()
		return func(file *found) truth { return truthOf(strings.Contains(letters, typeLetter(file.entry.Type()))) }
	case "-xtype", "-lname":
		if s.next() != "f" {
			return func(file *found) truth { return min(maybe, truthOf(!file.entry.Type().IsRegular())) }
		}
	case "-empty":
		return isEmpty
	case "-size":
		return sizeTest(s.next())
	case "-mtime", "-ctime", "-atime":
		return ageTest(s.next(), 24*time.Hour)
	case "-mmin", "-cmin", "-amin":
		return ageTest(s.next(), time.Minute)
	case "-newer":
		if reference, err := os.Stat(s.target(s.next())); err == nil {
			return infoTest(func(info fs.FileInfo) bool { return info.ModTime().After(reference.ModTime()) })
		}
	case "-false":
		return always(no)
	case "-regextype":
		s.next()
		return always(yes)
	case "-a", "-and", "-true", "-depth", "-xdev", "-mount", "-daystart", "-follow", "-noleaf", "-ls":
		return always(yes)
	case "-perm", "-user", "-group", "-uid", "-gid", "-links", "-inum", "-samefile", "-fstype", "-newermt", "-anewer", "-cnewer":
		s.next()
	}
	return always(maybe)
}

func typeLetter(mode fs.FileMode) string {
	switch mode {
	case 0:
		return "f"
	case fs.ModeDir:
		return "d"
	case fs.ModeSymlink:
		return "l"
	}
	return "other"
}

func isEmpty(file *found) truth {
	if file.entry.IsDir() {
		entries, err := os.ReadDir(file.path)
		return truthOf(err == nil && len(entries) == 0)
	}
	return infoTest(func(info fs.FileInfo) bool { return info.Size() == 0 })(file)
}

func infoTest(holds func(fs.FileInfo) bool) test {
	return func(file *found) truth {
		info, err := file.entry.Info()
		return truthOf(err == nil && holds(info))
	}
}

// numberTest reads find's +N, -N and N.
func numberTest(operand string, measure func(fs.FileInfo) int64) test {
	limit, err := strconv.ParseInt(strings.TrimLeft(operand, "+-"), 10, 64)
	if err != nil {
		return always(maybe)
	}
	wanted := map[byte]int{'+': 1, '-': -1}[operand[0]]
	return infoTest(func(info fs.FileInfo) bool { return cmp.Compare(measure(info), limit) == wanted })
}

func ageTest(operand string, unit time.Duration) test {
	return numberTest(operand, func(info fs.FileInfo) int64 { return int64(time.Since(info.ModTime()) / unit) })
}

func sizeTest(operand string) test {
	number := strings.TrimRight(operand, "bckMG")
	unit := cmp.Or(map[string]int64{"c": 1, "k": 1 << 10, "M": 1 << 20, "G": 1 << 30}[operand[len(number):]], 512)
	return numberTest(number, func(info fs.FileInfo) int64 { return (info.Size() + unit - 1) / unit })
}
