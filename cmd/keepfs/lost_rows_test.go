//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// withAgentAndServer runs test in each journal mode, on a mount and under checkpoints, beside a
// server that has just added 300 customers. heard runs a command as the agent, and returns what that is told.
func withAgentAndServer(t *testing.T, test func(w *world, server *sqlServer, heard func(command string) string)) {
	for _, mode := range []string{"wal", "delete"} {
		t.Run(mode, func(t *testing.T) {
			watchedBothWays(t, mode, func(w *world, _ func(string) string) {
				w.sh("git init -q")
				server := w.serveSQL()
				server.do(addCustomers)
				session := w.enabled()
				session.prompt("Change the database")
				test(w, server, func(command string) string {
					answers, err := json.Marshal(session.bash(command))
					w.must(err)
					if !strings.Contains(string(answers), "keepfs") {
						return ""
					}
					return string(answers)
				})
			})
		})
	}
}

func TestATableThatLosesItsRowsIsAnOpenLoss(t *testing.T) {
	withAgentAndServer(t, func(w *world, server *sqlServer, heard func(string) string) {
		const words = "dev.db: customers went from 300 rows to 0"
		w.says(heard("sqlite3 dev.db 'delete from customers'"), words, "restore --lost")
		w.says(w.keepfs("log").stdout, "delete from customers")
		w.says(w.expect(3, "keepfs", "restore", "--lost").stderr, "has this database open")
		server.stop()
		w.says(w.keepfs("lost", "dev.db").stdout, words)
		w.keepfs("restore", "--lost")
		w.hasCustomers("dev.db", 300)
		w.says(w.keepfs("lost").stdout, "No open losses")
		_, recovery, _ := strings.Cut(w.keepfs("log", "--limit", "1").stdout, "\n")
		w.keepfs("undo", strings.Fields(recovery)[0])
		w.says(w.keepfs("lost").stdout, words)
		w.sh("sqlite3 dev.db \"insert into customers values(1, 'later')\"")
		w.says(w.expect(3, "keepfs", "restore", "--lost").stderr, "changed since")
		w.keepfs("restore", "--lost", "--force")
		w.says(heard("sqlite3 dev.db 'drop table customers'"), "customers was dropped, with its 300 rows")
		w.keepfs("undo")
		w.hasCustomers("dev.db", 300)
	})
}

func TestOrdinaryWorkOnADatabaseRaisesNoAlarm(t *testing.T) {
	withAgentAndServer(t, func(w *world, server *sqlServer, heard func(string) string) {
		server.do("create table sessions as select value from generate_series(1, 50)")
		for _, sql := range []string{
			"pragma wal_checkpoint(truncate)", "delete from customers where n % 5 = 0; update customers set body = randomblob(3000) where n % 3 = 0",
			"vacuum", "alter table customers rename to clients", "select count(*) from clients",
		} {
			if told := heard("sqlite3 dev.db '" + sql + "'"); told != "" {
				w.Errorf("%s: %s", sql, told)
			}
		}
		server.do("delete from sessions; pragma wal_checkpoint")
		server.stop()
		w.says(w.keepfs("lost").stdout, "No open losses")
	})
}

func TestAReseededTableIsListedWithoutAnAlarm(t *testing.T) {
	withAgentAndServer(t, func(w *world, server *sqlServer, heard func(string) string) {
		before := w.query("dev.db", "select hex(body) from customers")
		if told := heard("sqlite3 dev.db 'delete from customers; insert into customers select value, randomblob(40) from generate_series(1, 280)'"); told != "" {
			w.Error(told)
		}
		server.stop()
		w.says(w.keepfs("lost").stdout, "customers had 300 rows, whose content was mostly replaced")
		w.keepfs("restore", "--lost")
		w.says(w.query("dev.db", "select hex(body) from customers"), before)
		w.says(w.keepfs("lost").stdout, "No open losses")
	})
}

func TestADatabaseThatCanNoLongerBeReadIsLost(t *testing.T) {
	withAgentAndServer(t, func(w *world, server *sqlServer, heard func(string) string) {
		server.stop()
		w.says(heard("dd if=/dev/zero of=dev.db bs=4096 seek=1 count=1 conv=notrunc"), "dev.db: it can no longer be read")
		w.keepfs("restore", "--lost")
		w.hasCustomers("dev.db", 300)
		w.says(w.keepfs("lost").stdout, "No open losses")
	})
}

func TestLostRowsCanBeDismissed(t *testing.T) {
	withAgentAndServer(t, func(w *world, server *sqlServer, heard func(string) string) {
		heard("sqlite3 dev.db 'delete from customers where n > 100'")
		w.keepfs("lost", "--dismiss", "dev.db")
		w.says(w.keepfs("lost").stdout, "No open losses")
		w.says(heard("sqlite3 dev.db 'delete from customers'"), "from 100 rows to 0")
		server.stop()
		w.says(w.keepfs("lost").stdout, "from 100 rows to 0")
	})
}

func TestUndoFindsAChangeThatIsOnlyInTheJournal(t *testing.T) {
	watchedBothWays(t, "wal", func(w *world, step func(string) string) {
		server := w.serveSQL()
		server.do(addCustomers)
		step("sqlite3 dev.db 'update customers set n = 0'")
		server.kill()
		w.keepfs("undo", "dev.db")
		w.says(w.query("dev.db", "select max(n) from customers"), "300")
	})
}

func TestTheRowsThatWereLostOutliveAFullArchive(t *testing.T) {
	watchedBothWays(t, "wal", func(w *world, step func(string) string) {
		w.configure("[retention]\nmax_size = \"1MiB\"")
		server := w.serveSQL()
		server.do(addCustomers)
		step("sqlite3 dev.db 'delete from customers'")
		server.stop()
		for range 4 {
			step("sqlite3 dev.db 'create table if not exists blobs(b); insert into blobs values(randomblob(400000))'")
		}
		w.keepfs("prune")
		w.keepfs("restore", "--lost", "--to", "../look")
		w.hasCustomers("../look/dev.db", 300)
	})
}

func TestRowsLostInTheJournalOutliveEveryPrune(t *testing.T) {
	watchedBothWays(t, "wal", func(w *world, step func(string) string) {
		server := w.serveSQL()
		server.do(addCustomers)
		w.sh("seq 99999 > table")
		step("sqlite3 dev.db 'drop table customers'")
		for n := range 3 {
			server.do("create table if not exists orders(n); insert into orders values(1)")
			step(fmt.Sprintf("sed -i %ds/$/x/ table", n+1))
		}
		server.stop()
		w.pruneBy("max_size = '1KiB'")
		for _, limits := range []string{"", "--older-than 7d", "--max-size 1GiB"} {
			w.sh("keepfs prune " + limits)
			w.says(w.keepfs("lost").stdout, "customers was dropped")
		}
		w.keepfs("restore", "--lost", "--force", "dev.db")
		w.hasCustomers("dev.db", 300)
	})
}

func TestLostRowsComeBackInARenamedFolder(t *testing.T) {
	watchedBothWays(t, "wal", func(w *world, step func(string) string) {
		step("mkdir var; mv dev.db var; sqlite3 var/dev.db '" + addCustomers + "'")
		step("sqlite3 var/dev.db '.dbconfig no_ckpt_on_close on' 'insert into customers values(301, 1)'")
		step("sqlite3 var/dev.db 'delete from customers'")
		step("mv var store")
		w.says(w.keepfs("lost").stdout, "customers went from 301 rows to 0")
		w.keepfs("restore", "--lost")
		w.hasCustomers("store/dev.db", 301)
		w.says(w.keepfs("lost").stdout, "No open losses")
	})
}
