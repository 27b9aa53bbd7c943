package install

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/agent"
)

//go:embed plugin.js
var pluginSource string

// plugin is OpenCode's file, which is keepfs's from end to end.
type plugin struct{ content []byte }

func parsePlugin(content []byte) (*plugin, error) {
	p := &plugin{content}
	if _, level := p.installed(); level == Off && len(content) > 0 {
		return nil, errors.New("keepfs did not write it")
	}
	return p, nil
}

func (p *plugin) installed() (program string, level Level) {
	_, rest, _ := bytes.Cut(p.content, []byte("const command = "))
	var command []string
	switch err := json.NewDecoder(bytes.NewReader(rest)).Decode(&command); {
	case err != nil || len(command) < 2:
		return "", Off
	case command[1] == "hook":
		return command[0], Full
	}
	return command[0], Guard
}

func (p *plugin) install(level Level, program string, _ []string) ([]byte, error) {
	command, err := json.Marshal(append([]string{program}, level.arguments(agent.OpenCode)...))
	return []byte(strings.Replace(pluginSource, "COMMAND", string(command), 1)), err
}

func (p *plugin) offBy() string             { return "" }
func (p *plugin) inventory() []string       { return nil }
func (p *plugin) uninstall([]string) []byte { return nil }
