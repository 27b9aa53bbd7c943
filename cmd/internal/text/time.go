package text

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

var errNoTime = errors.New("write it like 10m, '2 pm', 'yesterday 14:05', monday, 'Dec 24' or '2026-05-20 14:05'")

// ParseTime reads an instant, in now's zone unless s names one. A day without a time is its start.
// What recurs, such as "14:05", "monday" or "Dec 24", is its latest occurrence.
func ParseTime(s string, now time.Time) (time.Time, error) {
	t, err := parseTime(strings.Join(strings.Fields(s), " "), now)
	if err != nil {
		return time.Time{}, fmt.Errorf("cannot read the time %q: %w", s, err)
	}
	return t, nil
}

func parseTime(s string, now time.Time) (time.Time, error) {
	if ago, ok := parseAgo(s); ok && ago.doubtful {
		return time.Time{}, minutesOrMonths(s)
	} else if ok {
		return ago.before(now), nil
	}
	if seconds, ok := strings.CutPrefix(s, "@"); ok {
		if since, err := time.ParseDuration(strings.ToUpper(seconds) + "s"); err == nil {
			return time.Unix(0, 0).Add(since), nil
		}
	}
	rest := phrase(strings.NewReplacer(",", " ", "A.M.", "AM", "P.M.", "PM", "NOON", "12:00", "MIDNIGHT", "0:00").Replace(strings.ToUpper(s)))
	if rest == "NOW" {
		return now, nil
	}
	if !regexp.MustCompile(`\d|DAY|MON|TUE|WED|THU|FRI|SAT|SUN`).MatchString(string(rest)) {
		return time.Time{}, errNoTime
	}
	clock, ok := rest.takeClock()
	if !ok {
		return time.Time{}, errNoTime
	}
	now = now.In(rest.takeZone(now))
	days, err := rest.days(now)
	if err != nil {
		return time.Time{}, err
	}
	var t time.Time
	for _, d := range days {
		t = time.Date(d.Year(), d.Month(), d.Day(), clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), now.Location())
		if t.Before(now.Add(time.Minute)) {
			break
		}
	}
	if other, twice := twin(t); twice {
		return time.Time{}, fmt.Errorf("it is ambiguous, since the clocks were put back then: add %s or %s", t.Format("-07:00"), other.Format("-07:00"))
	}
	return t, nil
}

func parseAgo(s string) (span, bool) {
	return parseSpan(regexp.MustCompile(`(?i) ago$`).ReplaceAllString(s, ""))
}

// twin returns the other instant at which the clocks of t's zone showed the same time, if there is one.
func twin(t time.Time) (time.Time, bool) {
	for _, other := range []time.Time{t.Add(-time.Hour), t.Add(time.Hour)} {
		if other.Format(time.DateTime) == t.Format(time.DateTime) {
			return other, true
		}
	}
	return t, false
}

// phrase is what remains to be read of a time, in capitals. Its parts may come in any order.
type phrase string

// take removes the first group of the pattern's first match, and returns it without spaces.
func (p *phrase) take(pattern string) string {
	at := regexp.MustCompile(pattern).FindStringSubmatchIndex(string(*p))
	if at == nil {
		return ""
	}
	taken := string((*p)[at[2]:at[3]])
	*p = (*p)[:at[2]] + " " + (*p)[at[3]:]
	return strings.ReplaceAll(taken, " ", "")
}

// takeClock returns the time of day, or midnight if there is none.
func (p *phrase) takeClock() (time.Time, bool) {
	clock := strings.TrimPrefix(p.take(`(?:^| |-\d\d?)((?:^|T|\b)\d\d?(?:(?::\d\d){0,2} ?[AP]M|(?::\d\d){1,2}(?:\.\d+)?))`), "T")
	for _, layout := range []string{"", "15:04", "15:04:05", "3PM", "3:04PM", "3:04:05PM"} {
		if t, err := time.Parse(layout, clock); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// takeZone returns the zone that is named, or else now's. Of abbreviations, which are not unique,
// it knows only the user's own.
func (p *phrase) takeZone(now time.Time) *time.Location {
	zone := now.Location()
	for quarter := range 4 {
		if name, offset := now.AddDate(0, -3*quarter, 0).Zone(); name != "" && p.take(` (`+regexp.QuoteMeta(name)+`)(?: |$)`) != "" {
			zone = time.FixedZone(name, offset)
		}
	}
	if p.take(` (Z|UTC|GMT)\b`) != "" {
		zone = time.UTC
	}
	offset := p.take(` ([+-](?:0\d|1[0-4])(?::?[0-5]\d)?)(?: |$)`)
	for _, layout := range []string{"-07:00", "-0700", "-07"} {
		if t, err := time.ParseInLocation(layout, offset, time.UTC); err == nil {
			zone = t.Location()
		}
	}
	return zone
}

// days returns the days that the phrase may mean, latest first.
func (p *phrase) days(now time.Time) ([]time.Time, error) {
	weekday := p.take(`\b((?:MON|TUES?|WED(?:NES)?|THU(?:RS?)?|FRI|SAT(?:UR)?|SUN)(?:DAY)?\b\.?)`)
	p.take(`\b\d\d?(ST|ND|RD|TH)\b`)
	p.take(`\bSEP(T)\b`)
	p.take(`[A-Z]{3} ?(\.)`)
	date := strings.Join(slices.DeleteFunc(strings.Fields(string(*p)), func(word string) bool {
		return slices.Contains([]string{"AT", "ON", "OF", "THE", "DATE:"}, word) // git log prints "Date:"
	}), " ")

	var days []time.Time
	switch ago, isAgo := parseAgo(date); {
	case date == "", date == "LAST" && weekday != "":
		for back := range 8 {
			if back > 0 || date == "" {
				days = append(days, now.AddDate(0, 0, -back))
			}
		}
	case date == "TODAY":
		days = []time.Time{now}
	case date == "YESTERDAY":
		days = []time.Time{now.AddDate(0, 0, -1)}
	case isAgo && ago.rest%day == 0:
		days = []time.Time{ago.before(now)}
	default:
		days = parseDate(date, "2006-1-2", "2006/1/2", "2.1.2006", "1/2/2006", "2/1/2006")
		if len(days) > 1 || len(days) == 0 && regexp.MustCompile(`^\d\d?[/-]\d\d?([/-]\d+)?$`).MatchString(date) {
			return nil, errors.New("the date is ambiguous: write it as year-month-day, like 2026-05-20")
		}
		named := []string{"Jan 2 2006", "January 2 2006", "2 Jan 2006", "2 January 2006", "2-Jan-2006"}
		days = append(days, parseDate(date, named...)...)
		for back := range 9 { // 29 February can be eight years ago
			days = append(days, parseDate(fmt.Sprint(date, " ", now.Year()-back), named...)...)
		}
	}
	if len(days) == 0 {
		return nil, errNoTime
	}
	if weekday == "" {
		return days, nil
	}
	days = slices.DeleteFunc(days, func(d time.Time) bool {
		return !strings.EqualFold(d.Format("Mon"), weekday[:3]) || len(days) > 1 && now.Sub(d) > 366*day
	})
	if len(days) == 0 {
		return nil, errors.New("that date is another day of the week")
	}
	return days, nil
}

// parseDate returns the different days that the layouts make of date.
func parseDate(date string, layouts ...string) []time.Time {
	var days []time.Time
	for _, layout := range layouts {
		if d, err := time.Parse(layout, date); err == nil && !slices.ContainsFunc(days, d.Equal) {
			days = append(days, d)
		}
	}
	return days
}
