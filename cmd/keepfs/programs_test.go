//go:build linux

package main

import "testing"

func TestSQLiteWorksAndIsRewound(t *testing.T) {
	w := mountedWith(t, `sqlite3 app.db 'pragma journal_mode=wal; create table t(n); insert into t select value from generate_series(1, 5000)'`)
	const writer = `sqlite3 -cmd '.timeout 30000' -cmd 'pragma mmap_size=1000000' app.db 'update t set n = n + 1'`
	w.sh(writer + " & " + writer + " && wait $!")
	at := instant()
	w.sh("sqlite3 app.db 'drop table t; vacuum'")
	w.keepfs("restore", "--at", at, "--exact")
	if got := w.sh("sqlite3 app.db 'pragma integrity_check; select count(*), min(n) from t'").stdout; got != "ok\n5000|3\n" {
		t.Errorf("the database says %q", got)
	}
}

func TestAProgramIsBuiltRunAndRebuilt(t *testing.T) {
	w := mountedWith(t, `echo 'int main() { return STATUS; }' > main.c`)
	w.expect(7, "sh", "-c", "cc -DSTATUS=7 main.c -o app && ./app")
	w.expect(8, "sh", "-c", "cc -DSTATUS=8 main.c -o app && ./app")
	w.keepfs("undo")
	w.expect(7, "sh", "-c", "./app")
}

func TestGitWorksOnTheMount(t *testing.T) {
	w := parallelWorld(t)
	w.mount()
	w.furnish().sh(`set -e; git stash -q; git checkout -qb side; git rm -qr src; git commit -qm second
		git checkout -q main; git merge -q side; git reset -q --hard HEAD~; git stash pop -q
		git gc -q --prune=now; git clone -q . clone; git -C clone fsck; git fsck --no-dangling`)
	w.holds("src/main.js", "main\nan evening of work\n")
	w.keepfs("verify")
}
