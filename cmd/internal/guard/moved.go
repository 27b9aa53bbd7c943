package guard

import (
	"context"

	"github.com/keepfs/keepfs/cmd/internal/guard/settings"
)

// These go with hook.go, their only user.

func (j *judge) refuse(err error) Verdict { return Refuse(j.dir, err) }

func checkWrite(ctx context.Context, tool, path, dir string) Verdict {
	return CheckWrite(ctx, tool, path, dir)
}

func record(verdict Verdict, agent settings.Agent, command string) error {
	return Log(verdict, string(agent), command)
}

func explainBusy(ctx context.Context, call *hookCall, dir string) string {
	return ExplainBusy(ctx, call.command(), string(call.Response)+string(call.Error), dir)
}
