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

// ParseSize reads a size such as 500M, 5GB or 2GiB.
func ParseSize(s string) (int64, error) {
	// humanize drops commas, which would make "1,5G" ten times too large.
	size, err := humanize.ParseBytes(strings.TrimSpace(s))
	if err != nil || size > math.MaxInt64 || strings.Contains(s, ",") {
		return 0, fmt.Errorf("cannot read the size %q: write it like 500M, 1.5GB or 2GiB", s)
	}
	return int64(size), nil
}

// ParseDuration reads a length of time such as 30d, 2h30m or "10 minutes".
func ParseDuration(s string) (time.Duration, error) {
	bad := fmt.Errorf("cannot read the duration %q: write it like 30d, 12h, 2h30m or 0s", s)
	term := regexp.MustCompile(`^(\d+(?:\.\d+)?|an? )\s*([a-z]+)[\s,]*`)
	if regexp.MustCompile(`\d\s*M\s*$`).MatchString(s) {
		return 0, minutesOrMonths(s)
	}
	rest := strings.ToLower(strings.TrimSpace(s))
	var total float64
	for first := true; first || rest != ""; first = false {
		match := term.FindStringSubmatch(rest)
		if match == nil || unit(match[2]) == 0 {
			return 0, bad
		}
		count, err := strconv.ParseFloat(match[1], 64)
		if err != nil {
			count = 1 // "an hour"
		}
		total += count * float64(unit(match[2]))
		rest = rest[len(match[0]):]
	}
	if total >= math.MaxInt64 {
		return 0, bad
	}
	return time.Duration(total), nil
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
	return fmt.Errorf("the duration %q could mean minutes or months: write it like 6min or 180d", s)
}

func unit(word string) time.Duration {
	switch word {
	case "ms":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return day
	case "w", "week", "weeks":
		return 7 * day
	}
	return 0
}

// ParseTime reads an instant, in now's zone unless s names one.
func ParseTime(s string, now time.Time) (time.Time, error) {
	word := strings.ToUpper(strings.Join(strings.Fields(s), " "))
	if ago, err := ParseDuration(strings.ToLower(strings.TrimSuffix(word, " AGO"))); err == nil {
		return now.Add(-ago), nil
	}
	if word == "NOW" {
		return now, nil
	}
	if seconds, ok := strings.CutPrefix(word, "@"); ok {
		if since, err := time.ParseDuration(seconds + "s"); err == nil {
			return time.Unix(0, 0).Add(since), nil
		}
	}
	today, yesterday := now.Format(time.DateOnly), now.AddDate(0, 0, -1).Format(time.DateOnly)
	if t, ok := parseDate(strings.NewReplacer("TODAY", today, "YESTERDAY", yesterday).Replace(word), now.Location()); ok {
		return t, nil
	}
	// A time of day is its latest occurrence: just after midnight, 23:50 is yesterday's.
	for _, date := range []string{today, yesterday} {
		if t, ok := parseDate(date+" "+word, now.Location()); ok && word != "" && t.Before(now.Add(time.Minute)) {
			return t, nil
		}
	}
	if regexp.MustCompile(`^\d\d?/\d\d?/\d+`).MatchString(word) {
		return time.Time{}, fmt.Errorf("the date %q is ambiguous: write it as year-month-day, like 2026-05-20", s)
	}
	return time.Time{}, fmt.Errorf(
		"cannot read the time %q: write it like 10m, 3d, yesterday, 14:05, 2026-05-20 or '2026-05-20 14:05'", s)
}

func parseDate(word string, zone *time.Location) (time.Time, bool) {
	for _, date := range []string{"2006-1-2", "2.1.2006"} {
		for _, clock := range []string{"", " 15:04", " 15:04:05", "T15:04", "T15:04:05", " 3:04PM", " 3:04 PM", " 3PM"} {
			for _, offset := range []string{"", "Z07:00", " Z07:00", "Z0700", " Z0700"} {
				layout := date + clock + offset
				if t, err := time.ParseInLocation(layout, strings.Replace(word, " UTC", "Z", 1), zone); err == nil {
					return t, true
				}
			}
		}
	}
	return time.Time{}, false
}
