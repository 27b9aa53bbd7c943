package effect

import (
	"slices"
	"strings"
)

// options is a command line as getopt_long reads it.
type options struct {
	given    []option
	operands []string
	// dashes is how many operands came before "--", or -1 without one.
	dashes int
}

type option struct{ name, value string }

// parseOptions reads options from anywhere among args. valued lists, with spaces between them,
// those that take a value.
func parseOptions(args []string, valued string) options { return scanOptions(args, valued, false) }

// parseLeadingOptions is parseOptions for a program whose first operand ends its options.
func parseLeadingOptions(args []string, valued string) options {
	return scanOptions(args, valued, true)
}

func scanOptions(args []string, valued string, leading bool) options {
	o := options{dashes: -1}
	takesValue := strings.Fields(valued)
	for i := 0; i < len(args); i++ {
		add := func(name, value string, attached bool) {
			if !attached && slices.Contains(takesValue, name) && i+1 < len(args) {
				i++
				value = args[i]
			}
			o.given = append(o.given, option{name, value})
		}
		switch arg := args[i]; {
		case arg == "--":
			o.dashes = len(o.operands)
			o.operands = append(o.operands, args[i+1:]...)
			return o
		case strings.HasPrefix(arg, "--"):
			add(strings.Cut(arg, "="))
		case len(arg) > 1 && arg[0] == '-':
			for j := 1; j < len(arg); j++ {
				name := "-" + arg[j:j+1]
				if slices.Contains(takesValue, name) {
					add(name, arg[j+1:], j+1 < len(arg))
					break
				}
				add(name, "", true)
			}
		case leading:
			o.operands = args[i:]
			return o
		default:
			o.operands = append(o.operands, arg)
		}
	}
	return o
}

// values returns the value of each use of the named options. A long one may be abbreviated.
func (o options) values(names ...string) []string {
	var values []string
	for _, given := range o.given {
		if slices.ContainsFunc(names, func(name string) bool {
			return name == given.name || len(given.name) > 2 && strings.HasPrefix(name, given.name)
		}) {
			values = append(values, given.value)
		}
	}
	return values
}

func (o options) has(names ...string) bool { return len(o.values(names...)) > 0 }

// only reports whether no options but the named ones are given.
func (o options) only(names ...string) bool {
	return !slices.ContainsFunc(o.given, func(given option) bool { return !oneOf(given.name, names...) })
}

// value returns the last value of the named options, or "".
func (o options) value(names ...string) string { return last(o.values(names...)) }

func first(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return words[0]
}

func last(words []string) string { return first(after(words, len(words)-1)) }

// after returns words without the first n.
func after(words []string, n int) []string { return words[min(max(n, 0), len(words)):] }

func oneOf(word string, choices ...string) bool { return slices.Contains(choices, word) }
