package cli

import (
	"fmt"
	"os"

	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// dropCopies ends the private copy of what lies outside projects, where agents' settings are. With
// all it ends every other too, since nothing will renew or prune them, and returns what remains.
func dropCopies(all bool) (remains string) {
	failed := map[string]error{}
	for _, p := range project.Projects() {
		switch {
		case p.Checkpoint.IsZero() && p.CopySize == 0, !all && !project.IsOutside(p.Dir):
		case p.Away:
			failed[p.Dir] = project.ErrAway
		default:
			failed[p.Dir] = project.DropCopy(p.Dir)
		}
	}
	if !all {
		return ""
	}
	for _, p := range project.Projects() {
		remains += fmt.Sprintf("  %s prune --remove-archive\n", project.KeepfsFor(p.Dir))
		if why := failed[p.Dir]; why != nil {
			remains += fmt.Sprintf("      That also has a private copy still, of %s: %s\n", text.Size(p.CopySize), text.Escape(why.Error()))
		}
	}
	if _, err := os.Lstat(project.LooseLogins()); err == nil {
		remains += fmt.Sprintf("  rm -r %s\n", text.Quote(project.LooseLogins()))
	}
	if remains == "" {
		return "No archive remains.\n"
	}
	return "What has been kept stays, and nothing prunes it now. 'keepfs status --all' shows it.\n" +
		"Each of these removes one archive for good:\n" + remains
}
