package losses

import (
	"path"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
)

// byAgent reports whether an event is an agent's work. All of a run counts as that.
func byAgent(event *journal.Event) bool {
	if event.Recovery {
		return false
	}
	if event.Run != "" || event.Prompt != 0 {
		return true
	}
	_, known := agent.Started([]string{event.Starter})
	return known
}

// wordsOf returns the words of an event's command and program, without the shell's punctuation.
func wordsOf(event *journal.Event) []string {
	return strings.FieldsFunc(event.Command+" "+event.Program, func(r rune) bool {
		switch r {
		case ' ', '\t', '\n', '\'', '"', ';', '&', '|', '(', ')', '<', '>':
			return true
		}
		return false
	})
}

// hasFlag reports whether the command of event, which may be nil, has one of flags.
func hasFlag(event *journal.Event, flags ...string) bool {
	return event != nil && slices.ContainsFunc(wordsOf(event), func(word string) bool {
		flag, _, _ := strings.Cut(word, "=")
		return slices.Contains(flags, flag)
	})
}

// mayCopy reports whether a command is unknown, or puts one file's bytes in another, such as a template's.
func mayCopy(event *journal.Event, words []string) bool {
	return event.Command == project.Unlabelled || slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"cp", "mv", "cat", "rsync", "copy", "copy-item", "move-item"}, strings.ToLower(path.Base(word)))
	})
}

// runsGit reports whether words run git with one of verbs.
func runsGit(words []string, verbs ...string) bool {
	i := slices.IndexFunc(words, func(word string) bool { return path.Base(word) == "git" })
	return i >= 0 && slices.ContainsFunc(words[i:], func(word string) bool { return slices.Contains(verbs, word) })
}

// names reports whether one of words is a path that ends in file's name.
func names(words []string, file string) bool {
	name := path.Base(file)
	return slices.ContainsFunc(words, func(word string) bool { return path.Base(strings.ReplaceAll(word, `\`, "/")) == name })
}
