package effect

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// eachLine applies a filter to the lines that are known.
func eachLine(input output, filter func(string) string) string {
	lines := input.lines()
	for i, line := range lines {
		if Known(line) {
			lines[i] = filter(line)
		}
	}
	return printedLines(lines)
}

// cut follows one range of characters or fields.
func (c call) cut(o options) string {
	start, end, isRange := strings.Cut(o.value("-f", "-c", "-b"), "-")
	if !isRange {
		end = start
	}
	from, errFrom := strconv.Atoi(start)
	to, errTo := strconv.Atoi(cmp.Or(end, strconv.Itoa(proc.MaxPath)))
	if errFrom != nil || errTo != nil || from < 1 || to < from || o.has("--complement") {
		return unknown
	}
	delimiter := ""
	if o.has("-f") {
		delimiter = cmp.Or(o.value("-d"), "\t")
	}
	return eachLine(c.input(o.operands), func(line string) string {
		parts := strings.Split(line, delimiter)
		return strings.Join(after(parts[:min(to, len(parts))], from-1), delimiter)
	})
}

// awk follows `/pattern/ {print $N}`, with or without the pattern.
func (c call) awk(o options) string {
	program := regexp.MustCompile(`^\s*(?:/([^/]*)/)?\s*\{\s*print\s*\$([1-9]|NF)\s*;?\s*\}\s*$`).FindStringSubmatch(first(o.operands))
	if program == nil || len(o.given) > 0 || len(program[1]) > proc.MaxPath {
		return unknown
	}
	wanted, err := regexp.Compile(program[1])
	if err != nil {
		return unknown
	}
	return eachLine(c.input(o.operands[1:]), func(line string) string {
		switch {
		case !wanted.MatchString(line):
			return ""
		case program[2] == "NF":
			return last(strings.Fields(line))
		}
		return first(after(strings.Fields(line), int(program[2][0]-'1')))
	})
}

// sed follows `s/^prefix//` and `-n s/^prefix//p`, where the prefix is plain text and dots.
func (c call) sed(args []string) string {
	end, onlyMatches := "//", first(args) == "-n"
	if onlyMatches {
		end, args = "//p", args[1:]
	}
	prefix, starts := strings.CutPrefix(first(args), "s/^")
	prefix, ends := strings.CutSuffix(prefix, end)
	if !starts || !ends || len(prefix) > proc.MaxPath || strings.ContainsAny(prefix, `/\[*$`) {
		return unknown
	}
	matcher, err := regexp.Compile("^" + strings.ReplaceAll(regexp.QuoteMeta(prefix), `\.`, "."))
	if err != nil {
		return unknown
	}
	return eachLine(c.input(args[1:]), func(line string) string {
		if onlyMatches && !matcher.MatchString(line) {
			return ""
		}
		return matcher.ReplaceAllString(line, "")
	})
}
