//go:build linux

package main

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"testing"
)

// sqlServer is a program that keeps dev.db open.
type sqlServer struct {
	*world
	process *exec.Cmd
	orders  io.WriteCloser
	answers *bufio.Reader
}

func (w *world) serveSQL() *sqlServer {
	w.Helper()
	s := &sqlServer{world: w, process: w.command("sqlite3", "-cmd", "pragma synchronous=off", "dev.db")}
	answers, err := s.process.StdoutPipe()
	w.must(err)
	s.orders, err = s.process.StdinPipe()
	s.answers = bufio.NewReader(answers)
	w.must(err, s.process.Start())
	w.Cleanup(s.kill)
	s.do("select count(*) from sqlite_schema")
	return s
}

func (s *sqlServer) do(sql string) {
	s.Helper()
	fmt.Fprintf(s.orders, "%s;\nselect 'done';\n", sql)
	for line := ""; line != "done\n"; {
		var err error
		line, err = s.answers.ReadString('\n')
		s.must(err)
	}
}

func (s *sqlServer) stop() { s.must(s.orders.Close(), s.process.Wait()) }

// kill leaves the journal behind.
func (s *sqlServer) kill() {
	if s.process.ProcessState == nil {
		s.must(s.process.Process.Kill())
		_ = s.process.Wait() // it was killed
	}
}

// query asks a copy of a database and its journals, so as to leave them as they are. It must be whole.
func (w *world) query(database, sql string) string {
	w.Helper()
	answer := w.expect(0, "bash", "-c", `set -e; copy=$(mktemp -d ~/query.XXXXXX)
		for end in '' -wal -journal; do ! test -e "$0$end" || cp "$0$end" "$copy/db$end"; done
		test -e "$copy/db" || { echo ok; echo absent; exit; }
		sqlite3 "$copy/db" 'pragma integrity_check' "$1"; rm -r "$copy"`, database, sql).stdout
	rest, whole := strings.CutPrefix(answer, "ok\n")
	if !whole {
		w.Fatalf("%s is corrupt:\n%s", database, answer)
	}
	return strings.TrimSpace(rest)
}

func (w *world) hasCustomers(database string, want int) {
	w.Helper()
	if got := w.query(database, "select count(*) from customers"); got != fmt.Sprint(want) {
		w.Errorf("%s has %s customers, not %d", database, got, want)
	}
}

const addCustomers = "insert into customers select value, randomblob(100) from generate_series(1, 300)"

// watchedBothWays runs test on a mount and under checkpoints, with a dev.db in the given journal mode
// that has no customers yet. step runs a script as an event of its own, and returns its number.
func watchedBothWays(t *testing.T, mode string, test func(w *world, step func(script string) string)) {
	t.Parallel()
	for name, watch := range map[string]func(*testing.T, string) *world{"mount": mountedWith, "checkpoints": checkpointedWith} {
		t.Run(name, func(t *testing.T) {
			w := watch(t, "echo idea > notes; sqlite3 dev.db 'pragma journal_mode="+mode+"; create table customers(n, body)'")
			test(w, func(script string) string {
				w.Helper()
				w.keepfs("checkpoint", "before")
				w.sh(script)
				return fmt.Sprint(w.rows("log", "--all", "--limit", "1")[0].ID)
			})
		})
	}
}

func TestAChangeInTheJournalIsAChangeToTheDatabase(t *testing.T) {
	watchedBothWays(t, "wal", func(w *world, step func(string) string) {
		server := w.serveSQL()
		server.do(addCustomers)
		event := step("sqlite3 dev.db 'delete from customers'")
		w.says(w.keepfs("log", "dev.db").stdout, "\n"+event+" ")
		if diff := w.keepfs("diff", "--at", "before").stdout; !strings.Contains(diff, "b/dev.db differ") || strings.Contains(diff, "dev.db-") {
			w.Errorf("the diff is not of one thing:\n%s", diff)
		}
		w.sh(`set -e; keepfs show dev.db > ../shown.db; keepfs show --at before dev.db > ../then.db
			keepfs restore --at before dev.db --to ../at; keepfs restore dev.db --to ../newest`)
		for _, copied := range []string{"../shown.db", "../then.db", "../at/dev.db", "../newest/dev.db"} {
			w.hasCustomers(copied, 300)
			w.lacks(copied + "-shm")
		}
		server.stop() // which changes its files, but not its rows
		w.keepfs("undo", event)
		w.hasCustomers("dev.db", 300)
		w.lacks("dev.db-shm")
	})
}

func TestRestoringADatabaseAgainStepsFurtherBack(t *testing.T) {
	watchedBothWays(t, "wal", func(w *world, step func(string) string) {
		server := w.serveSQL()
		server.do(addCustomers)
		step("sqlite3 dev.db 'delete from customers where n > 200'")
		step("sqlite3 dev.db 'delete from customers where n > 100'")
		server.kill()
		for _, customers := range []int{200, 300, 0} {
			w.keepfs("restore", "dev.db")
			w.hasCustomers("dev.db", customers)
		}
	})
}

func TestAnOpenDatabaseIsNeverReplaced(t *testing.T) {
	for _, mode := range []string{"wal", "delete"} {
		t.Run(mode, func(t *testing.T) {
			watchedBothWays(t, mode, func(w *world, step func(string) string) {
				server := w.serveSQL()
				server.do(addCustomers)
				event := step("sqlite3 dev.db 'delete from customers'; echo spoilt > notes")
				var refusal string
				for _, recovery := range []string{"restore dev.db", "restore --at before --exact", "undo " + event + " --force"} {
					refusal = w.expect(3, "sh", "-c", "keepfs "+recovery).stderr
					w.says(refusal, fmt.Sprintf("sqlite3 (pid %d)", server.process.Process.Pid))
					w.hasCustomers("dev.db", 0)
				}
				w.holds("notes", "idea\n")
				_, advice, _ := strings.Cut(refusal, "For a copy of that version: ")
				w.sh(strings.Replace(advice, "DIR", "../look", 1))
				w.hasCustomers("../look/dev.db", 300)
				server.do("insert into customers values(1, 'later')")
				server.stop()
				w.says(w.expect(3, "keepfs", "undo", event).stderr, "dev.db", "changed since")
				w.hasCustomers("dev.db", 1)
				w.keepfs("undo", event, "--force")
				w.hasCustomers("dev.db", 300)
			})
		})
	}
}

func TestADeletedDatabaseComesBackWithItsJournal(t *testing.T) {
	watchedBothWays(t, "wal", func(w *world, step func(string) string) {
		server := w.serveSQL()
		server.do(addCustomers)
		server.kill()
		for _, c := range [][2]string{
			{"rm dev.db*", "undelete dev.db"}, {"rm dev.db-wal dev.db", "keepfs restore dev.db"}, {"rm dev.db*", "undelete dev.db-wal"},
			{"rm dev.db-wal", "undelete"}, {"rm dev.db", "undelete"}, {"rm dev.db*", "keepfs restore --lost"},
			{"mv dev.db old.db; rm old.db dev.db-wal", "undelete dev.db"},
		} {
			step(c[0])
			w.sh(c[1])
			w.hasCustomers("dev.db", 300)
			w.lacks("dev.db-shm")
		}
		step("rm dev.db*")
		step("sqlite3 dev.db 'create table customers(n)'")
		w.says(w.expect(3, "undelete", "dev.db-wal").stderr, "dev.db: it now holds something else")
		w.lacks("dev.db-wal")
	})
}

func TestADatabaseWhoseJournalIsNoLongerKeptStaysAsItIs(t *testing.T) {
	watchedBothWays(t, "wal", func(w *world, step func(string) string) {
		server := w.serveSQL()
		server.do(addCustomers)
		server.kill()
		step("rm dev.db-wal; sqlite3 dev.db \"insert into customers values(1, 'later')\"")
		w.keepfs("prune", "--path", "dev.db-wal")
		w.says(w.expect(3, "keepfs", "restore", "--at", "before", "dev.db").stderr, "dev.db-wal", "pruned")
		w.hasCustomers("dev.db", 1)
		w.expect(3, "keepfs", "restore", "--at", "before", "dev.db", "--to", "../look")
		w.lacks("../look/dev.db")
	})
}

func TestAnUnfinishedTransactionStaysUnfinished(t *testing.T) {
	watchedBothWays(t, "delete", func(w *world, step func(string) string) {
		server := w.serveSQL()
		server.do(addCustomers + "; pragma cache_size=1; begin; update customers set body = randomblob(2000); delete from customers")
		server.kill()
		step("rm dev.db-journal dev.db")
		w.sh("keepfs show dev.db > ../shown.db; undelete dev.db")
		w.hasCustomers("../shown.db", 300)
		w.hasCustomers("dev.db", 300)
	})
}

func TestAnExportLeavesNoDatabaseBesideAnotherJournal(t *testing.T) {
	watchedBothWays(t, "wal", func(w *world, step func(string) string) {
		step("sqlite3 dev.db '" + addCustomers + "'")
		w.write("../look/dev.db-wal", "frames")
		w.says(w.expect(3, "keepfs", "restore", "--at", "before", "dev.db", "--to", "../look").stderr, "dev.db-wal")
		w.lacks("../look/dev.db")
	})
}

func TestAFileThatIsOnlyNamedLikeAJournalIsNone(t *testing.T) {
	w := mountedWith(t, "echo old > work")
	then := instant()
	w.sh("echo new > work; echo diary > work-journal")
	w.keepfs("restore", "--at", then, "work")
	w.holds("work", "old\n")
	w.holds("work-journal", "diary\n")
}

func TestUndoTakesBackOnlyThePathsThatItIsGiven(t *testing.T) {
	watchedBothWays(t, "wal", func(w *world, step func(string) string) {
		step("mkdir src; echo one > src/a; echo two > src/b; sqlite3 dev.db '" + addCustomers + "'")
		event := step("echo spoilt > notes; rm src/a; mv src/b b; echo new > src/c; sqlite3 dev.db 'delete from customers'")
		step("echo later >> notes")
		w.says(w.expect(3, "keepfs", "undo", event).stderr, "add their paths")
		w.keepfs("undo", event, "b")
		w.holds("src/b", "two\n")
		w.lacks("b")
		w.lacks("src/a")
		w.in("src").keepfs("undo", ".")
		w.holds("src/a", "one\n")
		w.lacks("src/c")
		w.hasCustomers("dev.db", 0)
		w.keepfs("undo", event, "dev.db")
		w.hasCustomers("dev.db", 300)
		w.holds("notes", "spoilt\nlater\n")
		_, advice, _ := strings.Cut(w.expect(3, "keepfs", "undo", event, "notes").stderr, "keeping that work in the archive: ")
		w.in("/").sh(advice)
		w.holds("notes", "idea\n")
		w.says(w.expect(1, "keepfs", "undo", event, "nowhere").stderr, "nowhere matches")
	})
}

func TestUndoOfARunOrAPromptTakesPaths(t *testing.T) {
	w := newWorld(t).furnish()
	w.report("rm notes.txt .env")
	w.keepfs("undo", "--run", ".env")
	w.holds(".env", "TOKEN=1\n")
	w.lacks("notes.txt")
	session := w.enabled()
	session.prompt("Tidy up")
	session.bash("rm build.sh data/character.json")
	w.keepfs("undo", "--prompt", "last", "data")
	w.holds("data/character.json", "hero\n")
	w.lacks("build.sh")
}

func TestABackupHasADatabaseAsOneWholeFile(t *testing.T) {
	w := parallelWorld(t)
	w.sh("sqlite3 dev.db 'pragma journal_mode=wal; create table customers(n, body)'; git init -q; git add .; git commit -qm first")
	w.serveSQL().do(addCustomers)
	w.keepfs("backup", "../backup.zip")
	w.sh("python3 -m zipfile -e ../backup.zip ../unzipped")
	w.hasCustomers("../unzipped/dev.db", 300)
	w.lacks("../unzipped/dev.db-wal")
	w.lacks("../unzipped/dev.db-shm")
}

// The server's log is started afresh many times within what a mount takes for one save.
func TestEveryVersionOfABusyDatabaseIsWhole(t *testing.T) {
	watchedBothWays(t, "wal", func(w *world, _ func(string) string) {
		w.sh(`{ echo 'pragma synchronous=off; pragma wal_autocheckpoint=50; create index by_body on customers(body);'
			for i in $(seq 150); do echo 'insert into customers select value, randomblob(100) from generate_series(1, 20);'; sleep 0.01; done
		} | sqlite3 dev.db > /dev/null & while kill -0 $! 2> /dev/null; do sleep 0.1; keepfs checkpoint; done`)
		versions, whole := w.rows("restore", "--list", "--all", "dev.db"), 0
		for _, version := range versions[max(len(versions)-12, 0):] {
			folder := fmt.Sprint("../version", version.ID)
			if w.run("keepfs", "restore", "--id", fmt.Sprint(version.ID), "--to", folder).status == 0 {
				w.query(folder+"/dev.db", "select 1")
				whole++
			}
		}
		if whole < 2 {
			w.Errorf("only %d of %d versions can be had", whole, len(versions))
		}
	})
}

func TestTheFolderOfAnOpenDatabaseStaysWhereItIs(t *testing.T) {
	const setup = "mkdir -p data/db other; echo idea > notes; sqlite3 data/db/dev.db 'pragma journal_mode=wal; create table customers(n, body)'"
	for name, test := range map[string]struct{ accident, servedIn string }{
		"renamed":  {"mv data stuff", "stuff/db"},
		"changed":  {"mv data stuff; sqlite3 stuff/db/dev.db 'create table orders(n)'", "stuff/db"},
		"swapped":  {"mv data aside; mv other data; mv aside other", "other/db"},
		"replaced": {"mv data old; cp -r old data; sqlite3 data/db/dev.db 'create table orders(n)'", "data/db"},
	} {
		t.Run(name, func(t *testing.T) {
			mountedAndNot(t, setup, func(w *world) {
				w.steps(test.accident + "; echo spoilt > notes")
				event := fmt.Sprint(w.rows("log", "--all", "--limit", "1")[0].ID)
				server := w.in(test.servedIn).serveSQL()
				w.says(w.expect(3, "keepfs", "undo", event, "--force").stderr, test.servedIn+"/dev.db", "has this database open")
				w.holds("notes", "idea\n")
				server.do(addCustomers)
				w.hasCustomers(test.servedIn+"/dev.db", 300)
				server.stop()
				w.keepfs("undo", event, "--force")
				w.sh("test -e data/db/dev.db && test -d other && ! ls -d stuff old other/db .keepfs-moving* 2>/dev/null | grep .")
			})
		})
	}
}
