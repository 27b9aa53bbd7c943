package journal

import (
	"regexp"
	"sync"
)

type redaction struct {
	pattern     *regexp.Regexp
	replacement string
}

// Compiled on first use, since the guard hook starts this program for every shell command.
var redactions = sync.OnceValue(func() []redaction {
	const (
		secret = `[\w.-]*(?:token|secret|passw(?:or)?d|passphrase|pwd|credential|api[_-]?key|access[_-]?key|private[_-]?key)[\w.-]*` +
			`|[\w.-]*(?:store|key|smtp|db|pg|ssh|user|admin|root|mail)pass|(?:[\w.-]*[_.-])?(?:key|pass|pw|pat|auth|authorization|cookie|sig|signature|jwt|bearer)`
		quoted = `'\\''[^']*'\\''|\\"[^"]*\\"|'[^']*'|"[^"]*"`
		value  = `(?:` + quoted + `|(?:\\.|[^\s'"])+)`
	)
	rules := [][2]string{
		{`(\b[a-zA-Z][\w+.-]*://)(?:[^\s/]+|[^\s/:@]+:\d*[^\s\d/@][^\s@]*)@`, `$1***@`},
		{`(\b\w+:)[^\s@]+(@(?:tcp|unix)\b)`, `$1***$2`},
		{`\b(echo|printf)\s[^|;&\n]*(\|[^|;&\n]*(?:--password-stdin|--with-token|sudo\s+-S|passwd|--passphrase-fd))`, `$1 *** $2`},
		{`(\bhtpasswd\s+-\w*b\w*\s)[^|;&\n]*`, `$1***`},
		{`(?i)((?:authorization|cookie|x-[\w-]*(?:key|token|secret)|private-token|api-key)["']?\s*:\s*)[^'"\n]+`, `$1***`},
		{`(?i)(\bbearer\s+)[^\s'"]+`, `$1***`},
		// A quoted NAME=value is one word, whatever spaces the value has.
		{`(?i)('-*(?:` + secret + `)=)[^']*(?:'\\''[^']*)*`, `$1***`},
		{`(?i)("-*(?:` + secret + `)=)[^"]*`, `$1***`},
		{`(?i)((?:^|[^\w.-])-*(?:` + secret + `)\\?["']?\s*[=:]\s*)` + value, `$1***`},
		{`(?i)((?:^|[\s'"])--?(?:` + secret + `)\s+)` + value, `$1***`},
		// As people write it in a prompt.
		{`(?i)(\b(?:password|passphrase|passwd|secret|token|(?:api|access|secret)[ _-]?key)(?:\s+(?:for|of|to)(?:\s+\S+){1,3}?)?\s+(?:is|was)(?:\s+now)?:?\s+)` + value, `$1***`},
		{`(?i)(\b(?:password|passphrase|secret|token|(?:api|access|secret) key):?\s+(?:to\s+)?)(?:` + quoted + `|[^\s'"]*[a-z][\d!@#$%^&][^\s'"]*|\d{4}[^\s'"]*)`, `$1***`},
		{`(?i)(\b(?:api|access|secret|private) key\s*[=:]\s*)` + value, `$1***`},
		{`(?i)(\b(?:set|config|add|put)\s+(?:--?\S+\s+)*[^\s=]*(?:token|secret|password|api[_-]?key|access[_-]?key)\s+)` + value, `$1***`},
		{`((?:^|\s)(?:-[a-zA-Z]*[uU]|--user|--proxy-user)[ =]?['"]?[^\s:'"]*:)[^\s'"]+`, `$1***`},
		{`(\b(?:mysql\w*|mariadb\S*|sshpass|7za?|rar|unrar|mongo\w*|login)\s(?:[^|;&\n]*?\s)?-p\s*)` + value, `$1***`},
		{`(\b(?:zip|unzip|sqlcmd)\s(?:[^|;&\n]*?\s)?-P\s*|\bredis-cli\s(?:[^|;&\n]*?\s)?-a\s+|\bopenssl\s[^|;&\n]*?\s-k\s+)` + value, `$1***`},
		{`\b(?:gh[pousr]_\w{16,}|github_pat_\w{16,}|glpat-[\w-]{16,}|sk-[\w-]{16,}|[sr]k_(?:live|test)_\w{10,}|xox[a-z]-[\w-]{10,}` +
			`|(?:AKIA|ASIA)[0-9A-Z]{16}|AIza[\w-]{30,}|hv[sb]\.[\w-]{16,}|npm_\w{30,}|hf_\w{30,}|pypi-[\w-]{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`, `***`},
		{`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*-----|$)`, `***`},
	}
	compiled := make([]redaction, len(rules))
	for i, rule := range rules {
		compiled[i] = redaction{regexp.MustCompile(rule[0]), rule[1]}
	}
	return compiled
})

// Redact replaces the tokens, passwords and URL credentials in a command line with "***".
func Redact(command string) string {
	for _, rule := range redactions() {
		command = rule.pattern.ReplaceAllString(command, rule.replacement)
	}
	return command
}
