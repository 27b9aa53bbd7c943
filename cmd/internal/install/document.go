package install

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/keepfs/keepfs/cmd/internal/config"
)

// document is a JSON file whose order, spacing and comments survive an edit.
type document struct {
	root hujson.Value
	// mark is the file's byte order mark, if it is UTF-8's.
	mark string
	// newline and indent are the file's own, for what is added. A file on one line has neither.
	newline, indent string
}

// parseDocument reads JSON, and with comments set the dialect that allows them.
func parseDocument(content []byte, comments bool) (*document, error) {
	d := &document{newline: "\n", indent: "  "}
	if bytes.HasPrefix(content, []byte("\ufeff")) {
		d.mark = "\ufeff"
	}
	content = bytes.Clone(config.UTF8(content))
	if len(bytes.TrimSpace(content)) == 0 {
		content = []byte("{}\n")
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(content, new(json.RawMessage))); ok && !comments {
		return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(content[:max(syntax.Offset-1, 0)], []byte("\n")), syntax)
	}
	var err error
	d.root, err = hujson.Parse(content)
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	object, ok := d.root.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("it is not a JSON object")
	}
	if bytes.Contains(content, []byte("\r\n")) {
		d.newline = "\r\n"
	}
	if len(object.Members) > 0 {
		lead := string(object.Members[0].Name.BeforeExtra)
		lastLine := lead[strings.LastIndex(lead, "\n")+1:]
		d.indent = lastLine[:len(lastLine)-len(strings.TrimLeft(lastLine, " \t"))]
		if !strings.Contains(lead, "\n") {
			d.newline, d.indent = "", ""
		}
	}
	return d, nil
}

func (d *document) bytes() []byte { return append([]byte(d.mark), d.root.Pack()...) }

// member returns an object's value for name, or nil. Of duplicates the last counts, as for the agents.
func member(value *hujson.Value, name string) *hujson.Value {
	if value == nil {
		return nil
	}
	if object, ok := value.Value.(*hujson.Object); ok {
		for i, m := range slices.Backward(object.Members) {
			if stringOf(&m.Name) == name {
				return &object.Members[i].Value
			}
		}
	}
	return nil
}

// elements returns an array's elements, or none for any other value.
func elements(value *hujson.Value) []hujson.Value {
	if value != nil {
		if array, ok := value.Value.(*hujson.Array); ok {
			return array.Elements
		}
	}
	return nil
}

func stringOf(value *hujson.Value) string {
	if value != nil {
		if literal, ok := value.Value.(hujson.Literal); ok && literal.Kind() == '"' {
			return literal.String()
		}
	}
	return ""
}

func isEmpty(value *hujson.Value) bool {
	if object, ok := value.Value.(*hujson.Object); ok {
		return len(object.Members) == 0
	}
	return value.Value.Kind() == '[' && len(elements(value)) == 0
}

// ensure returns the member of parent, which lies at depth, adding it as initial if it is missing.
func (d *document) ensure(parent *hujson.Value, depth int, name, initial string) (*hujson.Value, error) {
	fresh, err := hujson.Parse([]byte(initial))
	if err != nil {
		return nil, err
	}
	switch value := member(parent, name); {
	case value == nil:
		object := parent.Value.(*hujson.Object)
		fresh.BeforeExtra = hujson.Extra(" ")
		key := hujson.Value{BeforeExtra: d.lead(&object.AfterExtra, len(object.Members), depth), Value: hujson.String(name)}
		object.Members = append(object.Members, hujson.ObjectMember{Name: key, Value: fresh})
	case value.Value.Kind() == 'n':
		value.Value = fresh.Value
	case value.Value.Kind() != fresh.Value.Kind():
		return nil, fmt.Errorf("%q should be written like %s", name, initial)
	}
	return member(parent, name), nil
}

// add appends JSON to an array that lies at depth.
func (d *document) add(list *hujson.Value, depth int, element []byte) error {
	if d.newline != "" {
		var indented bytes.Buffer
		if err := json.Indent(&indented, element, strings.Repeat(d.indent, depth+1), d.indent); err != nil {
			return err
		}
		element = bytes.ReplaceAll(indented.Bytes(), []byte("\n"), []byte(d.newline))
	}
	value, err := hujson.Parse(element)
	if err != nil {
		return err
	}
	array := list.Value.(*hujson.Array)
	value.BeforeExtra = d.lead(&array.AfterExtra, len(array.Elements), depth)
	array.Elements = append(array.Elements, value)
	return nil
}

// lead returns the space before a new child of a container, and gives an empty one's closing bracket a line of its own.
func (d *document) lead(closing *hujson.Extra, children, depth int) hujson.Extra {
	if children == 0 && len(*closing) == 0 {
		*closing = hujson.Extra(d.newline + strings.Repeat(d.indent, depth))
	}
	return hujson.Extra(d.newline + strings.Repeat(d.indent, depth+1))
}

// removeElements takes the unwanted elements out of list, if it is an array.
func removeElements(list *hujson.Value, unwanted func(*hujson.Value) bool) {
	if len(elements(list)) == 0 {
		return
	}
	array := list.Value.(*hujson.Array)
	array.Elements = slices.DeleteFunc(array.Elements, func(element hujson.Value) bool { return unwanted(&element) })
	if n := len(array.Elements); n > 0 {
		dropTrailingComma(&array.Elements[n-1], &array.AfterExtra)
	} else {
		array.AfterExtra = commentsOnly(array.AfterExtra)
	}
}

func removeMember(parent *hujson.Value, name string) {
	object := parent.Value.(*hujson.Object)
	object.Members = slices.DeleteFunc(object.Members, func(m hujson.ObjectMember) bool { return stringOf(&m.Name) == name })
	if n := len(object.Members); n > 0 {
		dropTrailingComma(&object.Members[n-1].Value, &object.AfterExtra)
	} else {
		object.AfterExtra = commentsOnly(object.AfterExtra)
	}
}

// dropTrailingComma moves the space after a last value, for which hujson would write a comma.
func dropTrailingComma(last *hujson.Value, closing *hujson.Extra) {
	*closing, last.AfterExtra = slices.Concat(last.AfterExtra, *closing), nil
}

func commentsOnly(space hujson.Extra) hujson.Extra {
	if len(bytes.TrimSpace(space)) == 0 {
		return nil
	}
	return space
}
