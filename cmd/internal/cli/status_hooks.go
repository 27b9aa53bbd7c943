package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/health"
	"github.com/keepfs/keepfs/cmd/internal/install"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

type hooksJSON struct {
	Agent     agent.Name `json:"agent"`
	Installed string     `json:"installed"`
	Last      time.Time  `json:"last_call,omitzero"`
	LastHere  time.Time  `json:"last_call_here,omitzero"`
	Fault     string     `json:"fault,omitzero"`
}

func hooksAsJSON(all []health.Hooks) []hooksJSON {
	objects := []hooksJSON{}
	for _, h := range all {
		installed := map[install.Level]string{install.Off: "none", install.Guard: "guard", install.Full: "all"}[h.Level]
		objects = append(objects, hooksJSON{h.Agent.Name, installed, h.Last, h.LastHere, h.Fault})
	}
	return objects
}

func tellHooks(out io.Writer, all []health.Hooks, inProject bool) {
	var without []string
	for _, h := range all {
		switch {
		case h.Fault != "":
			fmt.Fprintf(out, "Hooks:\t%s: NOT working: %s\n", h.Agent.Title, h.Fault)
		case h.Level == install.Off:
			without = append(without, h.Agent.Title)
		case h.Level == install.Guard:
			fmt.Fprintf(out, "Hooks:\t%s: only the guard, %s\n", h.Agent.Title, lastCalled(h, inProject))
		default:
			fmt.Fprintf(out, "Hooks:\t%s: enabled, %s\n", h.Agent.Title, lastCalled(h, inProject))
		}
	}
	if len(without) > 0 {
		fmt.Fprintf(out, "Hooks:\tnone for %s. 'keepfs enable' protects every session.\n", strings.Join(without, ", "))
	}
}

func lastCalled(h health.Hooks, inProject bool) string {
	switch {
	case h.Last.IsZero():
		return strings.TrimSpace("but never called so far. " + h.Agent.Hooks.Next)
	case !h.LastHere.IsZero():
		return "last called here " + text.When(h.LastHere, time.Now())
	case inProject:
		return "last called " + text.When(h.Last, time.Now()) + ", but not in this project"
	}
	return "last called " + text.When(h.Last, time.Now())
}
