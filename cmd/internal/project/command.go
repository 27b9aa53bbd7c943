package project

import (
	"os"
	"os/exec"

	"github.com/keepfs/keepfs/cmd/internal/text"
)

// KeepfsFor returns how every printed command for the project dir begins. It always names the
// project: pasted in another folder, a number would mean another archive's event.
func KeepfsFor(dir string) string {
	program := "keepfs"
	if _, err := exec.LookPath(program); err != nil {
		if self, err := os.Executable(); err == nil {
			program = text.CommandWord(self)
		}
	}
	return program + " -C " + text.Quote(dir)
}
