package agent

import (
	"encoding/json"
	"io"
	"os"
	"strings"
)

// Answer is what a hook has to say. The zero value lets the agent go on, in silence.
type Answer struct {
	// Deny stops a tool call and Ask puts it to the user, each for the reason that it holds.
	Deny, Ask string
	// Notice is for the model and the user, after a tool call. Warning is for the user alone.
	Notice, Warning string
}

// reply is a hook's JSON answer. Each agent gets only its own fields: Codex fails on others.
type reply struct {
	Specific      *specificReply `json:"hookSpecificOutput,omitempty"`
	SystemMessage string         `json:"systemMessage,omitempty"`
	decision                     // Copilot CLI
	// Gemini
	Decision string `json:"decision,omitempty"`
	Reason   string `json:"reason,omitempty"`
	// Cursor
	Continue     bool   `json:"continue,omitempty"`
	Permission   string `json:"permission,omitempty"`
	UserMessage  string `json:"user_message,omitempty"`
	AgentMessage string `json:"agent_message,omitempty"`
	AgentContext string `json:"additional_context,omitempty"`
}

type specificReply struct {
	Event string `json:"hookEventName"`
	decision
}

type decision struct {
	Verdict string `json:"permissionDecision,omitempty"`
	Grounds string `json:"permissionDecisionReason,omitempty"`
	Context string `json:"additionalContext,omitempty"`
}

// Reply writes the answer in the caller's JSON. That needs no exit status, which PowerShell would change.
func (c Call) Reply(out io.Writer, a Answer) error {
	d := decision{Context: a.Notice}
	if a.Deny != "" {
		d.Verdict, d.Grounds = "deny", a.Deny
	} else if a.Ask != "" {
		d.Verdict, d.Grounds = "ask", a.Ask
	}
	r := reply{SystemMessage: lines(a.Notice, a.Warning)}
	switch {
	case c.Agent == Cursor:
		r = reply{Permission: d.Verdict, UserMessage: lines(d.Grounds, r.SystemMessage), AgentMessage: d.Grounds, AgentContext: r.SystemMessage}
		r.Continue = c.Moment == Prompt
		if c.Moment == Before && d.Verdict == "" {
			r.Permission = "allow" // Cursor blocks on silence; for the others "allow" would skip their own question
		}
	case c.Agent == Gemini && d.Verdict != "":
		r.Decision, r.Reason = d.Verdict, d.Grounds
	case d != decision{}:
		r.Specific = &specificReply{c.Event, d}
		if c.Event == "" {
			r.Specific.Event = "PreToolUse"
		}
		if c.Agent == Copilot { // VS Code reads the one, and Copilot CLI the other
			r.decision = d
		}
	}
	if r == (reply{}) {
		return nil
	}
	encoder := json.NewEncoder(out)
	// Copilot CLI shows the user only lines of progress. VS Code knows none, and a verdict must not depend on them.
	if c.Agent == Copilot && os.Getenv("COPILOT_CLI") != "" && r.SystemMessage != "" && d.Verdict == "" {
		if err := encoder.Encode(map[string]string{"type": "progress", "message": r.SystemMessage}); err != nil {
			return err
		}
	}
	return encoder.Encode(r)
}

func lines(first, second string) string { return strings.TrimSpace(first + "\n" + second) }
