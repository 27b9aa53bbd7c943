package text

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

const day = 24 * time.Hour

// ParseSize reads a size such as 500M, 5GB or 2GiB. A bare number is bytes from a million up, as
// scripts give them. A smaller one, but for 0, was hardly meant as bytes, and is refused.
func ParseSize(s string) (int64, error) {
	// humanize drops commas, which would make "1,5G" ten times too large.
	word := strings.NewReplacer("_", "", "bytes", "B").Replace(strings.Join(strings.Fields(s), ""))
	size, err := humanize.ParseBytes(word)
	if err != nil || size > math.MaxInt64 || strings.Contains(s, ",") {
		return 0, fmt.Errorf("cannot read the size %q: write it like 500M, 1.5GB or 2GiB", s)
	}
	if number, err := strconv.ParseFloat(word, 64); err == nil && number > 0 && number < 1e6 {
		return 0, fmt.Errorf("the size %q needs a unit: write %[2]sMB or %[2]sGB, or %[2]sB for bytes", s, word)
	}
	return int64(size), nil
}

// ParseDuration reads a length of time such as 30d, 2h30m or "10 minutes". A month is 30 days,
// and a year 365.
func ParseDuration(s string) (time.Duration, error) {
	length, ok := parseSpan(s)
	switch {
	case !ok:
		return 0, fmt.Errorf("cannot read the duration %q: write it like 30d, 12h, 2h30m or 0s", s)
	case length.doubtful:
		return 0, minutesOrMonths(s)
	}
	return time.Duration(length.months/12*365+length.months%12*30)*day + length.rest, nil
}

// ParseLongDuration is ParseDuration where minutes are unlikely to be meant, so that 6m is refused too.
func ParseLongDuration(s string) (time.Duration, error) {
	if regexp.MustCompile(`^\s*[\d.]+\s*m\s*$`).MatchString(s) {
		return 0, minutesOrMonths(s)
	}
	return ParseDuration(s)
}

// minutesOrMonths is the error for a duration such as 6M. Read as minutes, it would prune everything.
func minutesOrMonths(s string) error {
	return fmt.Errorf("%q could mean minutes or months: write it like 6min or '6 months'", s)
}

// span is a length of time, whose months depend on the calendar.
type span struct {
	months int
	rest   time.Duration
	// doubtful is set if an M was read as minutes, but may stand for months.
	doubtful bool
}

func parseSpan(s string) (length span, ok bool) {
	const month, longest = 31 * day, 200 * 365 * day
	term := regexp.MustCompile(`(?i)^(\d+(?:\.\d+)?|an? |one |last )\s*([a-z]+)[\s,]*(?:and )?`)
	rest := strings.Join(strings.Fields(s), " ")
	for first := true; first || rest != ""; first = false {
		match := term.FindStringSubmatch(rest)
		if match == nil {
			return span{}, false
		}
		count, err := strconv.ParseFloat(match[1], 64)
		if err != nil {
			count = 1 // "an hour"
		}
		name := strings.ToLower(match[2])
		months, each := unit(name)
		total := count*float64(time.Duration(months)*month+each) + float64(time.Duration(length.months)*month+length.rest)
		if months == 0 && each == 0 || total > float64(longest) || math.Mod(count*float64(months), 1) != 0 {
			return span{}, false
		}
		length.doubtful = length.doubtful || name == "m" && length.rest == 0 && (match[2] == "M" || length.months > 0)
		length.months += int(count * float64(months))
		length.rest += time.Duration(count * float64(each))
		rest = rest[len(match[0]):]
	}
	return length, true
}

// before returns the instant that lies the span before now. A month before 31 March is the end of February.
func (s span) before(now time.Time) time.Time {
	then := now.AddDate(0, -s.months, 0)
	if then.Day() != now.Day() {
		then = then.AddDate(0, 0, -then.Day())
	}
	return then.Add(-s.rest)
}

func unit(word string) (months int, length time.Duration) {
	switch word {
	case "ms":
		return 0, time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return 0, time.Second
	case "m", "min", "mins", "minute", "minutes":
		return 0, time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return 0, time.Hour
	case "d", "day", "days":
		return 0, day
	case "w", "week", "weeks":
		return 0, 7 * day
	case "mo", "month", "months":
		return 1, 0
	case "y", "yr", "year", "years":
		return 12, 0
	}
	return 0, 0
}
