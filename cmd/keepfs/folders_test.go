//go:build linux

package main

import "testing"

func TestHooksUnderAnotherDataFolderFillTheTerminalsArchive(t *testing.T) {
	w := newWorld(t).furnish()
	w.write("../.config/keepfs/config.toml", `exclude = [".env"]`)
	w.says(w.keepfs("enable", "--agent", "claude").stdout, w.home+"/.local/share/keepfs")
	editor := w.home + "/.var/app/editor"
	agent := w.puppet("one", "env", "XDG_DATA_HOME="+editor, "XDG_STATE_HOME="+editor, "XDG_CONFIG_HOME="+editor)
	agent.bash("rm notes.txt")
	w.keepfs("undelete")
	if w.read("notes.txt") != "idea\n" || w.exists(editor) {
		t.Error("the editor has folders of its own")
	}
	w.expect(1, "grep", "-r", "TOKEN=1", w.home+"/.local")
}

func TestRootsDataFolderOutlivesItsHome(t *testing.T) {
	needRoot(t)
	w := newWorld(t)
	w.sh("mkdir ../lib ../root; echo idea > notes; echo root:x:0:0::$HOME/root:/bin/sh > ../passwd")
	w.expect(0, "unshare", "--mount", "bash", "-ec", `mount --bind ../lib /var/lib; mount --bind ../passwd /etc/passwd
		export HOME=$HOME/root; keepfs checkpoint; rm -r ~ notes; keepfs undelete`)
	if w.read("notes") != "idea\n" || !w.exists("../lib/keepfs/archives") {
		t.Error("the archive was not outside the home folder")
	}
}
