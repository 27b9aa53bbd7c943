package text

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func TestParseTime(t *testing.T) {
	now := time.Date(2026, 5, 21, 15, 0, 0, 0, time.FixedZone("", 2*3600))
	for input, want := range map[string]string{
		"10m":                                    "05-21 14:50:00",
		"2H30M":                                  "05-21 12:30:00",
		"3d":                                     "05-18 15:00:00",
		"1w":                                     "05-14 15:00:00",
		"10 Minutes Ago":                         "05-21 14:50:00",
		"an hour ago":                            "05-21 14:00:00",
		"now":                                    "05-21 15:00:00",
		"Yesterday":                              "05-20 00:00:00",
		"yesterday 9:30":                         "05-20 09:30:00",
		"14:05":                                  "05-21 14:05:00",
		"23:50":                                  "05-20 23:50:00",
		"2pm":                                    "05-21 14:00:00",
		"2026-05-20":                             "05-20 00:00:00",
		"2026-05-20 14:05":                       "05-20 14:05:00",
		"2026-05-20 14:05:07":                    "05-20 14:05:07",
		"20.05.2026":                             "05-20 00:00:00",
		"2026-05-20t14:05:07.25z":                "05-20 16:05:07.25",
		"2026-05-20T14:05:07-04:00":              "05-20 20:05:07",
		"2026-05-20 14:05 UTC":                   "05-20 16:05:00",
		"2 pm":                                   "05-21 14:00:00",
		"2:30\u202fP.M.":                         "05-21 14:30:00",
		"4 pm":                                   "05-20 16:00:00",
		"noon":                                   "05-21 12:00:00",
		"midnight":                               "05-21 00:00:00",
		"yesterday at 14:00":                     "05-20 14:00:00",
		"2pm yesterday":                          "05-20 14:00:00",
		"monday":                                 "05-18 00:00:00",
		"thursday":                               "05-21 00:00:00",
		"thu 16:00":                              "05-14 16:00:00",
		"last Thursday":                          "05-14 00:00:00",
		"last friday at noon":                    "05-15 12:00:00",
		"1 month ago":                            "04-21 15:00:00",
		"1 month, 2 weeks ago":                   "04-07 15:00:00",
		"last week":                              "05-14 15:00:00",
		"3 days ago at 9am":                      "05-18 09:00:00",
		"May 3rd":                                "05-03 00:00:00",
		"Feb. 3, 2026, 2:05 PM":                  "02-03 14:05:00",
		"3 February 2026":                        "02-03 00:00:00",
		"2026/05/20":                             "05-20 00:00:00",
		"5/20/2026":                              "05-20 00:00:00",
		"Date:   Wed May 20 14:05:07 2026 +0100": "05-20 15:05:07",
		"Wed, 20 May 2026 14:05:07 -0530":        "05-20 21:35:07",
		"2026-05-20 14:05:07 +0100":              "05-20 15:05:07",
		"Wed May 20 14:05:07 UTC 2026":           "05-20 16:05:07",
		"Wed May 20 14:05":                       "05-20 14:05:00",
		"@1779285900.000000001":                  "05-20 16:05:00.000000001",
	} {
		got, err := ParseTime(input, now)
		if err != nil || got.In(now.Location()).Format("2006-01-02 15:04:05.999999999") != "2026-"+want {
			t.Errorf("%q is %v, not %s: %v", input, got, want, err)
		}
	}
	for _, input := range []string{"", " ", "10", "ago", "-5m", "teatime", "25:00", "2026-02-30", "@", "@soon", "@1m5", "6M", "1y6m", "13 pm", "14:05 IST", "Tue May 20 2026", "Tue May 20", "May", "next monday", "last", "at", "5/6", "1:00 2:00", "999999999w"} {
		if got, err := ParseTime(input, now); err == nil {
			t.Errorf("%q was read as %v", input, got)
		}
	}
	if _, err := ParseTime("05/06/2026", now); err == nil || !strings.Contains(err.Error(), "ambiguous") {
		t.Errorf("a date with slashes gave %v", err)
	}
}

func TestTimesThatDependOnTheCalendar(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	now := time.Date(2026, 3, 31, 15, 0, 0, 0, berlin)
	for input, want := range map[string]string{
		"1 month ago":            "2026-02-28T15:00:00+01:00",
		"Dec 24":                 "2025-12-24T00:00:00+01:00",
		"Feb 29":                 "2024-02-29T00:00:00+01:00",
		"2025-10-26 02:30 CET":   "2025-10-26T02:30:00+01:00",
		"2025-10-26 02:30+02:00": "2025-10-26T02:30:00+02:00",
	} {
		if got, err := ParseTime(input, now); err != nil || got.Format(time.RFC3339) != want {
			t.Errorf("%q is %v, not %s: %v", input, got, want, err)
		}
	}
	if _, err := ParseTime("2025-10-26 02:30", now); err == nil || !strings.Contains(err.Error(), "+02:00") {
		t.Errorf("a time that came twice gave %v", err)
	}
}

func TestPrintedTimesAreReadBack(t *testing.T) {
	now := time.Date(2026, 5, 21, 15, 0, 0, 0, time.Local)
	for _, want := range []time.Time{now, now.Add(-time.Hour), now.Add(-day), now.AddDate(-1, 0, 0)} {
		if got, err := ParseTime(When(want, now), now); err != nil || !got.Equal(want) {
			t.Errorf("%v came back as %v: %v", want, got, err)
		}
	}
}

func TestParseDuration(t *testing.T) {
	for input, want := range map[string]time.Duration{"30d": 30 * day, "12h": 12 * time.Hour, "0s": 0, "6 months": 180 * day, "1y": 365 * day, "1.5 days": 36 * time.Hour} {
		if got, err := ParseDuration(input); err != nil || got != want {
			t.Errorf("%q is %v, not %v: %v", input, got, want, err)
		}
	}
	for _, input := range []string{"", "30", "d", "-1d", "1d2", "1,5d", "6M"} {
		if got, err := ParseDuration(input); err == nil {
			t.Errorf("%q was read as %v", input, got)
		}
	}
}

func TestParseSize(t *testing.T) {
	for input, want := range map[string]int64{"0": 0, "10B": 10, "1000000": 1e6, "2_000_000": 2e6, "500M": 500e6, "5GB": 5e9, "2GiB": 2 << 30, " 1.5 gb": 1.5e9} {
		if got, err := ParseSize(input); err != nil || got != want {
			t.Errorf("%q is %d, not %d: %v", input, got, want, err)
		}
	}
	for _, input := range []string{"", "G", "-1G", "1,5G", "lots", "10", "0.5", "999999", "1.000", "9EiB"} {
		if got, err := ParseSize(input); err == nil {
			t.Errorf("%q was read as %d", input, got)
		}
	}
}
