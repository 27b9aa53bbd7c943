package guard

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/guard/effect"
	"github.com/keepfs/keepfs/cmd/internal/guard/settings"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// maxInput leaves room for a tool's long output in the call that follows it.
const maxInput = 16 << 20

// Hook answers one call from an agent.
type Hook struct {
	Agent settings.Agent
	// Dir is the absolute folder to assume if the call names none.
	Dir            string
	Stdout, Stderr io.Writer
	// LossesSince describes the real files that the project holding dir has lost, or returns "".
	LossesSince func(dir string, since time.Time) (string, error)
}

// reply is a hook's JSON answer. Each agent gets only its own fields: Codex fails on others.
type reply struct {
	Specific      *specificReply `json:"hookSpecificOutput,omitempty"`
	SystemMessage string         `json:"systemMessage,omitempty"`
	// Gemini
	Decision string `json:"decision,omitempty"`
	Reason   string `json:"reason,omitempty"`
	// Cursor
	Permission   string `json:"permission,omitempty"`
	UserMessage  string `json:"user_message,omitempty"`
	AgentMessage string `json:"agent_message,omitempty"`
}

type specificReply struct {
	Event    string `json:"hookEventName"`
	Decision string `json:"permissionDecision,omitempty"`
	Reason   string `json:"permissionDecisionReason,omitempty"`
	Context  string `json:"additionalContext,omitempty"`
}

// Answer reads a call and answers it. If it blocks, the reason is on Stderr and the process must exit 2.
func (h Hook) Answer(ctx context.Context, stdin io.Reader) (blocks bool) {
	input, _ := io.ReadAll(io.LimitReader(stdin, maxInput)) // what could not be read is foreign input
	var call hookCall
	err := json.Unmarshal(config.UTF8(input), &call)
	if _, oneField := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !oneField {
		call = hookCall{}
	}
	h.Agent, h.Dir = call.agent(h.Agent), call.dir(h.Dir)
	if call.after() {
		h.notify(ctx, &call)
		return false
	}

	var verdict Verdict
	subject := call.command()
	switch dialect, runs := call.dialect(h.Agent); {
	case !call.before():
	case len(input) > effect.MaxSource:
		verdict = newJudge(ctx, h.Dir).refuse(effect.ErrTooLong)
	case runs:
		verdict = Check(ctx, dialect, subject, h.Dir)
		if verdict.Decision != Block {
			h.warn(rememberStart(&call, verdict.Project))
		}
	case call.written() != "":
		subject = call.Tool + " " + call.written()
		verdict = checkWrite(ctx, call.Tool, call.written(), h.Dir)
	}
	if verdict.Decision == Ask && h.Agent == settings.Codex {
		verdict.Decision = Block
		verdict.Reason += "\nThis needs the user's approval, which a hook cannot ask for in Codex. The user can run the command."
	}
	h.deliver(verdict)
	h.warn(record(verdict, h.Agent, subject))
	return verdict.Decision == Block
}

func (h Hook) deliver(verdict Verdict) {
	question := "keepfs guard: " + verdict.Reason
	switch {
	case verdict.Decision == Block:
		fmt.Fprintln(h.Stderr, "keepfs guard blocked this.", verdict.Reason)
	case verdict.Decision == Pass && h.Agent == settings.Cursor:
		h.send(reply{Permission: "allow"}) // Cursor blocks on silence; for the others "allow" would skip their own prompt
	case verdict.Decision == Pass:
	case h.Agent == settings.Cursor:
		h.send(reply{Permission: "ask", UserMessage: question, AgentMessage: question})
	case h.Agent == settings.Gemini:
		h.send(reply{Decision: "ask", Reason: question, SystemMessage: question})
	default:
		h.send(reply{Specific: &specificReply{Event: "PreToolUse", Decision: "ask", Reason: question}})
	}
	for _, warning := range verdict.Warnings {
		fmt.Fprintln(h.Stderr, "keepfs guard:", warning)
	}
}

// notify tells the agent and the user what a finished tool call lost.
func (h Hook) notify(ctx context.Context, call *hookCall) {
	var losses string
	if start, ok := recallStart(call); ok {
		var err error
		losses, err = h.LossesSince(start.Project, start.Time)
		h.warn(err)
	}
	const maxNotice = 9000 // Claude Code takes 10,000 characters
	notice := text.Shorten(strings.TrimSpace(explainBusy(ctx, call, h.Dir)+"\n"+text.EscapeLines(losses)), maxNotice)
	answer := reply{SystemMessage: notice}
	if notice != "" {
		answer.Specific = &specificReply{Event: call.Event, Context: notice}
	}
	// Agents show nobody the standard error of a hook that passes, so the user hears of it here.
	if _, err := config.LoadProject(ProjectOf(effect.Physical(h.Dir))); err != nil {
		answer.SystemMessage = cmp.Or(notice, "keepfs guard: the project's rules are off: "+text.Escape(err.Error()))
	}
	if answer.SystemMessage != "" {
		h.send(answer)
	}
}

func (h Hook) send(answer reply) { h.warn(json.NewEncoder(h.Stdout).Encode(answer)) }

// warn reports a failure of the hook's own, which must not change its answer.
func (h Hook) warn(err error) {
	if err != nil {
		fmt.Fprintln(h.Stderr, "keepfs guard:", text.Escape(err.Error()))
	}
}
