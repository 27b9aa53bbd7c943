package losses

import (
	"strings"
	"testing"
	"time"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

func TestJudge(t *testing.T) {
	for name, test := range map[string]struct {
		facts
		worth  Worth
		reason string
	}{
		"nothing is known":             {facts{}, Lost, "mostly replaced"},
		"rm":                           {facts{deleted: true, gone: true}, Lost, "deleted"},
		"an empty redirect":            {facts{cut: "emptied"}, Lost, "emptied"},
		"an ordinary edit":             {facts{livesOn: true}, Edited, "lives on"},
		"reset --hard":                 {facts{livesOn: true, thrownBack: true}, Lost, "thrown back"},
		"reset --hard over a draft":    {facts{agents: true, thrownBack: true}, Lost, "thrown back"},
		"a switch of branches":         {facts{thrownBack: true, inGit: true}, Spare, "git has it"},
		"a copy is left":               {facts{deleted: true, twin: "copy"}, Spare, "in copy"},
		"rm scratch.js":                {facts{agents: true, deleted: true, named: true}, Draft, "draft"},
		"a draft is rewritten":         {facts{agents: true}, Draft, "draft"},
		"a draft is swept away":        {facts{agents: true, deleted: true}, Lost, "deleted"},
		"moved in, then rewritten":     {facts{agents: true, fresh: true, fromElsewhere: true}, Lost, "replaced"},
		"moved in, then removed":       {facts{fresh: true, deleted: true, noise: true, fromElsewhere: true}, Lost, "deleted"},
		"a temporary file":             {facts{fresh: true, deleted: true}, Noise, "one command"},
		"made, then git clean":         {facts{fresh: true, deleted: true, swept: true}, Lost, "deleted"},
		"a login is renewed":           {facts{toolState: true, renewed: true}, Edited, "its tool"},
		"an agent's memory is deleted": {facts{toolState: true, deleted: true, gone: true}, Lost, "deleted"},
		"a swap file":                  {facts{noise: true, deleted: true}, Noise, "tool"},
		"node_modules":                 {facts{generated: true, deleted: true}, Generated, "again"},
		"a program is built again":     {facts{recompiled: true}, Generated, "compiled"},
		"what a recovery displaced":    {facts{byRecovery: true}, Spare, "recovery"},
		"an orphan":                    {facts{orphan: true, noise: true}, Lost, "without its name"},
		"the index, in rm -rf .git":    {facts{git: class.State, noise: true, repositoryDeleted: true}, Lost, "repository"},
		"a lock, in rm -rf .git":       {facts{git: class.Lock, noise: true, repositoryDeleted: true}, Noise, "tool"},
		"the agent's own clone":        {facts{git: class.Object, repositoryDeleted: true, deleted: true, agents: true, named: true}, Noise, "git"},
		"git gc":                       {facts{git: class.Object, deleted: true, tidied: true}, Noise, "housekeeping"},
		"rm -r .git/objects":           {facts{git: class.Object, deleted: true}, Lost, "needs it"},
		"a commit":                     {facts{git: class.Ref, inGit: true}, Spare, "commits"},
		"an amended commit":            {facts{git: class.Ref}, Edited, "reflog"},
		"git branch -D":                {facts{git: class.Ref, deleted: true, dropsCommits: true}, Lost, "branch"},
		"git stash drop":               {facts{git: class.Reflog, dropsCommits: true, stash: true}, Lost, "stash"},
		"git's settings are deleted":   {facts{git: class.Other, deleted: true}, Lost, "deleted"},
	} {
		if got := judge(test.facts); got.Worth != test.worth || !strings.Contains(got.Reason, test.reason) {
			t.Errorf("%s: got %v, want %v with %q", name, got, test.worth, test.reason)
		}
	}
}

func TestSurvivingShare(t *testing.T) {
	for _, test := range []struct {
		before, after string
		want          float64
	}{
		{"one\ntwo\n", "two\r\n  one\r\nthree", 1},
		{"one\ntwo\n", "one\n", 0.5},
		{"one\none\n", "one\n", 0.5},
		{"PASSWORD=hunter2\n", "PASSWORD=changeme\n", 0},
		{"aa,bb,cc,dd", "aa,bb,cc,xx", 0.75},
		{"", "anything", 1},
	} {
		if got := survivingShare([]byte(test.before), []byte(test.after)); got != test.want {
			t.Errorf("%q in %q: got %v, want %v", test.before, test.after, got, test.want)
		}
	}
}

// step is an event of one entry, some minutes into a log.
type step struct {
	minute      int
	by, command string
	op          journal.Op
	path, from  string
	mtime       int // in minutes too
}

func TestWhatTheLogSaysOfTheLastVersion(t *testing.T) {
	made := step{0, "claude", "Write a.js", journal.Create, "a.js", "", 0}
	for name, test := range map[string]struct {
		steps []step
		want  Worth
	}{
		"removed by name":     {[]step{made, {5, "claude", "rm ./a.js && ls", journal.Unlink, "a.js", "", 0}}, Draft},
		"another name":        {[]step{made, {5, "claude", "rm -r data.js tmp", journal.Unlink, "a.js", "", 0}}, Lost},
		"an hour later":       {[]step{made, {60, "claude", "rm a.js", journal.Unlink, "a.js", "", 0}}, Lost},
		"removed by the user": {[]step{made, {5, "bash", "rm a.js", journal.Unlink, "a.js", "", 0}}, Lost},
		"edited unseen":       {[]step{made, {5, "claude", "rm a.js", journal.Unlink, "a.js", "", 3}}, Lost},
		"moved in":            {[]step{made, {5, "claude", "rm a.js", journal.Unlink, "a.js", "", -90}}, Lost},
		"edited by the user": {[]step{made, {1, "", "vim", journal.Write, "a.js", "", 0},
			{5, "claude", "rm a.js", journal.Unlink, "a.js", "", 1}}, Lost},
		"renamed first": {[]step{made, {1, "claude", "mv", journal.Rename, "b.js", "a.js", 0},
			{5, "claude", "rm b.js", journal.Unlink, "b.js", "", 0}}, Draft},
		"an older file took its name": {[]step{made, {1, "claude", "mv", journal.Rename, "a.js", "notes", 0},
			{5, "claude", "rm a.js", journal.Unlink, "a.js", "", 0}}, Lost},
		"stashed and popped": {[]step{{0, "claude", "git stash -u", journal.Unlink, "a.js", "", -90}, made,
			{5, "claude", "rm a.js", journal.Unlink, "a.js", "", 0}}, Lost},
		"a draft's name is used again": {[]step{made, {0, "claude", "rm a.js", journal.Unlink, "a.js", "", 0}, made,
			{5, "claude", "rm a.js", journal.Unlink, "a.js", "", 0}}, Draft},
		"generated": {[]step{{0, "bash", "rm", journal.Unlink, "node_modules/x", "", 0}}, Generated},
		"only moved among generated files": {[]step{{0, "bash", "mv", journal.Rename, "node_modules/x", "notes", 0},
			{1, "bash", "rm", journal.Unlink, "node_modules/x", "", 0}}, Lost},
	} {
		t.Run(name, func(t *testing.T) {
			at := func(minute int) time.Time { return time.Unix(1e9, 0).Add(time.Duration(minute) * time.Minute) }
			var entries []journal.Entry
			events := map[uint64]*journal.Event{}
			for i, s := range test.steps {
				id := uint64(i + 1)
				events[id] = &journal.Event{ID: id, Time: at(s.minute), End: at(s.minute), Starter: s.by, Command: s.command}
				entries = append(entries, journal.Entry{
					ID: id, Event: id, Time: at(s.minute), Op: s.op, Path: s.path, From: s.from, Meta: journal.Meta{Mode: 0o100644, Mtime: at(s.mtime)},
				})
			}
			versions := tell(entries, events, &class.Tree{}).versions
			if got := judge(versions[len(versions)-1].facts); got.Worth != test.want {
				t.Errorf("got %v, want %v", got, test.want)
			}
		})
	}
}

func TestALostVersionIsAnnouncedAWeekBeforeItExpires(t *testing.T) {
	const day = 24 * time.Hour
	now := time.Date(2026, 5, 31, 12, 0, 0, 0, time.Local)
	version := func(age time.Duration, worth Worth, pinned bool) *Version {
		return &Version{Entry: &journal.Entry{Time: now.Add(-age), Flags: journal.Kept}, Verdict: Verdict{Worth: worth}, By: &journal.Event{Pinned: pinned}}
	}
	account := Account{Versions: []*Version{version(29*day, Lost, true), version(28*day, Edited, false), version(24*day, Lost, false), version(22*day, Lost, false)}}
	standing := account.Standing(30*day, now)
	if warning := standing.Warning("keepfs"); standing.Open != 3 || !strings.HasPrefix(warning, "1 lost file ") ||
		!strings.Contains(warning, "2026-06-06") || !strings.HasSuffix(warning, "keepfs lost --since 2026-05-07") {
		t.Errorf("got %+v: %s", standing, warning)
	}
}
