package effect

import "strings"

// applyPatch follows a patch in Codex's own format.
func (c call) applyPatch(patch string) {
	var updated string
	for line := range strings.Lines(patch) {
		action, name, _ := strings.Cut(strings.TrimRight(line, " \r\n"), ": ")
		switch strings.TrimSpace(action) {
		case "*** Delete File":
			c.touch(Remove, name)
		case "*** Add File", "*** Update File":
			c.touch(Edit, name)
			updated = name
		case "*** Move to":
			c.touch(Move, updated)
			c.touch(Edit, name)
		}
	}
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
