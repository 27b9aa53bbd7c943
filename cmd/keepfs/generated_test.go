//go:build linux

package main

import (
	"strings"
	"testing"
)

const generatedFolders = `printf '%s\n' build/ node_modules/ > .gitignore; mkdir -p build node_modules/{pad,other}
	echo key > build/signing.keystore; seq 50 | tee node_modules/pad/index.js node_modules/other/index.js
	git add .gitignore; git add -f node_modules/pad; git commit -qm vendored`

func TestLostNamesEachGeneratedFolderThatWent(t *testing.T) {
	eachWay(t, func(w *world, mounted bool) {
		w.sh(generatedFolders + "; mkdir .venv; touch .venv/pyvenv.cfg; keepfs checkpoint")
		w.sh("rm -r build node_modules .venv")
		lost := w.keepfs("lost").stdout
		w.says(lost, "No open losses", "build/: generated, deleted and kept. To get it back: keepfs")
		if mounted {
			w.says(lost, "node_modules/: generated, deleted and kept", ".venv/: generated, deleted and kept")
		} else {
			w.says(lost, "node_modules/: generated, deleted and partly kept", ".venv/: generated, deleted and not kept")
			w.says(w.expect(3, "keepfs", "undelete", ".venv").stderr, "checkpoints left it out")
			w.says(w.keepfs("undo", "--dry-run", "1").stdout, "not kept whole by checkpoints: node_modules, .venv")
		}
		w.keepfs("undelete", "build")
		w.holds("build/signing.keystore", "key\n")
		if lost := w.keepfs("lost").stdout; strings.Contains(lost, "build") {
			w.Errorf("a folder that is back is still named:\n%s", lost)
		}
	})
}

func TestWorkInAGeneratedFolderHasItsOrdinaryWorth(t *testing.T) {
	eachWay(t, func(w *world, _ bool) {
		w.sh(generatedFolders + "; echo patched >> node_modules/pad/index.js")
		patched, p := w.read("node_modules/pad/index.js"), w.puppet("one")
		p.prompt("Write them")
		p.writes("node_modules/other/mine.js", "in a tool's")
		p.writes("build/module.py", "in a build's")
		mine, module := w.read("node_modules/other/mine.js"), w.read("build/module.py")
		p.prompt("Tidy up")
		for range 2 { // what has come back is still work
			p.bash("rm -r build node_modules")
			w.says(w.keepfs("lost").stdout, "node_modules/pad/index.js: deleted", "node_modules/other/mine.js: deleted", "build/module.py: deleted")
			w.keepfs("restore", "--lost")
			w.holds("node_modules/pad/index.js", patched)
			w.holds("node_modules/other/mine.js", mine)
			w.holds("build/module.py", module)
		}
	})
}

func TestTheMoveOfAGeneratedFolderIsUndone(t *testing.T) {
	eachWay(t, func(w *world, _ bool) {
		w.sh(generatedFolders + "; mkdir -p .venv/lib build/objects; touch .venv/pyvenv.cfg build/objects/{1..1001}")
		before, p := w.snapshot(), w.puppet("one")
		p.prompt("Set them aside")
		p.bash("mv build build.old; mv node_modules modules.old; mv .venv old")
		w.keepfs("undo", "--prompt", "last")
		w.is(before)
		w.says(w.keepfs("lost").stdout, "No open losses")
	})
}

func TestAnUndoSparesLaterWorkAmongPackages(t *testing.T) {
	eachWay(t, func(w *world, _ bool) {
		w.sh(generatedFolders)
		p := w.puppet("one")
		for _, file := range []string{"node_modules/pad/index.js", "node_modules/other/index.js"} { // git tracks the first
			p.prompt("Patch " + file)
			p.writes(file, "patch")
			w.sh("echo mine > " + file)
			w.expect(3, "keepfs", "undo", "--prompt", "last")
			w.holds(file, "mine\n")
		}
	})
}

func TestWhatABuildFolderLostUnkeptTakesOneLine(t *testing.T) {
	w := checkpointedWith(t, "git init -q; echo dist > .gitignore; mkdir dist; truncate -s 101M dist/{a,b}; echo key > dist/key")
	w.says(w.keepfs("checkpoint").stdout, "kept only up to 1000 files and 100 MiB: dist/a, dist/b")
	w.sh("rm -r dist")
	w.says(w.keepfs("lost").stdout, "\ndist/: generated, deleted and partly kept")
	w.says(w.keepfs("undelete", "dist").stdout, "not kept whole by checkpoints: dist/a, dist/b")
	w.holds("dist/key", "key\n")
	w.says(w.keepfs("lost").stdout, "\npart of dist/: generated, deleted and not kept.\n")
}

func TestExcludeOutlastsASlipInTheSettings(t *testing.T) {
	eachWay(t, func(w *world, mounted bool) {
		w.configure(`exclude = ["~/kenku/secret"]`)
		if mounted {
			w.unmount()
			w.mount()
		}
		w.keepfs("checkpoint")
		w.configure(`exclude = ["~/kenku/secret"`)
		w.write("secret", "marker")
		w.says(w.keepfs("checkpoint").stderr, "The last settings that could be read apply")
		if mounted {
			w.unmount()
			w.mount()
		}
		w.says(w.report("rm secret"), "The last settings that could be read apply")
		if mounted {
			w.unmount()
		}
		w.sh("keepfs checkpoint; ! grep -r marker ~")
	})
}
