package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// maxInput leaves room for a large file to write, or a tool's long output in the call that follows it.
const maxInput = 16 << 20

// Call is one call of a hook, in the same terms for every agent.
type Call struct {
	Agent  Name
	Moment Moment
	// Event is the agent's own name for the moment.
	Event string
	// Dir is the absolute folder that the tool runs in, and Workspace the one that the agent works in.
	Dir, Workspace string
	// Session and Turn identify the session and the prompt, where the agent says.
	Session, Turn string
	// Continues is whether a Start is only the same session going on with a shorter memory.
	Continues bool
	Prompt    string

	// ID is the same before and after a tool call. Not every agent gives one.
	ID     string
	Tool   string
	Action Action
	// Command is a command line or a patch. Files are as the tool was given them, and may be relative to Dir.
	Command string
	Files   []string
	// Lasting is whether the command runs in a terminal that is wherever the last such command left it, and not in Dir.
	Lasting bool
	// Arguments are all that the tool was given, in JSON.
	Arguments string
	// Output is what the tool printed, after the call.
	Output string
	// TooLong is set if the call could not be read to its end.
	TooLong bool
}

// wire is what any of the agents sends. The rest, such as the user's e-mail address from Cursor, is never read.
type wire struct {
	Event        string          `json:"hook_event_name"`
	CodeEvent    string          `json:"hookEventName"` // VS Code
	Timestamp    json.RawMessage `json:"timestamp"`
	Cwd          string          `json:"cwd"`
	Roots        []string        `json:"workspace_roots"` // Cursor, whose cwd may be empty
	Session      string          `json:"session_id"`
	CodeSession  string          `json:"sessionId"`       // VS Code
	Conversation string          `json:"conversation_id"` // Cursor
	PromptID     string          `json:"prompt_id"`
	Turn         string          `json:"turn_id"`       // Codex
	Generation   string          `json:"generation_id"` // Cursor
	Source       string          `json:"source"`
	Prompt       string          `json:"prompt"`
	Tool         string          `json:"tool_name"`
	ToolUse      string          `json:"tool_use_id"`
	Command      string          `json:"command"` // Cursor
	Input        toolInput       `json:"tool_input"`
	Response     json.RawMessage `json:"tool_response"`
	Result       json.RawMessage `json:"tool_result"` // Copilot
	Output       json.RawMessage `json:"tool_output"` // Cursor
	Error        json.RawMessage `json:"error"`
	ErrorMessage json.RawMessage `json:"error_message"` // Cursor
}

type toolInput struct {
	Command      commandLine `json:"command"`
	Patch        string      `json:"patchText"`         // OpenCode
	CodePatch    string      `json:"input"`             // VS Code
	Dir          string      `json:"dir_path"`          // Gemini
	Workdir      string      `json:"workdir"`           // Codex, OpenCode
	CursorDir    string      `json:"working_directory"` // Cursor
	File         string      `json:"file_path"`
	Notebook     string      `json:"notebook_path"`
	Path         string      `json:"path"`     // Copilot
	CodeFile     string      `json:"filePath"` // VS Code, OpenCode
	Replacements []struct {
		File string `json:"filePath"`
	} `json:"replacements"` // VS Code
	Background bool   `json:"isBackground"` // VS Code, which opens another terminal for it
	Action     string `json:"action"`       // ExitWorktree
	raw        string
}

// UnmarshalJSON also takes a bare patch, as Copilot sends it.
func (t *toolInput) UnmarshalJSON(data []byte) error {
	type fields toolInput
	t.raw = string(data)
	if json.Unmarshal(data, &t.Patch) != nil {
		_ = json.Unmarshal(data, (*fields)(t)) // a field of another type must not hide the others
	}
	return nil
}

// commandLine is given as a string, or by Codex's older shell tool as a list of words.
type commandLine string

func (c *commandLine) UnmarshalJSON(data []byte) error {
	var words []string
	if json.Unmarshal(data, &words) == nil {
		*c = commandLine(text.Words(words))
	} else {
		_ = json.Unmarshal(data, (*string)(c)) // anything else is no command
	}
	return nil
}

// Read parses a call to a hook that was installed for the given agent and runs in dir.
// What is not a call comes out as one that does nothing.
func Read(stdin io.Reader, installedFor Name, dir string) Call {
	input, _ := io.ReadAll(io.LimitReader(stdin, maxInput)) // what could not be read is foreign input
	tooLong := len(input) == maxInput
	if tooLong {
		input = wholeMembers(input)
	}
	input = config.UTF8(input)
	w := parse(input)
	if w.sender(installedFor) == Cursor {
		if original, misread := beforeCodePage(input); misread {
			w = parse(original)
		}
	}
	in := w.Input
	c := Call{
		Agent: w.sender(installedFor), Moment: momentOf(w.Event), Event: w.Event,
		Session: cmp.Or(w.Conversation, w.Session, w.CodeSession), Turn: cmp.Or(w.PromptID, w.Turn, w.Generation),
		Continues: w.Source == "compact", Prompt: w.Prompt,
		ID: w.ToolUse, Tool: w.Tool, Action: actionOf(w.Tool),
		Command: cmp.Or(string(in.Command), w.Command, in.Patch, in.CodePatch),
		Output:  string(slices.Concat(w.Response, w.Result, w.Output, w.Error, w.ErrorMessage)),
		TooLong: tooLong, Arguments: in.raw,
		Lasting: (w.Tool == "run_in_terminal" || w.Tool == "runTerminalCommand") && !in.Background,
	}
	if c.Agent == Cursor && dir == Find(Cursor).Home {
		dir = filepath.Dir(dir) // it runs a user's hooks there, and a window without a folder names no other
	}
	c.Workspace = resolve(dir, cmp.Or(cmp.Or(w.Roots...), w.Cwd))
	c.Dir = resolve(resolve(c.Workspace, w.Cwd), cmp.Or(in.Dir, in.Workdir, in.CursorDir))
	if file := cmp.Or(in.File, in.Notebook, in.CodeFile, in.Path); file != "" {
		c.Files = []string{file}
	}
	for _, replacement := range in.Replacements {
		c.Files = append(c.Files, replacement.File)
	}
	switch {
	case c.Tool == "" && c.Command != "":
		c.Action = Shell
	case c.Tool == "" && !c.TooLong, c.Action == ExitWorktree && in.Action != "remove":
		c.Action = Reads
	case c.Action == Writes && strings.HasPrefix(c.Command, "*** Begin Patch"): // Copilot calls that Edit
		c.Action = Patches
	}
	if c.Agent == Cursor && c.Action == Shell {
		c.ID = "" // its second event for the command has none
	}
	return c
}

func parse(input []byte) (w wire) {
	err := json.Unmarshal(input, &w)
	if _, oneField := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !oneField {
		return wire{}
	}
	w.Event = cmp.Or(w.Event, w.CodeEvent)
	return w
}

// wholeMembers closes a JSON object that was cut short after its last whole member. What is long
// is a tool's input or output, and the members before it still say which call this is.
func wholeMembers(object []byte) []byte {
	decoder := json.NewDecoder(bytes.NewReader(object))
	_, _ = decoder.Token() // without a brace, the result is no call
	for {
		end := decoder.InputOffset()
		if _, err := decoder.Token(); err != nil || decoder.Decode(new(json.RawMessage)) != nil {
			return append(object[:end], '}')
		}
	}
}

// sender goes by the call's own shape before the flag, since other agents load Claude Code's hooks.
func (w *wire) sender(installedFor Name) Name {
	sends := func(name Name) bool { return Find(name).Hooks.moment(w.Event) != Unknown && !isClaudeEvent(w.Event) }
	switch {
	case w.Conversation != "", sends(Cursor), w.Event == "" && w.Command != "":
		return Cursor
	case sends(Gemini):
		return Gemini
	case installedFor != Claude:
		return installedFor
	case w.Turn != "":
		return Codex
	case w.Timestamp != nil:
		return Copilot
	}
	return Claude
}

func isClaudeEvent(event string) bool { return Find(Claude).Hooks.moment(event) != Unknown }

func (h Hooks) moment(event string) Moment {
	for moment, names := range h.Events {
		if slices.Contains(names, event) {
			return moment
		}
	}
	return Unknown
}

func momentOf(event string) Moment {
	if event == "" {
		return Before
	}
	for _, a := range All() {
		if moment := a.Hooks.moment(event); moment != Unknown {
			return moment
		}
	}
	return Unknown
}

func resolve(dir, path string) string {
	// Cursor on Windows writes a root as a URI's path: /c:/src.
	if drive := strings.TrimPrefix(path, "/"); filepath.VolumeName(drive) != "" {
		path = drive
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// CanAsk reports whether the answer to this call can be a question to the user.
func (c Call) CanAsk() bool {
	return Find(c.Agent).Hooks.CanAsk && (c.Agent != Cursor || c.Tool == "")
}
