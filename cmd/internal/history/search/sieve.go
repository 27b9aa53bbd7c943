package search

import (
	"math"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// sieve finds the few lines that are worth showing to package regexp, which is ten times too slow
// to read them all. It looks for runs of bytes that every match must have, by the shift-and method:
// each bit of a word stands for one place in one run. A nil sieve lets every line through.
type sieve struct {
	fits         [256]uint64 // for each byte, the places where it may stand
	firsts, ends uint64
}

type (
	place   []byte // the bytes that may stand there
	run     []place
	choices []run // a match has at least one of them
)

const wordBits = 64

func newSieve(expression *syntax.Regexp) *sieve {
	runs := required(expression)
	if runs.rarity() == 0 {
		return nil
	}
	s, bit := &sieve{}, 0
	for _, r := range runs {
		s.firsts |= 1 << bit
		for _, p := range r[:min(len(r), wordBits/len(runs))] {
			for _, b := range p {
				s.fits[b] |= 1 << bit
			}
			bit++
		}
		s.ends |= 1 << (bit - 1)
	}
	return s
}

// find returns an offset in the first line that may match, or -1.
func (s *sieve) find(data []byte) int {
	if s == nil {
		return 0
	}
	fits, firsts, ends, state := &s.fits, s.firsts, s.ends, uint64(0)
	for i, b := range data {
		state = (state<<1 + firsts) & fits[b] // no bit reaches the next run: the search ends first
		if state&ends != 0 {
			return i
		}
	}
	return -1
}

// rarity says, in bits, how seldom the most common of the runs turns up by chance.
func (c choices) rarity() float64 {
	if len(c) == 0 || len(c) > wordBits {
		return 0
	}
	least := math.Inf(1)
	for _, r := range c {
		bits := 0.0
		for _, p := range r[:min(len(r), wordBits/len(c))] {
			bits += max(math.Log2(utf8.RuneSelf/float64(max(len(p), 1))), 0)
		}
		least = min(least, bits)
	}
	return least
}

// required returns the rarest choices that it can find in a simplified expression.
func required(e *syntax.Regexp) choices {
	if e.Op == syntax.OpAlternate {
		var all choices
		for _, sub := range e.Sub {
			some := required(sub)
			if len(some) == 0 {
				return nil
			}
			all = append(all, some...)
		}
		return all
	}
	var r reader
	r.read(e)
	r.endRun()
	return r.best
}

// reader goes through an expression from left to right.
type reader struct {
	current run
	best    choices
}

func (r *reader) consider(c choices) {
	if c.rarity() > r.best.rarity() {
		r.best = c
	}
}

func (r *reader) endRun() {
	r.consider(choices{r.current})
	r.current = nil
}

func (r *reader) read(e *syntax.Regexp) {
	switch e.Op {
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range e.Sub {
			r.read(sub)
		}
	case syntax.OpLiteral:
		for _, letter := range e.Rune {
			r.add(spellings(letter, e.Flags&syntax.FoldCase != 0))
		}
	case syntax.OpCharClass:
		r.add(members(e.Rune))
	case syntax.OpPlus:
		r.read(e.Sub[0])
		r.endRun()
	case syntax.OpAlternate:
		r.endRun()
		r.consider(required(e))
	default:
		r.endRun()
	}
}

// add takes one character, which may be any of letters. Unless they are all of one length, the run ends.
func (r *reader) add(letters []rune) {
	// Ignoring case adds the Kelvin sign to k and the long s to s, which is not worth a slow search.
	if len(letters) > 1 {
		letters = slices.DeleteFunc(letters, func(letter rune) bool { return letter == '\u212a' || letter == '\u017f' })
	}
	unlike := func(letter rune) bool {
		return letter == utf8.RuneError || len(string(letter)) != len(string(letters[0]))
	}
	if len(letters) == 0 || slices.ContainsFunc(letters, unlike) {
		r.endRun()
		return
	}
	places := make(run, len(string(letters[0])))
	for _, letter := range letters {
		for i, b := range []byte(string(letter)) {
			places[i] = append(places[i], b)
		}
	}
	r.current = append(r.current, places...)
}

func spellings(letter rune, anyCase bool) []rune {
	letters := []rune{letter}
	for other := unicode.SimpleFold(letter); anyCase && other != letter; other = unicode.SimpleFold(other) {
		letters = append(letters, other)
	}
	return letters
}

// members lists a class that is given as ranges, or nothing if it is large.
func members(ranges []rune) (letters []rune) {
	for pair := range slices.Chunk(ranges, 2) {
		for letter := pair[0]; letter <= pair[1]; letter++ {
			if len(letters) == utf8.RuneSelf {
				return nil
			}
			letters = append(letters, letter)
		}
	}
	return letters
}
