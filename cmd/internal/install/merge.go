package install

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/keepfs/keepfs/cmd/internal/agent"
)

// hookFile is a JSON file that holds an agent's hooks among its other settings.
type hookFile struct {
	*document
	agent agent.Agent
}

func (d hookFile) installed() (program string, level Level) {
	for _, s := range subscriptions(d.agent.Hooks, Guard) {
		for _, entry := range elements(member(member(&d.root, "hooks"), s.event)) {
			for _, handler := range append([]hujson.Value{entry}, elements(member(&entry, "hooks"))...) {
				if its, found := parseCommand(stringOf(member(&handler, "command"))); found > level {
					program, level = its, found
				}
			}
		}
	}
	return program, level
}

func (d hookFile) offBy() string {
	is := func(value *hujson.Value, literal string) bool { return value != nil && compact(*value) == literal }
	namesKeepfs := func(hook hujson.Value) bool { return strings.Contains(stringOf(&hook), "keepfs") }
	bare := member(member(&d.root, "env"), "CLAUDE_CODE_SIMPLE") // what --bare sets
	switch {
	case is(member(&d.root, "disableAllHooks"), "true"):
		return "disableAllHooks"
	case is(member(member(&d.root, "hooksConfig"), "enabled"), "false"):
		return "hooksConfig.enabled"
	case slices.ContainsFunc(elements(member(member(&d.root, "hooksConfig"), "disabled")), namesKeepfs):
		return "hooksConfig.disabled"
	case !slices.Contains([]string{"", "0", "false"}, stringOf(bare)), is(bare, "1"), is(bare, "true"):
		return "CLAUDE_CODE_SIMPLE"
	}
	return ""
}

func (d hookFile) install(level Level, program string, denied []string) ([]byte, error) {
	err := d.addHooks(level, program)
	if err == nil && len(denied) > 0 {
		err = d.addDenyRules(denied)
	}
	return d.bytes(), err
}

func isOurs(handler *hujson.Value) bool {
	_, level := parseCommand(stringOf(member(handler, "command")))
	return level != Off
}

func holdsOurs(entry hujson.Value) bool {
	return isOurs(&entry) || slices.ContainsFunc(elements(member(&entry, "hooks")), holdsOurs)
}

// removeOurs takes keepfs out of an event's list, leaving the hooks that share a group with it.
func removeOurs(list *hujson.Value) {
	removeElements(list, func(entry *hujson.Value) bool {
		if !holdsOurs(*entry) {
			return false
		}
		removeElements(member(entry, "hooks"), isOurs)
		return len(elements(member(entry, "hooks"))) == 0
	})
}

func (d hookFile) addHooks(level Level, program string) error {
	if d.agent.Hooks.Format == agent.Flat {
		if _, err := d.ensure(&d.root, 0, "version", "1"); err != nil {
			return err
		}
	}
	hooks, err := d.ensure(&d.root, 0, "hooks", "{}")
	if err != nil {
		return err
	}
	for _, s := range subscriptions(d.agent.Hooks, level) {
		list, err := d.ensure(hooks, 1, s.event, "[]")
		if err != nil {
			return err
		}
		entry, err := entry(d.agent, level, s, program)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(elements(list), func(present hujson.Value) bool { return compact(present) == string(entry) }) {
			continue
		}
		removeOurs(list) // of another version or path
		if err := d.add(list, 2, entry); err != nil {
			return err
		}
	}
	return nil
}

func compact(value hujson.Value) string {
	value = value.Clone()
	value.Minimize()
	return value.String()
}

func (d *document) addDenyRules(rules []string) error {
	permissions, err := d.ensure(&d.root, 0, "permissions", "{}")
	if err != nil {
		return err
	}
	list, err := d.ensure(permissions, 1, "deny", "[]")
	if err != nil {
		return err
	}
	for _, rule := range rules {
		if !slices.ContainsFunc(elements(list), func(present hujson.Value) bool { return stringOf(&present) == rule }) {
			if err := d.add(list, 2, hujson.String(rule)); err != nil {
				return err
			}
		}
	}
	return nil
}

// inventory lists the keys, two levels deep, and the deny rules that d has.
func (d hookFile) inventory() []string {
	found := []string{"file"}
	if member(&d.root, "version") == nil {
		found = append(found, "no version")
	}
	for _, path := range d.containers() {
		if value := member(&d.root, path[0]); value != nil {
			found = append(found, path[0])
			if member(value, path[1]) != nil {
				found = append(found, path[1])
			}
		}
	}
	for _, rule := range elements(member(member(&d.root, "permissions"), "deny")) {
		if name := stringOf(&rule); isDenyRule(name) || isFormerRule(name) {
			found = append(found, name)
		}
	}
	return found
}

func isDenyRule(rule string) bool { return rule == archiveRule || slices.Contains(denyRules(), rule) }

// dropFormerRules takes out the deny rules of earlier releases, unless the user had them before those.
func (d hookFile) dropFormerRules(prior []string) {
	list := member(member(&d.root, "permissions"), "deny")
	if slices.ContainsFunc(elements(list), func(rule hujson.Value) bool { return stringOf(&rule) == dismissRule }) {
		return
	}
	removeElements(list, func(rule *hujson.Value) bool {
		return isFormerRule(stringOf(rule)) && !slices.Contains(prior, stringOf(rule))
	})
}

// containers returns the paths of the lists that an installation adds to.
func (d hookFile) containers() [][2]string {
	var paths [][2]string
	for _, s := range subscriptions(d.agent.Hooks, Full) {
		paths = append(paths, [2]string{"hooks", s.event})
	}
	if d.agent.Name == agent.Claude {
		paths = append(paths, [2]string{"permissions", "deny"})
	}
	return paths
}

func (d hookFile) uninstall(prior []string) []byte {
	d.dropFormerRules(prior)
	for _, path := range d.containers() {
		parent := member(&d.root, path[0])
		list := member(parent, path[1])
		if len(elements(list)) == 0 {
			continue
		}
		removeOurs(list)
		removeElements(list, func(rule *hujson.Value) bool {
			return isDenyRule(stringOf(rule)) && !slices.Contains(prior, stringOf(rule))
		})
		if isEmpty(list) && !slices.Contains(prior, path[1]) {
			removeMember(parent, path[1])
		}
		if isEmpty(parent) && !slices.Contains(prior, path[0]) {
			removeMember(&d.root, path[0])
		}
	}
	if rest := compact(d.root); !slices.Contains(prior, "file") && (rest == "{}" || rest == `{"version":1}`) {
		return nil
	}
	if d.agent.Hooks.Format == agent.Flat && slices.Contains(prior, "no version") && member(&d.root, "hooks") == nil {
		removeMember(&d.root, "version")
	}
	return d.bytes()
}
