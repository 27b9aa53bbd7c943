package journal

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"reflect"
	"testing"
	"time"
)

func sampleEntry(path, value string) *Entry {
	return &Entry{
		ID: 7, Event: 3, Time: time.Unix(1779285900, 5).UTC(), Op: Unlink, Flags: Kept | Orphan, Path: path,
		Meta: Meta{Mode: typeRegular | 0o4755, UID: 1000, Size: 5, Mtime: time.Unix(-1, 5), Target: value, Xattrs: []Xattr{{"user.note", value}}},
	}
}

// Other releases and other programs read these lines.
func TestAnEntrysLineIsExact(t *testing.T) {
	for written, mtime := range map[string]time.Time{
		"0.000000000": time.Unix(0, 0), "-1.000000005": time.Unix(-1, 5), "1779285900.012345678": time.Unix(1779285900, 12345678),
		"-86400.999999999": time.Unix(-86400, 999999999), "-62135596800.000000000": {},
	} {
		e := sampleEntry("a b", "c")
		e.Mtime = mtime
		body := "7\t3\t2026-05-20T14:05:00.000000005Z\tunlink\tkept,orphan\ta b\t\t104755\t1000\t0\t5\t0\t0\t0\t" + written + "\tc\t\tuser.note\tc"
		want := fmt.Sprintf("before\n%08x\t%s\n", crc32.ChecksumIEEE([]byte(body)), body)
		if got := string(appendEntry([]byte("before\n"), e)); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

func FuzzEntriesSurviveTheLog(f *testing.F) {
	for _, text := range []string{"data/day 1", "tab\there", "line\nbreak", `back\x41slash\`, "caf\xe9", "日本語", "nul\x00", "../out", "/etc", "a//b"} {
		f.Add(text, text)
	}
	f.Fuzz(func(t *testing.T, path, value string) {
		want := sampleEntry(path, value)
		line := appendEntry(nil, want)
		got, _, err := newLogReader(bytes.NewReader(line), 0, int64(len(line))).next()
		if !inside(path) {
			if !errors.Is(err, errBadLine) {
				t.Errorf("a path that leaves the project was read: %v", err)
			}
		} else if err != nil || !reflect.DeepEqual(got.Entry, want) {
			t.Errorf("%q was read as %+v: %v", line, got.Entry, err)
		}
	})
}

func TestEveryFlippedBitIsNoticed(t *testing.T) {
	line := appendEntry(nil, sampleEntry("notes.txt", "value"))
	for bit := 8 * len("checksum"); bit < 8*len(line); bit++ {
		flipped := bytes.Clone(line)
		flipped[bit/8] ^= 1 << (bit % 8)
		if _, err := parseRecord(flipped); err == nil {
			t.Errorf("%q was read", flipped)
		}
	}
}

// Each line is tried as it is and under a right checksum, which the fuzzer would never find.
func FuzzLogReader(f *testing.F) {
	entry, _ := unframe(appendEntry(nil, sampleEntry("a/b", "v")))
	f.Add(entry)
	f.Add([]byte(`{"start":{"log":"x","next_entry":1}}` + "\n" + `{"event":{"id":3}}` + "\n" + string(entry) + "\n" +
		`{"sum":{"entry":7,"sha256":"00"}}` + "\n" + `{"gone":{"why":"pruned","entries":[7,8]}}` + "\n" +
		`{"amend":{"event":9,"pinned":true}}` + "\n" + `{"session":{"mounted":true}}` + "\n" + `{"run":{"id":"r"}}` + "\n{}"))
	f.Fuzz(func(t *testing.T, bodies []byte) {
		var log []byte
		for body := range bytes.SplitSeq(bodies, []byte("\n")) {
			log = frame(log, body)
		}
		log = append(log, bodies...)
		reader := newLogReader(bytes.NewReader(log), 0, int64(len(log)))
		for r, _, err := reader.next(); !errors.Is(err, io.EOF); r, _, err = reader.next() {
			if err == nil && r.Entry != nil && !inside(r.Entry.Path) {
				t.Errorf("read the path %q", r.Entry.Path)
			}
		}
		x, err := openMemoryIndex()
		if err != nil {
			t.Fatal(err)
		}
		defer x.close()
		if err := x.fold(newLogReader(bytes.NewReader(log), 0, int64(len(log)))); err != nil {
			t.Errorf("no index can be built: %v", err)
		}
	})
}
