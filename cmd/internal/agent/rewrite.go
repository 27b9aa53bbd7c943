package agent

import (
	"cmp"
	"encoding/json"
	"strings"
)

// toolEdit is what the agents' file tools say of a file's new content.
type toolEdit struct {
	Content     *string `json:"content"`
	CopilotText *string `json:"file_text"`

	Old        *string `json:"old_string"`
	CopilotOld *string `json:"old_str"`
	CodeOld    *string `json:"oldString"` // VS Code, OpenCode
	New        string  `json:"new_string"`
	CopilotNew string  `json:"new_str"`
	CodeNew    string  `json:"newString"`

	Edits        []toolEdit `json:"edits"`
	Replacements []toolEdit `json:"replacements"` // VS Code
}

// Rewrite returns what a file tool's call makes of a file's content, if the call says so exactly.
func (c Call) Rewrite(content string) (string, bool) {
	var edit toolEdit
	if json.Unmarshal([]byte(c.Arguments), &edit) != nil {
		return "", false
	}
	for _, file := range c.Files {
		if file != c.Files[0] {
			return "", false
		}
	}
	return edit.apply(content)
}

func (e toolEdit) apply(content string) (string, bool) {
	if whole := cmp.Or(e.Content, e.CopilotText); whole != nil {
		return *whole, true
	}
	old, replacement := cmp.Or(e.Old, e.CopilotOld, e.CodeOld), cmp.Or(e.New, e.CopilotNew, e.CodeNew)
	switch {
	case old != nil && *old == "":
		return replacement, true
	case old != nil:
		// A tool refuses text that it finds twice, unless it is to replace all. It ignores the kind of line end.
		unix := strings.NewReplacer("\r\n", "\n").Replace
		return strings.ReplaceAll(unix(content), unix(*old), replacement), strings.Contains(unix(content), unix(*old))
	}
	steps := append(e.Edits, e.Replacements...)
	for _, step := range steps {
		var known bool
		if content, known = step.apply(content); !known {
			return "", false
		}
	}
	return content, len(steps) > 0
}
