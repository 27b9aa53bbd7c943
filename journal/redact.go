package journal

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

type redaction struct {
	clues       []string // in lower case; the pattern matches no text without one
	pattern     func() *regexp.Regexp
	replacement string
}

// rule compiles its pattern on first use. Every hook is a new process, and compiling them all would
// take longer than the rest of its work.
func rule(clues, pattern, replacement string) redaction {
	return redaction{strings.Fields(clues), sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) }), replacement}
}

var redactions = sync.OnceValue(func() []redaction {
	const (
		secret = `[\w.-]*(?:token|secret|passw(?:or)?d|passphrase|pwd|credential|api[_-]?key|access[_-]?key|private[_-]?key)[\w.-]*` +
			`|[\w.-]*(?:store|key|smtp|db|pg|ssh|user|admin|root|mail)pass|(?:[\w.-]*[_.-])?(?:key|pass|pw|pat|auth|authorization|cookie|sig|signature|jwt|bearer)`
		secretClues = "token secret pass pw credential key pat auth cookie sig jwt bearer"
		quoted      = `'\\''[^']*'\\''|\\"[^"]*\\"|'[^']*'|"[^"]*"`
		value       = `(?:` + quoted + `|(?:\\.|[^\s'"])+)`
	)
	return []redaction{
		rule("://",
			`(\b[a-zA-Z][\w+.-]*://)(?:[^\s/]+|[^\s/:@]+:\d*[^\s\d/@][^\s@]*)@`, `$1***@`),
		rule("@tcp @unix",
			`(\b\w+:)[^\s@]+(@(?:tcp|unix)\b)`, `$1***$2`),
		rule("pass -with-token sudo",
			`\b(echo|printf)\s[^|;&\n]*(\|[^|;&\n]*(?:--password-stdin|--with-token|sudo\s+-S|passwd|--passphrase-fd))`, `$1 *** $2`),
		rule("htpasswd",
			`(\bhtpasswd\s+-\w*b\w*\s)[^|;&\n]*`, `$1***`),
		rule("authorization cookie key token secret",
			`(?i)((?:authorization|cookie|x-[\w-]*(?:key|token|secret)|private-token|api-key)["']?\s*:\s*)[^'"\n]+`, `$1***`),
		rule("bearer",
			`(?i)(\bbearer\s+)[^\s'"]+`, `$1***`),
		// A quoted NAME=value is one word, whatever spaces the value has.
		rule(secretClues,
			`(?i)('-*(?:`+secret+`)=)[^']*(?:'\\''[^']*)*`, `$1***`),
		rule(secretClues,
			`(?i)("-*(?:`+secret+`)=)[^"]*`, `$1***`),
		rule(secretClues,
			`(?i)((?:^|[^\w.-])-*(?:`+secret+`)\\?["']?\s*[=:]\s*)`+value, `$1***`),
		rule(secretClues,
			`(?i)((?:^|[\s'"])--?(?:`+secret+`)\s+)`+value, `$1***`),
		// As people write it in a prompt.
		rule("pass secret token key",
			`(?i)(\b(?:password|passphrase|passwd|secret|token|(?:api|access|secret)[ _-]?key)(?:\s+(?:for|of|to)(?:\s+\S+){1,3}?)?\s+(?:is|was)(?:\s+now)?:?\s+)`+value, `$1***`),
		rule("pass secret token key",
			`(?i)(\b(?:password|passphrase|secret|token|(?:api|access|secret) key):?\s+(?:to\s+)?)(?:`+quoted+`|[^\s'"]*[a-z][\d!@#$%^&][^\s'"]*|\d{4}[^\s'"]*)`, `$1***`),
		rule("key",
			`(?i)(\b(?:api|access|secret|private) key\s*[=:]\s*)`+value, `$1***`),
		rule("token secret password key",
			`(?i)(\b(?:set|config|add|put)\s+(?:--?\S+\s+)*[^\s=]*(?:token|secret|password|api[_-]?key|access[_-]?key)\s+)`+value, `$1***`),
		rule(":",
			`((?:^|\s)(?:-[a-zA-Z]*[uU]|--user|--proxy-user)[ =]?['"]?[^\s:'"]*:)[^\s'"]+`, `$1***`),
		rule("-p",
			`(\b(?:mysql\w*|mariadb\S*|sshpass|7za?|rar|unrar|mongo\w*|login)\s(?:[^|;&\n]*?\s)?-p\s*)`+value, `$1***`),
		rule("zip sqlcmd redis-cli openssl",
			`(\b(?:zip|unzip|sqlcmd)\s(?:[^|;&\n]*?\s)?-P\s*|\bredis-cli\s(?:[^|;&\n]*?\s)?-a\s+|\bopenssl\s[^|;&\n]*?\s-k\s+)`+value, `$1***`),
		rule("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- sk- k_live_ k_test_ xox akia asia aiza hvs. hvb. npm_ hf_ pypi- eyj",
			`\b(?:gh[pousr]_\w{16,}|github_pat_\w{16,}|glpat-[\w-]{16,}|sk-[\w-]{16,}|[sr]k_(?:live|test)_\w{10,}|xox[a-z]-[\w-]{10,}`+
				`|(?:AKIA|ASIA)[0-9A-Z]{16}|AIza[\w-]{30,}|hv[sb]\.[\w-]{16,}|npm_\w{30,}|hf_\w{30,}|pypi-[\w-]{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`, `***`),
		rule("-----begin",
			`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*-----|$)`, `***`),
	}
})

// Redact replaces the tokens, passwords and URL credentials in a command line or a prompt with "***".
func Redact(command string) string {
	lower := strings.ToLower(command)
	for _, rule := range redactions() {
		if slices.ContainsFunc(rule.clues, func(clue string) bool { return strings.Contains(lower, clue) }) {
			command = rule.pattern().ReplaceAllString(command, rule.replacement)
		}
	}
	return command
}
