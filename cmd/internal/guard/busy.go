package guard

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/guard/effect"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// ExplainBusy says why a finished command got EBUSY, if that was on the root of a mount.
func ExplainBusy(ctx context.Context, command, output, dir string) string {
	if !strings.Contains(output, "EBUSY") && !strings.Contains(strings.ToLower(output), "resource busy") {
		return ""
	}
	effects := ReadCommand(ctx, effect.Bash, command, dir).Effects // without any, the output may still name the folder
	for _, mount := range findPlaces(proc.Physical(dir)).mounts {
		if busyOn(mount, output, effects) {
			return fmt.Sprintf("keepfs: %s is protected by a keepfs mount, so the folder itself cannot be removed or renamed. "+
				"That is the cause of \"Device or resource busy\" (EBUSY), and trying again will not help. "+
				"Whatever was deleted inside it has been kept.", text.Quote(mount))
		}
	}
	return ""
}

func busyOn(mount, output string, effects []effect.Effect) bool {
	named := func(end string) bool { return strings.Contains(output, filepath.Base(mount)+end) }
	return slices.ContainsFunc([]string{"'", "/'", `\"`, "’", ":"}, named) ||
		slices.ContainsFunc(effects, func(e effect.Effect) bool {
			return (e.Kind == effect.Remove || e.Kind == effect.Move) && within(mount, e.Path)
		})
}
