package effect

import (
	"maps"
	"os"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
)

// scope is a shell's folder, variables and options. Worlds share scopes, so one is never changed
// but through [world.edit].
type scope struct {
	dir       string
	dirStack  []string
	variables map[string]expand.Variable
	params    []string
	options   map[string]bool // of set -o and shopt
	// opaque is set once code that was not followed may have set any variable. Until then, one that
	// neither the line nor our own environment sets is empty, as in `rm -rf "$TYPO"/*`.
	opaque bool
	// substitutions holds what each <(…) prints, by the name that it expands to.
	substitutions map[string]output
}

func (c call) childScope(params []string) *scope {
	child := &scope{dir: c.dir, params: params, variables: map[string]expand.Variable{}}
	if c.parent != nil {
		child.opaque = c.parent.opaque
		for name, variable := range c.parent.variables {
			if _, inherited := os.LookupEnv(name); inherited || variable.Exported || c.parent.options["allexport"] {
				child.variables[name] = variable
			}
		}
	}
	for _, assignment := range c.env {
		name, value, _ := strings.Cut(assignment, "=")
		variable := stringVariable(value)
		variable.Exported = true
		child.variables[name] = variable
	}
	return child
}

func stringVariable(value string) expand.Variable {
	if len(value) > MaxSource {
		value = unknown
	}
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

func (s *scope) get(name string) expand.Variable {
	if variable, ok := s.variables[name]; ok && name != "PWD" {
		return variable
	}
	switch name {
	case "PWD", "HOME +": // the second is how expand asks about ~+
		return stringVariable(s.dir)
	case "IFS":
		return stringVariable(" \t\n")
	case "@", "*":
		return expand.Variable{Set: true, Kind: expand.Indexed, List: append([]string{}, s.params...)}
	case "#":
		return stringVariable(strconv.Itoa(len(s.params)))
	case "0", "?", "$", "!", "_", "-", "RANDOM", "PPID", "UID", "EUID", "BASHPID", "BASH_SOURCE", "BASH_REMATCH", "HOSTNAME",
		"OSTYPE", "SECONDS", "OLDPWD", "OPTARG", "INIT_CWD":
		return stringVariable(unknown)
	}
	if n, err := strconv.Atoi(name); err == nil && n > 0 && n <= len(s.params) {
		return stringVariable(s.params[n-1])
	}
	if value, ok := os.LookupEnv(name); ok {
		return stringVariable(value)
	}
	if home, err := os.UserHomeDir(); err == nil && name == "HOME" { // Git Bash sets it for itself
		return stringVariable(home)
	}
	if strings.HasPrefix(name, "npm_") || s.opaque && !strings.HasPrefix(name, "HOME ") { // which is how expand asks about ~user
		return stringVariable(unknown)
	}
	return expand.Variable{}
}

func (s *scope) substitution(name string) (output, bool) {
	if s == nil {
		return nil, false
	}
	printed, ok := s.substitutions[name]
	return printed, ok
}

// edit gives w a scope of its own and returns it. The maps in it are still shared.
func (w *world) edit() *scope {
	own := *w.scope
	w.scope = &own
	return w.scope
}

func (w *world) set(name, value string) { w.setVariable(name, stringVariable(value)) }

func (w *world) setVariable(name string, variable expand.Variable) {
	variable.Exported = variable.Exported || w.variables[name].Exported
	w.edit().variables = extended(w.variables, name, variable)
}

func (w *world) setOption(name string, on bool) { w.edit().options = extended(w.options, name, on) }

// extended returns a copy of m with one more entry.
func extended[V any](m map[string]V, key string, value V) map[string]V {
	copied := make(map[string]V, len(m)+1)
	maps.Copy(copied, m)
	copied[key] = value
	return copied
}
