package hook

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/keepfs/keepfs/cmd/internal/guard/effect"
)

// foldersEntered returns the folders that a command line, started in dir, may change to.
func foldersEntered(command, dir string) []string {
	if len(command) > effect.MaxSource || !strings.Contains(command, "cd ") && !strings.Contains(command, "pushd ") {
		return nil
	}
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil
	}
	const enough = 16
	folders := []string{dir}
	words := &expand.Config{Env: expand.ListEnviron(os.Environ()...), NoUnset: true}
	syntax.Walk(script, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) < 2 || call.Args[0].Lit() != "cd" && call.Args[0].Lit() != "pushd" {
			return true
		}
		targets, err := expand.Fields(words, call.Args[len(call.Args)-1])
		if err != nil || len(targets) != 1 {
			return true
		}
		// An earlier change may have been in a subshell, so each folder so far is a possible start.
		for _, from := range folders {
			folder := filepath.Clean(targets[0])
			if !filepath.IsAbs(folder) {
				folder = filepath.Join(from, folder)
			}
			if _, err := os.Stat(folder); err == nil && len(folders) < enough && !slices.Contains(folders, folder) {
				folders = append(folders, folder)
			}
		}
		return true
	})
	return folders[1:]
}
