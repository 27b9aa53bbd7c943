// Package search finds the lines of a file that match a regular expression.
package search

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// Pattern is a compiled expression. Several goroutines may share one.
type Pattern struct {
	exact *regexp.Regexp
	sieve *sieve
}

// Compile reads an expression in Go's syntax.
func Compile(expression string) (*Pattern, error) {
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, err
	}
	exact, err := regexp.Compile(expression)
	return &Pattern{exact, newSieve(parsed.Simplify())}, err
}

// Line is a line that matches.
type Line struct {
	Number int
	Text   string // without its ending; of a long line, the part around the match
}

// Result is what was found in one file.
type Result struct {
	Lines []Line
	// Binary means that the file matches, and is no text. It then has no Lines.
	Binary bool
	// More means that there are further lines, beyond the limit.
	More bool
}

// Found reports whether the file matches.
func (r Result) Found() bool { return r.Binary || len(r.Lines) > 0 }

const (
	chunkSize = 256 << 10
	// A longer line is searched in pieces, which overlap so that a match is not cut in two.
	longestLine, overlap = 16 << 20, 4 << 10
	longestText          = 400
)

// Scanner searches files one after another, with one buffer.
type Scanner struct {
	pattern *Pattern
	buffer  []byte
}

// Scanner returns a Scanner for one goroutine.
func (p *Pattern) Scanner() *Scanner { return &Scanner{p, make([]byte, chunkSize)} }

// Scan returns up to limit matching lines of file.
func (s *Scanner) Scan(file io.Reader, limit int) (Result, error) {
	var result Result
	binary, held, number := false, 0, 1
	for first := true; ; first = false {
		n, err := io.ReadFull(file, s.buffer[held:])
		ended := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !ended {
			return result, err
		}
		data := s.buffer[:held+n]
		binary = binary || first && bytes.IndexByte(data, 0) >= 0
		lines, rest := splitOff(data, ended)
		s.pattern.eachMatch(lines, number, func(number int, line []byte) bool {
			switch {
			case binary:
				result.Binary = true
			case len(result.Lines) > 0 && result.Lines[len(result.Lines)-1].Number == number:
			case len(result.Lines) == limit:
				result.More = true
			default:
				result.Lines = append(result.Lines, Line{number, s.pattern.excerpt(line)})
			}
			return !result.Binary && !result.More
		})
		if ended || result.Binary || result.More {
			return result, nil
		}
		number += bytes.Count(lines, []byte{'\n'})
		held = copy(s.buffer, rest)
		if held > len(s.buffer)/2 {
			s.buffer = slices.Grow(s.buffer, len(s.buffer))[:2*len(s.buffer)]
		}
	}
}

// splitOff parts what can be searched now from what has to wait for the end of its line.
func splitOff(data []byte, ended bool) (lines, rest []byte) {
	end := bytes.LastIndexByte(data, '\n') + 1
	switch {
	case ended:
		return data, nil
	case len(data)-end >= longestLine:
		return data, data[len(data)-overlap:]
	}
	return data[:end], data[end:]
}

// eachMatch visits the lines that match until visit returns false. number is the first line's.
func (p *Pattern) eachMatch(lines []byte, number int, visit func(number int, line []byte) bool) {
	for len(lines) > 0 {
		at := p.sieve.find(lines)
		if at < 0 {
			return
		}
		start := bytes.LastIndexByte(lines[:at], '\n') + 1
		number += bytes.Count(lines[:start], []byte{'\n'})
		var line []byte
		line, lines, _ = bytes.Cut(lines[start:], []byte{'\n'})
		line = bytes.TrimSuffix(line, []byte{'\r'})
		if p.exact.Match(line) && !visit(number, line) {
			return
		}
		number++
	}
}

func (p *Pattern) excerpt(line []byte) string {
	if len(line) <= longestText {
		return string(line)
	}
	from := max(p.exact.FindIndex(line)[0]-longestText/4, 0)
	to := min(from+longestText, len(line))
	for from < to && !utf8.RuneStart(line[from]) {
		from++
	}
	for from < to && to < len(line) && !utf8.RuneStart(line[to]) {
		to--
	}
	text := string(line[from:to])
	if from > 0 {
		text = "…" + text
	}
	if to < len(line) {
		text += "…"
	}
	return text
}
