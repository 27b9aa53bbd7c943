package settings

import "github.com/keepfs/keepfs/cmd/internal/agent"

type Agent = agent.Name

const (
	Claude = agent.Claude
	Codex  = agent.Codex
	Gemini = agent.Gemini
	Cursor = agent.Cursor
)

func Names() []string     { return agent.ProjectSettings() }
func UserFiles() []string { return agent.UserSettings() }
