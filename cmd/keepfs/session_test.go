//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// claudeSession stands in for Claude Code: it calls the hooks that the user's settings name.
type claudeSession struct {
	*world
	// arrivals is how often each call reaches keepfs at once, as when several settings files have the hook.
	arrivals int
	calls    int
}

type hookInput struct {
	Event   string `json:"hook_event_name"`
	Session string `json:"session_id"`
	Cwd     string `json:"cwd"`
	Prompt  string `json:"prompt,omitzero"`
	Tool    string `json:"tool_name,omitzero"`
	ID      string `json:"tool_use_id,omitzero"`
	Input   struct {
		Command string `json:"command,omitzero"`
		File    string `json:"file_path,omitzero"`
	} `json:"tool_input"`
}

type hookOutput struct {
	ToUser   string `json:"systemMessage"`
	Specific struct {
		Decision string `json:"permissionDecision"`
		ToModel  string `json:"additionalContext"`
	} `json:"hookSpecificOutput"`
}

func (w *world) enabled() *claudeSession {
	w.Helper()
	w.keepfs("enable", "--agent", "claude")
	return &claudeSession{world: w, arrivals: 1}
}

// hookCommands returns the commands that Claude Code would run for a call.
func (s *claudeSession) hookCommands(call hookInput) []string {
	var settings struct {
		Hooks map[string][]struct {
			Matcher string
			Hooks   []struct{ Command string }
		}
	}
	s.must(json.Unmarshal([]byte(s.read(s.home+"/.claude/settings.json")), &settings))
	var commands []string
	for _, group := range settings.Hooks[call.Event] {
		if group.Matcher == "" || regexp.MustCompile("^("+group.Matcher+")$").MatchString(call.Tool) {
			for range s.arrivals {
				commands = append(commands, group.Hooks[0].Command)
			}
		}
	}
	return commands
}

// send returns the answers that are not silence.
func (s *claudeSession) send(call hookInput) []hookOutput {
	s.Helper()
	call.Session, call.Cwd = "one", s.project
	input, err := json.Marshal(call)
	s.must(err)
	commands := s.hookCommands(call)
	outputs, failures := make([][]byte, len(commands)), make([]error, len(commands))
	var running sync.WaitGroup
	for i, command := range commands {
		hook := s.in(s.home).command("sh", "-c", command)
		hook.Stdin = bytes.NewReader(input)
		running.Go(func() { outputs[i], failures[i] = hook.Output() })
	}
	running.Wait()
	s.must(failures...)
	var answers []hookOutput
	for _, output := range outputs {
		if len(output) > 0 {
			answers = append(answers, hookOutput{})
			s.must(json.Unmarshal(output, &answers[len(answers)-1]))
		}
	}
	return answers
}

func (s *claudeSession) start() []hookOutput { return s.send(hookInput{Event: "SessionStart"}) }

func (s *claudeSession) prompt(text string) []hookOutput {
	return s.send(hookInput{Event: "UserPromptSubmit", Prompt: text})
}

func (s *claudeSession) toolCall(tool, command string) hookInput {
	s.calls++
	call := hookInput{Event: "PreToolUse", Tool: tool, ID: fmt.Sprint(s.calls)}
	call.Input.Command = command
	return call
}

// bash runs a command unless a hook blocks it, and returns what the hooks said before and after.
func (s *claudeSession) bash(command string) []hookOutput {
	s.Helper()
	call := s.toolCall("Bash", command)
	answers := s.send(call)
	if blocked(answers) {
		return answers
	}
	s.sh(command)
	call.Event = "PostToolUse"
	return append(answers, s.send(call)...)
}

func blocked(answers []hookOutput) bool {
	return len(answers) > 0 && answers[0].Specific.Decision == "deny"
}

// silent checks that the hooks had nothing to say.
func (s *claudeSession) silent(answers []hookOutput) {
	s.Helper()
	if len(answers) > 0 {
		s.Errorf("the hooks said %+v", answers)
	}
}

// followNotice checks that there is one notice, for the model and the user, and runs the command that it gives.
func (s *claudeSession) followNotice(answers []hookOutput, names ...string) {
	s.Helper()
	if len(answers) != 1 || answers[0].Specific.ToModel == "" || !strings.Contains(answers[0].ToUser, answers[0].Specific.ToModel) {
		s.Fatalf("want one notice, for both the model and the user: %+v", answers)
	}
	notice := answers[0].Specific.ToModel
	s.says(notice, names...)
	advice := regexp.MustCompile(`keepfs (-C \S+ )?(undo|undelete|restore)[^\n']*`).FindString(notice)
	if advice == "" {
		s.Fatalf("the notice has no way back: %s", notice)
	}
	if s.exists(".") {
		s.sh(advice)
	} else {
		s.in(s.home).sh(advice)
	}
}
