//go:build linux

package main

import "testing"

func (w *world) needReftable() {
	if w.run("git", "init", "-q", "--ref-format=reftable", "../probe").status != 0 {
		w.Skip("git is older than 2.45, and has no reftables")
	}
}

func TestABranchComesBackWholeInEveryLayout(t *testing.T) {
	const commit = "git commit -q --allow-empty -m first"
	for name, setUp := range map[string]string{
		"SHA-256":  "git init -q -b main --object-format=sha256 tree && cd tree && " + commit,
		"reftable": "git init -q -b main --ref-format=reftable tree && cd tree && " + commit,
		"separate": "git init -q -b main --separate-git-dir=store tree && cd tree && " + commit,
		"bare":     "git init -q -b main ../origin && (cd ../origin && " + commit + ") && git clone -q --bare ../origin store && git -C store worktree add -q ../tree main",
		"submodule": "git init -q -b main ../origin && (cd ../origin && " + commit + ") && git init -q && " +
			"git -c protocol.file.allow=always submodule -q add --name libs/refs ../origin tree",
	} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			if name == "reftable" {
				w.needReftable()
			}
			w.sh(setUp)
			tree := w.in("tree")
			tree.sh("git checkout -qb spike && echo spike > spike.txt && git add . && git commit -qm spike && git checkout -q main")
			w.mount()
			tree.sh("git branch -qD spike")
			tree.sh("git reflog expire --expire=now --all && git gc -q --prune=now")
			w.says(w.keepfs("undo", "1", "--force").stdout, "spike")
			w.says(tree.sh("git fsck && git show spike:spike.txt").stdout, "spike")
		})
	}
}

func TestTakingBackAReftableNamesLaterBranches(t *testing.T) {
	for _, hash := range []string{"sha1", "sha256"} {
		t.Run(hash, func(t *testing.T) {
			w := parallelWorld(t)
			w.needReftable()
			w.sh("git init -q -b main --ref-format=reftable --object-format=" + hash + ` && git commit -q --allow-empty -m first && git branch spike
				seq -f 'create refs/heads/many-%g HEAD' 400 | git update-ref --stdin`)
			w.mount()
			w.sh("git branch -qD spike")
			w.sh("for n in $(seq 12); do git commit -q --allow-empty -m $n; done; git branch zlater")
			w.says(w.keepfs("undo", "1", "--force").stdout, "spike is back", "zlater is gone", "main moved")
			w.sh("git fsck && git rev-parse HEAD spike many-400")
		})
	}
}
