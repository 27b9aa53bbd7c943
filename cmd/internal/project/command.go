package project

import (
	"os"
	"os/exec"
	"strings"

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

// Aim makes the commands that a message suggests in quotes name the project dir. It is for
// messages from code that does not know the project's path.
func Aim(message, dir string) string {
	var pairs []string
	keepfs := KeepfsFor(dir)
	for _, command := range []string{"log", "lost", "restore", "show", "undelete", "unpin", "verify"} {
		pairs = append(pairs, "'keepfs "+command, "'"+keepfs+" "+command)
	}
	return strings.NewReplacer(pairs...).Replace(message)
}

// Where returns the words for "in the project dir".
func Where(dir string) string {
	if IsOutside(dir) {
		return "outside any project"
	}
	return "in " + text.Quote(dir)
}
