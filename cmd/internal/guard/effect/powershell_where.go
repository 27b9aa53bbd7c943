package effect

import (
	"path/filepath"
	"slices"
	"strings"
)

// where follows Where-Object. It passes on only the files that surely meet the condition.
func (ps *powerShell) where(condition []psToken, piped objects) objects {
	if len(condition) == 1 && condition[0].kind == psBlock {
		condition = condition[0].inner
	}
	condition = slices.DeleteFunc(slices.Clone(condition), func(token psToken) bool { return token.kind == psEnd || token.kind == psComma })
	meets := ps.condition(condition)
	return func() []string {
		return slices.DeleteFunc(slices.Clone(piped()), func(path string) bool { return ps.stopped() || !Known(path) || meets(path) != yes })
	}
}

// condition reads comparisons joined by -and and -or, which bind alike, from the left.
func (ps *powerShell) condition(tokens []psToken) func(path string) truth {
	if !ps.enter() {
		return func(string) truth { return maybe }
	}
	defer ps.leave()
	for i, token := range slices.Backward(tokens) {
		if operator := strings.ToLower(token.text); operator == "-and" || operator == "-or" {
			left, right := ps.condition(tokens[:i]), ps.condition(tokens[i+1:])
			if operator == "-and" {
				return func(path string) truth { return min(left(path), right(path)) }
			}
			return func(path string) truth { return max(left(path), right(path)) }
		}
	}
	var words []string
	for _, token := range tokens {
		words = append(words, ps.values(token)...)
	}
	if len(tokens) < 3 || len(words) < 3 || !Known(strings.Join(words[1:], "")) {
		return func(string) truth { return maybe }
	}
	property := strings.ToLower(tokens[0].text[strings.LastIndex(tokens[0].text, ".")+1:])
	return comparison(property, strings.ToLower(words[1]), words[2:])
}

func comparison(property, operator string, values []string) func(path string) truth {
	read := map[string]func(string) string{"name": filepath.Base, "extension": filepath.Ext}[property]
	holds := map[string]bool{"-eq": true, "-like": true, "-in": true, "-ne": false, "-notlike": false, "-notin": false}
	wanted, known := holds[operator]
	if read == nil || !known {
		return func(string) truth { return maybe }
	}
	var tests []func(string) bool
	for _, value := range values {
		tests = append(tests, wildcard(value, true))
	}
	return func(path string) truth {
		return truthOf(slices.ContainsFunc(tests, func(matches func(string) bool) bool { return matches(read(path)) }) == wanted)
	}
}
