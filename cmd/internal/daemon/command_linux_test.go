package daemon

import "testing"

func TestACommandIsNamedAsItWasTyped(t *testing.T) {
	const wrapped = `source /home/dev/snapshot.sh && eval 'rm '"'"'a b'"'"'' < /dev/null && pwd -P >| /tmp/cwd`
	for want, args := range map[string][]string{
		"rm -r 'day 1'":      {"rm", "-r", "day 1"},
		"make clean && make": {"/bin/bash", "-lc", "make clean && make"},
		"rm 'a b'":           {"zsh", "-c", "-l", wrapped},
		"bash clean.sh -c x": {"bash", "clean.sh", "-c", "x"},
		"python3 -c pass":    {"python3", "-c", "pass"},
		"bash":               {"bash"},
	} {
		if got := commandLine(args); got != want {
			t.Errorf("%q is named %q, not %q", args, got, want)
		}
	}
}

func TestAgentsAreKnownBehindTheirInterpreters(t *testing.T) {
	for want, args := range map[string][]string{
		"claude": {"/usr/bin/claude", "--resume"},
		"gemini": {"node", "/usr/lib/gemini.js"},
		"aider":  {"python3.13", "/usr/bin/aider"},
		"":       {"rm", "claude"},
	} {
		if got := agentOf(args); got != want {
			t.Errorf("%q is %q, not %q", args, got, want)
		}
	}
}
