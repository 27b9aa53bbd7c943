package effect

import "strings"

// psToken is a word or a bracketed part of a PowerShell script.
type psToken struct {
	kind psKind
	// text is a word's. Variables in it stand between psVariable marks.
	text   string
	quoted bool
	// invoked is set after the call operator, &, and glued directly after the quote that ends another word.
	invoked, glued bool
	inner          []psToken // of a group or block, or of the $(…) in a string
}

type psKind int

const (
	psWord  psKind = iota
	psGroup        // (…), $(…) or @(…)
	psBlock        // {…}
	psComma
	psPipe
	psRedirect
	psEnd // of a statement
)

const psVariable = "\uFDD1"

type psLexer struct {
	*analysis
	rest string
}

func (l *psLexer) skip(prefix string) bool {
	var found bool
	l.rest, found = strings.CutPrefix(l.rest, prefix)
	return found
}

func (l *psLexer) until(end string) string {
	var before string
	before, l.rest, _ = strings.Cut(l.rest, end)
	return before
}

// tokens reads up to the closing bracket, or to the end if that is "".
func (l *psLexer) tokens(closing string) (tokens []psToken) {
	if !l.enter() {
		return nil
	}
	defer l.leave()
	var invoked []int
	glued := -1
	defer func() {
		for _, i := range invoked {
			if i < len(tokens) {
				tokens[i].invoked = true
			}
		}
	}()
	add := func(kind psKind) { tokens = append(tokens, psToken{kind: kind}) }
	for l.rest != "" && !l.stopped() {
		switch before := l.rest; {
		case closing != "" && l.skip(closing):
			return tokens
		case l.skip(" "), l.skip("\t"), l.skip("\r"), l.skip("`\n"), l.skip("`\r\n"), l.skip(")"), l.skip("}"):
		case l.skip("<#"):
			l.until("#>")
		case l.skip("#"):
			l.until("\n")
			add(psEnd)
		case l.skip("\n"):
			if n := len(tokens); n > 0 && tokens[n-1].kind != psPipe && tokens[n-1].kind != psComma {
				add(psEnd)
			}
		case l.skip(";"), l.skip("&&"), l.skip("||"):
			add(psEnd)
		case l.skip("|"):
			add(psPipe)
		case l.skip(","):
			add(psComma)
		case l.skip("2>&1"), l.skip("*>&1"):
		case l.skip("&"):
			invoked = append(invoked, len(tokens))
		case l.skip(">>"), l.skip("2>>"), l.skip("*>>"):
			tokens = append(tokens, psToken{kind: psRedirect, text: ">>"})
		case l.skip(">"), l.skip("2>"), l.skip("*>"):
			tokens = append(tokens, psToken{kind: psRedirect, text: ">"})
		case l.skip("("), l.skip("$("), l.skip("@("):
			tokens = append(tokens, psToken{kind: psGroup, inner: l.tokens(")")})
		case l.skip("{"), l.skip("@{"):
			tokens = append(tokens, psToken{kind: psBlock, inner: l.tokens("}")})
		case l.skip("@'"):
			tokens = append(tokens, psToken{text: l.until("\n'@"), quoted: true})
		case l.skip(`@"`):
			tokens = append(tokens, psToken{text: l.until("\n\"@"), quoted: true})
		case l.skip("\u2013"), l.skip("\u2014"): // PowerShell takes these dashes for a hyphen
			word := psToken{}
			if l.rest != "" {
				word = l.word()
			}
			word.text = "-" + word.text
			tokens = append(tokens, word)
		case l.skip("[string]"), l.skip("[string[]]"):
		case l.skip("="):
			tokens = append(tokens, psToken{text: "="})
		default:
			word := l.word()
			word.glued = glued == len(before)
			tokens, glued = append(tokens, word), len(l.rest)
		}
	}
	return tokens
}

func (l *psLexer) word() psToken {
	token := psToken{quoted: l.rest[0] == '\'' || l.rest[0] == '"'}
	assignable := l.rest[0] == '$'
	var text strings.Builder
	// A word that starts with a quote ends with it, and a backslash escapes nothing.
	for inString, ended := false, false; l.rest != "" && l.err == nil && !ended; {
		switch next := l.rest[0]; {
		case !inString && (strings.IndexByte(" \t\r\n;|&,(){}>", next) >= 0 || assignable && next == '='):
			token.text = text.String()
			return token
		case inString && l.skip(`""`):
			text.WriteByte('"')
		case l.skip(`"`):
			inString = !inString
			ended = token.quoted && !inString
		case !inString && l.skip("'"):
			for text.WriteString(l.until("'")); l.skip("'"); {
				text.WriteString("'" + l.until("'"))
			}
			ended = token.quoted
		case l.skip("$("):
			token.inner = append(token.inner, psToken{kind: psGroup, inner: l.tokens(")")})
			text.WriteString(psVariable + "(" + psVariable)
		case l.skip("${"):
			text.WriteString(psVariable + l.until("}") + psVariable)
		case l.skip("$"):
			after := strings.TrimLeft(l.rest, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:")
			text.WriteString(psVariable + l.rest[:len(l.rest)-len(after)] + psVariable)
			l.rest = after
			if !inString {
				_ = l.skip(".FullName") || l.skip(".Path") // a file stands for its path anyway
			}
		default:
			if len(l.rest) > 1 {
				l.skip("`")
			}
			text.WriteByte(l.rest[0])
			l.rest = l.rest[1:]
		}
	}
	token.text = text.String()
	return token
}

// splitTokens cuts tokens at those of one kind.
func splitTokens(tokens []psToken, at psKind) [][]psToken {
	var parts [][]psToken
	start := 0
	for i := 0; i <= len(tokens); i++ {
		if i == len(tokens) || tokens[i].kind == at {
			if i > start {
				parts = append(parts, tokens[start:i])
			}
			start = i + 1
		}
	}
	return parts
}
