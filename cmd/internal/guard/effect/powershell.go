package effect

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/config"
)

// powerShell follows a PowerShell script. It takes every branch, one after the other.
type powerShell struct {
	call
	variables map[string][]string // by lower-case name
	dirStack  []string
	// opaque is set once code that is not followed may have set any variable. Until then, one that
	// neither the script nor our own environment sets is empty, as in `Remove-Item $env:TYPO\*`.
	opaque bool
	// inFile is set in a script file, whose branches and functions are mostly for other uses of it.
	inFile bool
}

// objects is what a stage of a pipeline passes on, worked out only if the next needs it.
type objects func() []string

func these(values ...string) objects { return func() []string { return values } }

func (c call) newPowerShell() *powerShell {
	return &powerShell{call: c, variables: map[string][]string{}}
}

func (c call) powerShell(source string) { c.newPowerShell().script(source) }

func (c call) powerShellFile(name string, args []string) {
	c.scriptFile(name, args, func(text string) {
		ps := c.newPowerShell()
		ps.variables["psscriptroot"], ps.variables["args"], ps.inFile = []string{filepath.Dir(c.target(name))}, args, true
		ps.script(text)
	})
}

// startPowerShell handles the command line of pwsh.
func (c call) startPowerShell(args []string) {
	for i := 0; i < len(args); i++ {
		switch flag := strings.ToLower(args[i]); {
		case abbreviates(flag, "-command") && first(args[i+1:]) == "-":
			c.powerShell(c.stdin.text())
			return
		case abbreviates(flag, "-command"):
			c.powerShell(strings.Join(args[i+1:], " "))
			return
		case abbreviates(flag, "-encodedcommand"), flag == "-ec":
			if utf16, err := base64.StdEncoding.DecodeString(first(args[i+1:])); err == nil {
				c.powerShell(string(config.UTF8(append([]byte{0xff, 0xfe}, utf16...))))
			}
			return
		case abbreviates(flag, "-file"):
			c.powerShellFile(first(c.paths(after(args, i+1))), after(args, i+2))
			return
		case abbreviates(flag, "-workingdirectory") && flag != "-w", flag == "-wd":
			i++
			c.dir = c.enterIfThere(first(c.paths([]string{first(after(args, i))})))
		case abbreviates(flag, "-executionpolicy"), abbreviates(flag, "-windowstyle"), flag == "-ep":
			i++
		case !strings.HasPrefix(flag, "-"):
			c.powerShell(strings.Join(args[i:], " "))
			return
		}
	}
}

func abbreviates(given, parameter string) bool {
	return len(given) > 1 && strings.HasPrefix(parameter, given)
}

func (ps *powerShell) script(source string) objects { return ps.statements(ps.lex(source)) }

func (ps *powerShell) lex(source string) []psToken {
	ps.expanded += len(source)
	lexer := psLexer{ps.analysis, source}
	return lexer.tokens("")
}

func (ps *powerShell) statements(tokens []psToken) objects {
	if !ps.enter() {
		return these()
	}
	defer ps.leave()
	var results []objects
	for _, statement := range splitTokens(tokens, psEnd) {
		results = append(results, ps.statement(statement))
		ps.doubtMoves(0)
	}
	return func() []string {
		var all []string
		for _, result := range results {
			all = append(all, result()...)
		}
		return all
	}
}

func (ps *powerShell) statement(tokens []psToken) objects {
	keyword := strings.ToLower(tokens[0].text)
	testsPath := keyword == "if" && len(tokens) >= 3 && len(tokens[1].inner) > 0 && strings.EqualFold(tokens[1].inner[0].text, "test-path")
	mayBeUnused := oneOf(keyword, "if", "elseif", "else", "switch", "function", "catch") && !testsPath || tokens[0].kind == psBlock
	if ps.inFile && mayBeUnused {
		ps.opaque = true
		return these(unknown)
	} else if ps.inFile && testsPath {
		tokens, ps.opaque = tokens[:3], ps.opaque || len(tokens) > 3
	}
	if len(tokens) > 2 && tokens[1].text == "=" && strings.HasPrefix(tokens[0].text, psVariable) {
		name, values := variableName(tokens[0]), ps.statements(tokens[2:])()
		ps.variables[name] = values
		if strings.EqualFold(name, "env:"+BypassVariable) { // PowerShell has no assignment for one command
			ps.bypass = slices.Equal(values, []string{"1"})
		}
		return these()
	}
	if len(tokens) > 2 && strings.EqualFold(tokens[0].text, "foreach") && len(tokens[1].inner) > 2 {
		head := tokens[1].inner // $item in items
		ps.forEach(variableName(head[0]), ps.statements(head[2:])(), tokens[2].inner)
		return these(unknown)
	}
	ps.opaque = ps.opaque || slices.ContainsFunc(tokens, setsVariables)
	var piped objects
	for _, stage := range splitTokens(tokens, psPipe) {
		piped = ps.stage(stage, piped)
	}
	if piped == nil {
		return these()
	}
	return piped
}

// setsVariables reports whether a word may set variables in a way that is not followed.
func setsVariables(token psToken) bool {
	word := strings.ToLower(token.text)
	return oneOf(word, "=", ".", "param", "function", "filter", "foreach", "import-module") || strings.HasSuffix(word, "variable")
}

func variableName(token psToken) string {
	return strings.ToLower(strings.ReplaceAll(token.text, psVariable, ""))
}

func (ps *powerShell) forEach(variable string, items []string, body []psToken) {
	for _, item := range items {
		ps.variables[variable] = []string{item}
		ps.statements(body)
		if ps.steps > ps.lastStep || ps.stopped() {
			return
		}
	}
}

// psArgument is a parameter's name, or a value, which may be a list.
type psArgument struct {
	parameter string // in lower case, with its dash
	glued     bool
	values    []string
}

func (ps *powerShell) stage(tokens []psToken, piped objects) objects {
	if ps.stopped() {
		return these()
	}
	if name := strings.ToLower(tokens[0].text); piped != nil && oneOf(name, "foreach-object", "foreach", "%") {
		ps.forEach("_", piped(), tokens[len(tokens)-1].inner)
		return these(unknown)
	}
	if name := strings.ToLower(tokens[0].text); piped != nil && oneOf(name, "where-object", "where", "?") {
		return ps.where(tokens[1:], piped)
	}
	var arguments []psArgument
	for i, token := range tokens {
		var previous psToken
		if i > 0 {
			previous = tokens[i-1]
		}
		switch values := ps.values(token); {
		case token.kind == psComma, token.kind == psRedirect:
		case previous.kind == psRedirect:
			kind := map[string]Kind{">": Overwrite, ">>": Append}[previous.text]
			ps.with([]string{previous.text, first(values)}).write(kind, ps.paths(values)...)
		case previous.kind == psComma && len(arguments) > 0:
			arguments[len(arguments)-1].values = slices.Concat(arguments[len(arguments)-1].values, values)
		case !token.quoted && strings.HasPrefix(token.text, "-"):
			arguments = append(arguments, psArgument{parameter: strings.ToLower(first(values)), values: values})
		default:
			arguments = append(arguments, psArgument{glued: token.glued, values: values})
		}
	}
	if len(arguments) == 0 {
		return these()
	}
	if isValue := tokens[0].quoted || tokens[0].kind != psWord || strings.HasPrefix(tokens[0].text, psVariable); len(arguments) == 1 && !tokens[0].invoked &&
		(isValue || strings.Trim(tokens[0].text, "0123456789") == "") {
		return these(arguments[0].values...)
	}
	return ps.command(arguments, piped)
}

func (ps *powerShell) values(token psToken) []string {
	switch token.kind {
	case psGroup:
		return ps.statements(token.inner)()
	case psBlock:
		ps.statements(token.inner)
		return []string{unknown}
	}
	parts, groups := strings.Split(token.text, psVariable), token.inner
	for i := 1; i < len(parts); i += 2 {
		values := ps.variable(strings.ToLower(parts[i]), parts[i])
		if parts[i] == "(" && len(groups) > 0 {
			values, groups = ps.values(groups[0]), groups[1:]
		}
		parts[i] = strings.Join(values, " ")
		ps.expanded += len(parts[i]) + 1
		if ps.stopped() {
			return nil
		}
		if len(parts) == 3 && parts[0]+parts[2] == "" {
			return values
		}
	}
	return []string{strings.Join(parts, "")}
}

func (ps *powerShell) variable(name, spelt string) []string {
	if values, ok := ps.variables[name]; ok {
		return values
	}
	switch name {
	case "home", "env:userprofile", "env:home":
		return []string{expandHome("~")}
	case "env:temp", "env:tmp":
		return []string{os.TempDir()}
	case "pwd":
		return []string{ps.dir}
	case "true", "false":
		return []string{name}
	}
	if strings.HasPrefix(name, "env:") {
		if value, ok := os.LookupEnv(spelt[len("env:"):]); ok {
			return []string{value}
		}
	}
	isAutomatic := oneOf(name, "", "(", "_", "psitem", "args", "input", "matches", "profile", "pshome", "pid", "host", "lastexitcode")
	if ps.opaque || isAutomatic || strings.Contains(strings.TrimPrefix(name, "env:"), ":") {
		return []string{unknown}
	}
	return []string{""}
}
