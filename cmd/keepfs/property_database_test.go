//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// databaseStory is a random history of a database in WAL mode, with a server that comes and goes.
type databaseStory struct {
	*world
	random  *rand.Rand
	server  *sqlServer // nil while none runs
	moments []databaseMoment
}

// databaseMoment is what the database held at a time, which --at takes.
type databaseMoment struct{ at, rows string }

func (s *databaseStory) rowsOf(database string) string {
	s.Helper()
	return s.query(database, "select count(*), hex(sha3_query('select * from t')) from t")
}

func (s *databaseStory) note() {
	at := fmt.Sprint("moment-", len(s.moments))
	if s.mounted() && s.random.IntN(2) == 0 {
		at = instant() // which may fall within a save
	} else {
		s.keepfs("checkpoint", at)
	}
	s.moments = append(s.moments, databaseMoment{at, s.rowsOf("dev.db")})
}

func (s *databaseStory) endServer() {
	if s.server != nil && s.random.IntN(2) == 0 {
		s.server.stop()
	} else if s.server != nil {
		s.server.kill()
	}
	s.server = nil
}

func (s *databaseStory) change() {
	statements := []string{
		"insert into t select random(), randomblob(700) from generate_series(1, 40)",
		"update t set body = randomblob(900) where key % 3 = 0", "delete from t where key % 4 = 0", "vacuum",
		"pragma wal_checkpoint; insert into t values(random(), 'starts the log afresh')", "pragma wal_checkpoint(truncate)",
	}
	sql, actor := statements[s.random.IntN(len(statements))], s.random.IntN(6)
	s.Logf("by %d: %s", actor, sql)
	switch actor {
	case 0:
		s.endServer()
	case 1, 2:
		s.expect(0, "sqlite3", "-cmd", "pragma synchronous=off", "dev.db", sql)
	default:
		if s.server == nil {
			s.server = s.serveSQL()
		}
		s.server.do(sql)
	}
}

// recover runs a recovery, after which database must be whole. With status 0 it must have one of
// right, and with any other it may also have what it has had at some moment.
func (s *databaseStory) recover(script, database string, right ...string) {
	s.Helper()
	result := s.run("sh", "-c", script)
	s.Logf("%s: %d\n%s", script, result.status, result.output())
	if result.status != 0 && (!s.exists(database) || s.read(database) == "") {
		return
	}
	got := s.rowsOf(database)
	if !slices.Contains(right, got) && (result.status == 0 || !slices.Contains(s.everHad(), got)) {
		s.Fatalf("%s has %s, not one of %q", database, got, right)
	}
}

func (s *databaseStory) everHad() (rows []string) {
	for _, moment := range s.moments {
		rows = append(rows, moment.rows)
	}
	return rows
}

func (s *databaseStory) recoverSomehow() {
	moment, now := s.moments[s.random.IntN(len(s.moments))], s.moments[len(s.moments)-1]
	s.sh("rm -rf ../look ../shown.db")
	s.recover("keepfs restore --at "+moment.at+" dev.db --to ../look", "../look/dev.db", moment.rows)
	s.recover("keepfs show --at "+moment.at+" dev.db > ../shown.db", "../shown.db", moment.rows)
	if s.server != nil {
		s.recover("keepfs restore --at "+moment.at, "dev.db", moment.rows)
		if s.rowsOf("dev.db") != now.rows {
			s.Fatal("the database has changed under its server")
		}
		s.endServer()
		s.note()
	}
	// To undo an undelete would rightly remove the database.
	events := slices.DeleteFunc(s.rows("log", "dev.db"), func(event row) bool { return strings.Contains(event.Command, "undelete") })
	switch kind := s.random.IntN(5); {
	case kind == 0 && len(events) > 0:
		s.recover(fmt.Sprint("keepfs undo --force ", events[s.random.IntN(len(events))].ID), "dev.db", s.everHad()...)
	case kind == 1:
		s.recover("keepfs restore dev.db", "dev.db", s.everHad()...)
	case kind == 2:
		s.sh("rm -f " + []string{"dev.db", "dev.db*", "dev.db-wal dev.db"}[s.random.IntN(3)])
		s.recover("undelete", "dev.db", now.rows)
	case kind == 3:
		s.expect(0, "sqlite3", "dev.db", "delete from t")
		event := s.rows("log", "--all", "--limit", "1")[0].ID
		s.note()
		s.recover(fmt.Sprint("keepfs undo ", event), "dev.db", now.rows)
	default:
		s.recover("keepfs restore --at "+moment.at+[]string{" --exact", " dev.db", ""}[s.random.IntN(3)], "dev.db", moment.rows)
	}
	if !s.exists("dev.db") {
		s.Fatal("the database is gone")
	}
}

func TestEveryRecoveryOfALiveDatabaseLeavesItWhole(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		for name, watch := range map[string]func(*testing.T, string) *world{"mount": mountedWith, "checkpoints": checkpointedWith} {
			t.Run(name, func(t *testing.T) {
				w := watch(t, `sqlite3 dev.db 'pragma journal_mode=wal; create table t(key, body); create index by_key on t(key);
					insert into t select random(), randomblob(700) from generate_series(1, 100)'`)
				w.Logf("to repeat: -run '^%s' -seed %d", strings.Split(w.Name(), "/")[0], seed)
				s := &databaseStory{world: w, random: rand.New(rand.NewPCG(seed, 0))}
				s.note()
				for range 4 {
					for range 4 {
						s.change()
						s.note()
					}
					s.recoverSomehow()
					s.note()
				}
			})
		}
	})
}
