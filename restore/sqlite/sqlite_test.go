//go:build unix

package sqlite

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// files are a database, its rollback journal and its log, or nil for those that are absent.
type files [3][]byte

// made returns what SQLite has on disk after each script, which one connection runs in turn.
func made(t *testing.T, scripts ...string) (states []files) {
	t.Helper()
	if _, err := exec.LookPath("sqlite3"); err != nil {
		t.Skip("needs sqlite3")
	}
	dir, input, endings := t.TempDir(), "pragma synchronous=off;\n", [3]string{"", "-journal", "-wal"}
	for i, script := range scripts {
		input += fmt.Sprintf("%s;\n.system mkdir %d && cp db* %[2]d\n", script, i)
	}
	command := exec.Command("sqlite3", "-bail", "db")
	command.Dir, command.Stdin = dir, bytes.NewBufferString(input)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	states = make([]files, len(scripts))
	for i := range states {
		for j, ending := range endings {
			states[i][j], _ = os.ReadFile(filepath.Join(dir, fmt.Sprint(i), "db"+ending))
		}
	}
	return states
}

func (f files) combined() (*io.SectionReader, error) {
	var parts [3]*io.SectionReader
	for i, content := range f {
		if content != nil {
			parts[i] = io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
		}
	}
	return Combine(parts[0], parts[1], parts[2])
}

func (f files) content(t *testing.T) []byte {
	t.Helper()
	combined, err := f.combined()
	if err != nil {
		t.Fatal(err)
	}
	content, err := io.ReadAll(combined)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func (f files) census() (*Census, error) {
	combined, err := f.combined()
	if err != nil {
		return nil, err
	}
	return TakeCensus(combined)
}

func fill(table string, rows int) string {
	return fmt.Sprintf("insert into %s select value, hex(randomblob(60)) from generate_series(1, %d)", table, rows)
}

var customers = "create table customers(n, body); " + fill("customers", 300)

func TestALogIsAppliedAsSQLiteWould(t *testing.T) {
	states := made(t, "pragma journal_mode=wal; "+customers+"; pragma wal_checkpoint; delete from customers where n > 100",
		"pragma cache_size=1; begin; "+fill("customers", 3000), "rollback; pragma wal_checkpoint(truncate)")
	for i, state := range states[:2] {
		if bytes.Equal(state[0], states[2][0]) || !bytes.Equal(state.content(t), states[2][0]) {
			t.Errorf("state %d does not come to what SQLite made of it", i)
		}
	}
}

func TestAnUnfinishedTransactionIsTakenBack(t *testing.T) {
	states := made(t, "pragma synchronous=normal; "+customers, "pragma cache_size=1; begin; update customers set body = randomblob(900)")
	if bytes.Equal(states[1][0], states[0][0]) || !bytes.Equal(states[1].content(t), states[0][0]) {
		t.Error("the journal does not give the database as it was")
	}
}

func TestWhichTablesHaveLostRows(t *testing.T) {
	for _, c := range []struct{ before, change, want string }{
		{customers, "delete from customers", "customers 300 0"},
		{customers, "delete from customers where n % 3 = 0", ""},
		{customers, "delete from customers where n % 3 = 0 or n = 1", "customers 300 199"},
		{customers, "drop table customers; create table products(n, body); " + fill("products", 1000), "customers 300 0 dropped"},
		{customers, "drop table customers; create table products(n, body); " + fill("products", 300), "customers 300 0 dropped"},
		{customers, "delete from customers; " + fill("customers", 250), "customers 300 250 replaced"},
		{customers, "update customers set body = null", "customers 300 300 replaced"},
		{customers, "update customers set body = null where n % 4 = 0; " + fill("customers", 5000), ""},
		{customers, "alter table customers add column note; update customers set note = hex(randomblob(90))", ""},
		{"create table t(n, body); " + fill("t", 3), "update t set body = 1", ""},
		{customers, "vacuum; analyze; create index by_body on customers(body)", ""},
		{customers, "alter table customers rename to clients; " + fill("clients", 500), ""},
		{customers, "create table clients as select 'a', * from customers; drop table customers", ""},
		{customers, "create table next as select 'a', * from customers; drop table customers; alter table next rename to Customers", ""},
		{"pragma journal_mode=wal; " + customers, "delete from customers", "customers 300 0"},
		{"pragma page_size=65536; " + customers, "delete from customers where n > 5", "customers 300 5"},
		{"pragma encoding='utf-16le'; create table bücher(n, body); " + fill("bücher", 9), "delete from bücher", "bücher 9 0"},
		{"pragma page_size=512; create table t(n primary key, body) without rowid; " + fill("t", 3000), "delete from t where n % 2", "t 3000 1500"},
		{"pragma page_size=512; create table t(n, body); " + fill("t", 5000), "delete from t where n % 5 < 2", "t 5000 3000"},
		{"create table t(n, body); insert into t values(1, randomblob(20000))", "delete from t", "t 1 0"},
		{"create virtual table f using fts5(a); insert into f values('x'); insert into f values('y'); insert into f values('z')", "insert into f(f) values('optimize')", ""},
	} {
		states := made(t, c.before, c.change)
		before, err := states[0].census()
		after, otherErr := states[1].census()
		if err := errors.Join(err, otherErr); err != nil {
			t.Fatalf("%s: %v", c.change, err)
		}
		got := ""
		for _, loss := range before.Losses(after) {
			got += fmt.Sprint(loss.Table, " ", loss.Before, loss.After, map[bool]string{true: " dropped"}[loss.Dropped], map[bool]string{true: " replaced"}[loss.Replaced])
			if loss.Estimated || !before.Has(loss) || after.Has(loss) {
				t.Errorf("%s: %+v is inexact, or not in the right census", c.change, loss)
			}
		}
		if got != c.want {
			t.Errorf("%s: lost %q, not %q", c.change, got, c.want)
		}
	}
}

func TestOtherRowsDoNotMakeUpForLostOnes(t *testing.T) {
	var all []*Census
	for _, state := range made(t, "create table kept(n, body); "+customers+"; insert into kept select * from customers where n > 190",
		"delete from customers where n > 190", fill("customers", 110), "insert into customers select * from kept") {
		census, err := state.census()
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, census)
	}
	if lost := all[0].Losses(all[1]); len(lost) != 1 || all[2].Has(lost[0]) || !all[3].Has(lost[0]) {
		t.Errorf("%+v is not back just when its own rows are", lost)
	}
}

// countedReads fails when its reads are used up.
type countedReads struct {
	io.ReaderAt
	left *int
}

func (r countedReads) ReadAt(p []byte, offset int64) (int, error) {
	if *r.left--; *r.left < 0 {
		return 0, os.ErrDeadlineExceeded
	}
	return r.ReaderAt.ReadAt(p, offset)
}

func TestALargeTableIsEstimatedFromFewPages(t *testing.T) {
	states := made(t, "pragma page_size=512; create table t(n, body); "+fill("t", 20000), "delete from t")
	reads := 4 * sample
	before, err := TakeCensus(io.NewSectionReader(countedReads{bytes.NewReader(states[0][0]), &reads}, 0, int64(len(states[0][0]))))
	after, otherErr := states[1].census()
	if err := errors.Join(err, otherErr); err != nil {
		t.Fatal(err)
	}
	if lost := before.Losses(after); len(lost) != 1 || !lost[0].Estimated || lost[0].Before < 18000 || lost[0].Before > 22000 {
		t.Errorf("the losses are %+v", lost)
	}
}

func TestDamagedFilesAreReadToAnEnd(t *testing.T) {
	states := made(t, "pragma page_size=512; "+customers+"; insert into customers values(0, randomblob(3000))",
		"pragma cache_size=1; begin; delete from customers where n % 2", "commit; pragma journal_mode=wal; "+fill("customers", 50))
	whole, err := states[0].census()
	if err != nil {
		t.Fatal(err)
	}
	random, refused := rand.New(rand.NewPCG(1, 0)), 0
	for round := range 1500 {
		var damaged files
		for i, content := range states[round%len(states)] {
			damaged[i] = bytes.Clone(content)
			for n := 0; n < 10 && len(content) > 0; n++ { // headers are at the beginning
				damaged[i][random.IntN(1+random.IntN(1+random.IntN(len(content))))] = byte(random.Uint32())
			}
		}
		census, err := damaged.census()
		if err == nil {
			whole.Losses(census)
		} else if refused++; !errors.Is(err, ErrUnreadable) {
			t.Fatalf("round %d: %v", round, err)
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}
