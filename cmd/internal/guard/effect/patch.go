package effect

import (
	"slices"
	"strings"
)

// applyPatch follows a patch in Codex's own format.
func (c call) applyPatch(patch string) {
	var updated string
	lines := strings.Split(strings.ReplaceAll(patch, "\r\n", "\n"), "\n")
	for i, line := range lines {
		action, name, _ := strings.Cut(strings.TrimRight(line, " \r"), ": ")
		switch strings.TrimSpace(action) {
		case "*** Delete File":
			c.touch(Remove, name)
		case "*** Add File", "*** Update File":
			c.rewrite(Edit, name, func(content string) (string, bool) {
				if strings.Contains(action, "Add") {
					content = ""
				}
				edited, known := applyHunks(content, lines[i+1:])
				return edited, known && Known(edited)
			})
			updated = name
		case "*** Move to":
			c.touch(Move, updated)
			c.touch(Edit, name)
		}
	}
}

// rewrite is touch for an edit that the call spells out.
func (c call) rewrite(kind Kind, name string, edit Rewrite) {
	start := len(c.effects)
	c.touch(kind, name)
	for i := start; i < len(c.effects); i++ {
		c.effects[i].Rewrite = edit
	}
}

// applyHunks applies the lines of a patch, up to its next file, and reports whether they all fit.
func applyHunks(content string, patch []string) (string, bool) {
	var done, old, replacement []string
	rest := strings.Split(strings.TrimSuffix(content, "\n"), "\n")
	fits := true
	// replace passes over rest as far as the lines in old, or without any to its end.
	replace := func(atEnd bool) {
		if len(old)+len(replacement) == 0 {
			return
		}
		from := 0
		if atEnd || len(old) == 0 {
			from = max(len(rest)-len(old), 0)
		}
		if at := findLines(rest, old, from); at < 0 {
			fits = false
		} else if len(old) == 0 {
			rest = append(rest, replacement...)
		} else {
			done, rest = slices.Concat(done, rest[:at], replacement), rest[at+len(old):]
		}
		old, replacement = nil, nil
	}
	for _, line := range patch {
		heading, isHunk := strings.CutPrefix(line, "@@")
		if strings.HasPrefix(strings.TrimSpace(line), "*** ") && line != "*** End of File" {
			break
		}
		switch {
		case line == "*** End of File":
			replace(true)
		case isHunk:
			replace(false)
			if heading != "" {
				old, replacement = []string{heading[1:]}, []string{heading[1:]}
				replace(false)
			}
		case strings.HasPrefix(line, "+"):
			replacement = append(replacement, line[1:])
		case strings.HasPrefix(line, "-"):
			old = append(old, line[1:])
		default:
			line = strings.TrimPrefix(line, " ")
			old, replacement = append(old, line), append(replacement, line)
		}
	}
	replace(false)
	return strings.Join(append(done, rest...), "\n") + "\n", fits && len(patch) > 0
}

// findLines returns where wanted first stands in lines, or -1. Like Codex, it ignores spaces at
// the ends of lines only if it must.
func findLines(lines, wanted []string, from int) int {
	trims := []func(string) string{strings.Clone, func(s string) string { return strings.TrimRight(s, " \t\r") }, strings.TrimSpace}
	for _, trim := range trims {
		for at := from; at+len(wanted) <= len(lines); at++ {
			if slices.EqualFunc(lines[at:at+len(wanted)], wanted, func(a, b string) bool { return trim(a) == trim(b) }) {
				return at
			}
		}
	}
	return -1
}

// applyDiff records the files that a unified diff names.
func (c call) applyDiff(diff output) {
	lines := diff.lines()
	for i := 1; i < len(lines); i++ {
		if !strings.HasPrefix(lines[i-1], "--- ") || !strings.HasPrefix(lines[i], "+++ ") {
			continue
		}
		for side, prefix := range []string{"a/", "b/"} {
			name, _, _ := strings.Cut(lines[i-1+side][len("+++ "):], "\t")
			c.write(Edit, strings.TrimPrefix(name, prefix))
		}
	}
}
