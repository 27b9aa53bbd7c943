package settings

import (
	"slices"

	"github.com/tailscale/hujson"
)

// installed reports whether any hook in d calls the guard.
func (d *document) installed(agent Agent) bool {
	return slices.ContainsFunc(agent.subscriptions(), func(s subscription) bool {
		return slices.ContainsFunc(elements(member(member(&d.root, "hooks"), s.event)), holdsGuard)
	})
}

func isGuard(handler *hujson.Value) bool { return callsGuard(stringOf(member(handler, "command"))) }

func holdsGuard(entry hujson.Value) bool {
	return isGuard(&entry) || slices.ContainsFunc(elements(member(&entry, "hooks")), holdsGuard)
}

// removeGuard takes the guard out of an event's list, leaving the hooks that share a group with it.
func removeGuard(list *hujson.Value) {
	removeElements(list, func(entry *hujson.Value) bool {
		if !holdsGuard(*entry) {
			return false
		}
		removeElements(member(entry, "hooks"), isGuard)
		return len(elements(member(entry, "hooks"))) == 0
	})
}

func (d *document) addHooks(agent Agent, program string) error {
	if agent == Cursor {
		if _, err := d.ensure(&d.root, 0, "version", "1"); err != nil {
			return err
		}
	}
	hooks, err := d.ensure(&d.root, 0, "hooks", "{}")
	if err != nil {
		return err
	}
	for _, s := range agent.subscriptions() {
		list, err := d.ensure(hooks, 1, s.event, "[]")
		if err != nil {
			return err
		}
		entry, err := agent.entry(s, program)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(elements(list), func(present hujson.Value) bool { return compact(present) == string(entry) }) {
			continue
		}
		removeGuard(list) // of another version or path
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
func (d *document) inventory(agent Agent) []string {
	found := []string{"file"}
	for _, path := range containers(agent) {
		if value := member(&d.root, path[0]); value != nil {
			found = append(found, path[0])
			if member(value, path[1]) != nil {
				found = append(found, path[1])
			}
		}
	}
	for _, rule := range elements(member(member(&d.root, "permissions"), "deny")) {
		if name := stringOf(&rule); isDenyRule(name) {
			found = append(found, name)
		}
	}
	return found
}

func isDenyRule(rule string) bool { return rule == archiveRule || slices.Contains(denyRules(), rule) }

// containers returns the paths of the lists that an installation adds to.
func containers(agent Agent) [][2]string {
	var paths [][2]string
	for _, s := range agent.subscriptions() {
		paths = append(paths, [2]string{"hooks", s.event})
	}
	if agent == Claude {
		paths = append(paths, [2]string{"permissions", "deny"})
	}
	return paths
}

// remove takes out the guard, and what that leaves empty, except for the inventory in prior.
func (d *document) remove(agent Agent, prior []string) {
	for _, path := range containers(agent) {
		parent := member(&d.root, path[0])
		list := member(parent, path[1])
		if len(elements(list)) == 0 {
			continue
		}
		removeGuard(list)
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
}
