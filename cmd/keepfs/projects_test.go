//go:build linux

package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// advice returns the command that ends the first line of output with the given words.
func (w *world) advice(output, words string) string {
	w.Helper()
	_, rest, found := strings.Cut(output, words)
	if !found {
		w.Fatalf("%q is not in:\n%s", words, output)
	}
	command, _, _ := strings.Cut(rest, "\n")
	return command
}

func TestANewFolderAtAnOldPathInheritsNothing(t *testing.T) {
	t.Parallel()
	for name, recorder := range recorders {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			w.sh("echo theirs > .env; echo idea > notes")
			w.sh(recorder.begin)
			w.sh("rm notes")
			w.unmount()
			w.in("..").sh("mkdir clients; mv kenku clients/a; mkdir kenku; echo mine > kenku/own; keepfs -C kenku checkpoint")
			w.run("keepfs", "restore", "--lost")
			w.lacks(".env")
			w.lacks("notes")
			w.says(w.keepfs("lost").stdout, "Another folder was at")
			w.in("../clients/a").sh("undelete && test -e notes")
			if said := w.keepfs("lost").stdout; strings.Contains(said, "Another folder") {
				t.Errorf("it has turned up, but lost says:\n%s", said)
			}
		})
	}
}

func TestAReplacedFolderCanStillBeReached(t *testing.T) {
	w := checkpointedWith(t, "echo idea > notes")
	w.in("..").sh("rm -r kenku; mkdir kenku; echo new > kenku/new")
	w.says(w.expect(1, "undelete").stderr, "Another folder was at")
	w.keepfs("checkpoint")
	w.in("/").sh(w.advice(w.keepfs("lost").stdout, "beside this one: "))
	w.sh("grep -q idea ../kenku-*/notes && test ! -e notes")
}

func TestAFolderReplacedByAToolCallIsItsLoss(t *testing.T) {
	w := parallelWorld(t).furnish()
	w.write("../fresh.sh", "cd; git clone -q kenku up; rm -rf kenku; git clone -q up kenku")
	s := w.enabled()
	s.start()
	s.followNotice(s.bash("sh ~/fresh.sh")[1:]) // the first comes before the call
	w.says(w.read(".env"), "TOKEN")
}

func TestACallThatNeverEndedReplacesNoFolder(t *testing.T) {
	w := parallelWorld(t).furnish()
	s := w.enabled()
	s.start()
	s.bash("rm notes.txt")
	call := fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":"refused","cwd":%q,"tool_name":"Bash","tool_input":{"command":"make"}}`, w.project)
	w.sh("echo '" + call + "' | keepfs hook")
	w.in("..").sh("mkdir clients; mv kenku clients/a; git init -q kenku; keepfs -C kenku checkpoint")
	w.run("keepfs", "restore", "--lost")
	w.lacks(".env")
	w.in("../clients/a").sh("undelete && test -e notes.txt")
}

func TestACommandForTheOldPathReachesARenamedProject(t *testing.T) {
	w := checkpointedWith(t, "echo idea > notes; echo TOKEN=1 > .env")
	w.sh("rm notes; keepfs checkpoint")
	w.in("..").sh("mv kenku client; keepfs -C kenku undelete --event 1 && test -e client/notes && test ! -e kenku")
}

func TestADiskThatWasUnpluggedBeforeTheUpgradeIsNoDeletion(t *testing.T) {
	home := parallelWorld(t).in("..")
	const asEarlier = "chmod u+w .local/share/keepfs/archives/app-*; sed -i '1s/\t.*//' .local/share/keepfs/archives/app-*/project"
	home.sh("mkdir -p usb/app; echo idea > usb/app/notes; keepfs -C usb/app checkpoint; rm -r usb/app; touch -d yesterday usb; " + asEarlier)
	home.says(home.expect(1, "keepfs", "-C", "usb/app", "undelete").stderr, "not connected")
	home.sh("touch usb; keepfs -C usb/app undelete && test -e usb/app/notes") // as a deletion would
}

func TestARepositoryInAProjectHasOneArchive(t *testing.T) {
	w := checkpointedWith(t, "git init -q app; echo idea > app/notes")
	app := w.in("app")
	app.sh("rm notes; undelete; keepfs checkpoint before-agent")
	s := app.enabled()
	s.start()
	s.bash("echo oops > notes")
	app.keepfs("restore", "--at", "before-agent")
	app.holds("notes", "idea\n")
}

func TestTheHomeFolderIsNoProject(t *testing.T) {
	w := parallelWorld(t)
	w.sh("git init -q ~")
	w.says(w.keepfs("run", "--dry-run", "true").stdout, "protected  "+w.project+"\n")
	if said := w.keepfs("run", "--dry-run", "true").stdout; strings.Contains(said, "protected  "+w.home+"\n") {
		t.Errorf("run says:\n%s", said)
	}
	for _, args := range []string{"mount", "run true"} {
		w.says(w.in(w.home).expect(1, strings.Fields("keepfs "+args)...).stderr, "home folder")
	}
}

func TestARemovedWorktreeIsLostOnlyIfGitLacksSomething(t *testing.T) {
	w := parallelWorld(t).furnish()
	w.sh(`set -e
		for tree in merged secret; do git worktree add -q ../$tree; done
		(cd ../merged; seq 50 > feature; git add .; git commit -qm feature; keepfs checkpoint)
		(cd ../secret; echo TOKEN=2 > .env; keepfs checkpoint)
		git merge -q merged; git worktree remove ../merged; git worktree remove ../secret; git branch -qd merged`)
	all := w.keepfs("status", "--all").stdout
	w.says(all, "/secret", "1 file")
	if strings.Contains(all, "/merged") {
		t.Errorf("the merged one is listed:\n%s", all)
	}
}

func TestRootAnUnpluggedDiskIsNoDeletion(t *testing.T) {
	needRoot(t)
	home := newWorld(t).in("..")
	w := home.in("usb/app")
	home.sh("mkdir -p stick/app usb; echo idea > stick/app/notes; mount --bind stick usb; keepfs -C usb/app checkpoint; umount usb")
	for _, command := range []string{"undelete", "checkpoint", "lost"} {
		home.says(home.expect(1, "keepfs", "-C", w.project, command).stderr, "not connected")
	}
	home.says(home.keepfs("status", "--all").stdout, "not connected")
	home.sh("keepfs prune --all-projects; test ! -e usb/app; mount --bind stick usb; keepfs -C usb/app log --all | grep Nothing; umount usb")
	home.sh(home.advice(home.expect(1, "keepfs", "-C", w.project, "undelete").stderr, "in another place: "))
	home.sh("grep -q idea app-*/notes && test ! -e usb/app")
}

func TestAnEncryptedProjectIsNotCopiedOffItsVolume(t *testing.T) {
	home := parallelWorld(t).in("..")
	if home.run("sh", "-c", "command -v gocryptfs").status != 0 && os.Getenv("CI") == "" {
		t.Skip("needs gocryptfs")
	}
	home.sh(`mkdir cipher vault; echo secret > word; gocryptfs -q -init -scryptn 10 -passfile word cipher
		gocryptfs -q -nosyslog -passfile word cipher vault > /dev/null 2>&1`)
	defer home.sh("fusermount3 -uz vault")
	w := home.in("vault/app")
	home.sh("git init -q vault/app; echo TOKEN=1 > vault/app/.env")
	w.sh("keepfs checkpoint && rm .env && undelete && keepfs verify && ! grep -rq TOKEN ~/.local")
	w.holds(".env", "TOKEN=1\n")

	older := home.in("vault/older")
	home.sh(`git init -q vault/older; echo TOKEN=2 > vault/older/.env; mkdir -p ~/.config/keepfs
		echo 'archive = "data"' > ~/.config/keepfs/config.toml; keepfs -C vault/older checkpoint; rm ~/.config/keepfs/config.toml`)
	older.sh("echo SECRET=3 > new; rm .env; keepfs lost | grep -q .env; echo SECRET=4 > newer; keepfs checkpoint")
	older.sh("rm new && undelete && grep -q SECRET new && keepfs verify && ! grep -rq SECRET ~/.local")
	list := older.advice(older.keepfs("lost").stdout, "To list it: ")
	older.says(older.sh(list).stdout, ".env")
	older.says(older.sh(strings.Replace(list, "restore --list", "show .env", 1)).stdout, "TOKEN=2")
	older.says(older.keepfs("status", "--all").stdout, "only earlier versions")
	older.follow(older.keepfs("status").stdout, "for good: ")
	older.sh("! grep -rq TOKEN ~/.local && ! keepfs status | grep 'earlier versions'")
}

func TestTheWayBackIsGivenBeforeACallRemovesItsOwnFolder(t *testing.T) {
	w := parallelWorld(t).furnish()
	w.sh("rm -r node_modules")
	before, s := w.snapshot(), w.enabled()
	s.start()
	s.silent(s.send(s.toolCall("Bash", "rm -rf src")))
	warned := s.send(s.toolCall("Bash", "cd .. && rm -rf kenku"))
	w.in(w.home).sh("rm -rf kenku") // and no hook follows
	s.followNotice(warned, "would remove")
	w.is(before)
}
