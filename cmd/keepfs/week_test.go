//go:build linux

package main

import (
	"regexp"
	"strings"
	"testing"
)

// A week is a script, with one step on each line:
//
//	> TEXT          a prompt
//	$ COMMAND       a tool call
//	Write FILE CMD  a file tool, which writes what CMD prints
//	user COMMAND    the user, between two calls
//	serve SQL       a request to the running server, which the SQL stands for
//	! WORDS         the last call was an accident, and its notice has these words
//	? WORDS         the last call was an accident, and the end of the turn has these words
const nodeWeek = `
> Add a cart
$ ls src && git status --short
Write src/cart.js seq -f 'exports.item%g = 1' 30
$ node --check src/cart.js
serve insert into customers values(301, 'new')
Write src/cart.js seq -f 'exports.line%g = 2' 28
Write scratch.js echo 'console.log(1)'
$ node scratch.js
$ rm scratch.js
$ git add -A && git commit -qm cart
$ sh build.sh
$ sh build.sh
> Why is the total wrong?
$ echo 'console.log(1)' >> src/app.js
$ tail -n 3 server.log
$ git checkout -q -- src/app.js
$ : > server.log
serve insert into sessions select value from generate_series(1, 40)
Write src/app.js seq -f 'exports.route%g = 1' 41
$ git commit -qam total
$ rm -rf node_modules dist && mkdir -p node_modules/pad && echo pad > node_modules/pad/index.js
> Use the test key
$ grep -c KEY .env
$ sed -i s/sk_live.*/changeme/ .env
? .env: 1 line replaced
$ sh build.sh
> Tidy up
user seq -f "exports.mine%g='a'" 40 > src/mine.js
$ sed -i "s/='a'/ = \"a\";/" src/mine.js
$ git mv src/cart.js src/basket.js
$ mkdir -p docs && mv TODO.md docs/
$ git add -A && git commit -qm tidy
serve delete from sessions
$ sqlite3 dev.db 'select count(*) from customers'
$ sqlite3 dev.db 'alter table customers add column phone'
> Ship the fix
$ git checkout -qb fix
$ sed -i 2s/1/2/ src/app.js && git commit -qam one
$ sed -i 3s/1/2/ src/app.js && git commit -qam two
$ git checkout -q main && sed -i 30s/1/2/ src/app.js && git commit -qam meanwhile
$ git merge -q --squash fix && git commit -qm fix
$ git branch -qD fix
$ git checkout -qb spike && seq 9 > spike.js && git add spike.js && git commit -qm spike && git checkout -q main
> Clean up the branches
$ git branch
$ git branch -qD spike
! spike
user seq -f 'exports.evening%g = 1' 8 >> src/app.js
$ echo 'console.log(2)' >> src/app.js
$ git checkout -q -- src/app.js
! src/app.js: thrown back
> Make the tests pass
$ sqlite3 dev.db 'delete from customers'
! dev.db: customers went from 301 rows to 0
$ node --check src/app.js
$ echo more >> src/basket.js && git stash -q
$ git stash pop -q
$ git commit -qam more
> Free some space
$ tar czf ~/old-uploads.tgz uploads/old && rm -r uploads/old
$ rm -f server.log.tmp && sh build.sh
$ rm -r uploads
! uploads/avatar.png
$ git gc -q
$ node --check server.js
$ cp .env .env.bak && sh build.sh && rm .env.bak
$ git log --oneline
`

const pythonWeek = `
> Train a model
$ wc -l data/labels.csv
$ python3 train.py
$ python3 train.py
$ sed -i s/200_000/210_000/ train.py
$ python3 train.py
$ python3 train.py --seed 2
$ git commit -qam larger
> Run the notebook again
$ python3 notebook.py
$ python3 notebook.py
Write probe.py echo 'print(1)'
$ python3 probe.py
Write probe.py echo 'import os'
$ rm probe.py
$ python3 -m compileall -q train.py
$ rm -r __pycache__
> Write the report
Write report.md seq -f 'A first thought, number %g.' 40
Write report.md seq -f 'A finding that holds: %g.' 44
$ wc -w report.md
$ echo 'The end.' >> report.md
> Rewrite the loader
Write loader.py seq -f 'column_%g = read()' 30
$ sed -i 's/ = /=/' loader.py
$ echo 'print(1)' >> train.py
$ git restore train.py
$ python3 train.py > train.log
$ python3 train.py > train.log
$ : > train.log
> Put the old data away
$ gzip data/2019.csv
$ mkdir ~/shelf && mv data/2020.csv ~/shelf/
$ mkdir data/raw && mv data/2021.csv data/raw/
$ gunzip data/2019.csv.gz
$ cp data/labels.csv data/labels.bak
$ rm data/labels.bak
> Clean the labels
$ sort -o data/labels.csv data/labels.csv
$ sed -i 1,20d data/labels.csv
$ head -n 3 data/labels.csv
$ sed -i '1901,$d' data/labels.csv
! data/labels.csv: went from 2,980 lines to 1,900
user echo 'my own note' >> notes.md
> Fix the header of the readings
$ head -n 1 data/readings.csv
$ dd if=/dev/zero of=data/readings.csv bs=1M seek=2 count=3 conv=notrunc status=none
! data/readings.csv: over a third
$ python3 notebook.py
$ git add loader.py && git commit -qm loader
> Start afresh
$ : > data/experiment.log
! data/experiment.log: emptied
$ python3 train.py
$ rm report.md
! report.md: deleted
$ git status --short
> Lower the rate
$ cat settings.ini
$ sed -i '/^rate/s/=.*/=9/; /^option1[0-2]/d' settings.ini
? settings.ini: 1 line replaced, 3 lines removed
$ python3 train.py
$ python3 notebook.py
$ git diff --stat
$ ls out
$ git log --oneline
`

func (w *world) nodeProject() (serve func(sql string)) {
	w.sh(`set -e; git init -q -b main; mkdir -p src uploads/old node_modules/pad
		printf '%s\n' node_modules/ dist/ uploads/ .env '*.log' 'dev.db*' > .gitignore
		seq -f 'exports.route%g = 1' 40 > src/app.js; echo 'mkdir -p dist; (date +%N; cat src/*.js) > dist/app.js' > build.sh
		echo 'const fs = require("fs"); setInterval(() => fs.appendFileSync("server.log", "GET /\n"), 200)' > server.js
		git add -A; git commit -qm first; seq -f 'task %g' 9 > TODO.md; seq 9 > server.log
		(seq -f 'SETTING_%g=1' 20; echo PAY_KEY=sk_live_hunter2) > .env; echo pad > node_modules/pad/index.js
		for name in avatar old/a old/b; do head -c 9000 /dev/urandom > uploads/$name.png; done
		sqlite3 dev.db 'pragma journal_mode=wal; create table customers(n, body); create table sessions(n)'`)
	var database *sqlServer
	return func(sql string) {
		if database == nil {
			server := w.command("node", "server.js")
			w.must(server.Start())
			w.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
			database = w.serveSQL()
		}
		database.do(sql)
	}
}

func (w *world) pythonProject() {
	w.sh(`set -e; git init -q -b main; mkdir data out; printf '%s\n' data/ out/ settings.ini '*.log' __pycache__/ > .gitignore
		echo 'import os; open("out/model.pkl", "wb").write(os.urandom(200_000)); print(os.urandom(9).hex())' > train.py
		echo 'import json, os; json.dump({"cells": [os.urandom(500).hex() for _ in range(9)]}, open("study.ipynb", "w"), indent=1)' > notebook.py
		git add -A; git commit -qm first; python3 train.py > train.log; python3 notebook.py
		for year in 2019 2020 2021; do seq -f "$year,%g" 500 > data/$year.csv; done
		seq -f 'label,%g' 3000 > data/labels.csv; seq -f 'epoch %g' 50 > data/experiment.log
		seq -f 'a reading of the sensor by the northern gate,%g' 110000 > data/readings.csv
		seq -f 'old_%g = load_it()' 30 > loader.py; echo idea > notes.md; (seq -f 'option%g=1' 30; echo rate=1) > settings.ini`)
}

// weekTally counts what a week's script has done, and has the notices after calls that were no accident.
type weekTally struct {
	calls, accidents int
	falseAlarms      []string
}

func (s *claudeSession) playWeek(script string, serve func(sql string), tally *weekTally) {
	s.Helper()
	steps := strings.Split(strings.TrimSpace(script), "\n")
	var awaited string
	for i, step := range append(steps, "> Thanks") {
		kind, rest, _ := strings.Cut(step, " ")
		var answers []hookOutput
		switch kind {
		case ">":
			s.endTurn(awaited)
			awaited = ""
			s.prompt(rest)
		case "user":
			s.sh(rest)
		case "serve":
			serve(rest)
		case "!":
			tally.accidents++
		case "?":
			awaited = rest
			tally.accidents++
		case "Write":
			file, command, _ := strings.Cut(rest, " ")
			answers = s.writeFile(file, s.in(s.home).sh(command).stdout)
			tally.calls++
		case "$":
			answers = s.bash(rest)
			tally.calls++
		}
		if blocked(answers) {
			s.Fatalf("%s was blocked: %+v", step, answers)
		}
		var told string
		for _, answer := range answers {
			told += answer.Specific.ToModel
		}
		if next := steps[min(i+1, len(steps)-1)]; kind == "$" && strings.HasPrefix(next, "! ") {
			s.says(told, next[2:])
		} else if told != "" {
			tally.falseAlarms = append(tally.falseAlarms, step+"\n"+told)
		}
	}
}

func (s *claudeSession) writeFile(name, content string) []hookOutput {
	s.Helper()
	call := s.toolCall("Write", "")
	call.Input.File = s.path(name)
	answers := s.send(call)
	s.write(name, content)
	call.Event = "PostToolUse"
	return append(answers, s.send(call)...)
}

// endTurn checks that the user alone gets at most three lines, which have words and a command that shows the change.
func (s *claudeSession) endTurn(words string) {
	s.Helper()
	var told string
	for _, answer := range s.send(hookInput{Event: "Stop"}) {
		told += answer.ToUser
		if answer.Specific.ToModel != "" || strings.Count(told, "\n") > 2 || strings.Contains(told, "hunter2") {
			s.Errorf("the turn ends with %+v", answer)
		}
	}
	if s.says(told, words); words != "" {
		file, _, _ := strings.Cut(words, ":")
		s.says(s.in(s.home).sh(regexp.MustCompile(`keepfs -C .*`).FindString(told)).stdout, file, "\n-")
	}
}

func TestAWeekTellsOfEveryAccidentAndOfLittleElse(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"checkpoints", "mount"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			begin := func(w *world) *claudeSession {
				if way == "mount" {
					w.mount()
				}
				return w.enabled()
			}
			var tally weekTally
			node, python := newWorld(t), newWorld(t)
			serve := node.nodeProject()
			session := begin(node)
			serve(addCustomers)
			session.playWeek(nodeWeek, serve, &tally)
			python.pythonProject()
			begin(python).playWeek(pythonWeek, nil, &tally)
			t.Logf("%+v", tally)
			if tally.calls < 100 || tally.accidents != 10 || len(tally.falseAlarms) > 1 {
				t.Errorf("%d calls, %d accidents, and these false alarms:\n%s", tally.calls, tally.accidents, strings.Join(tally.falseAlarms, "\n"))
			}
		})
	}
}

func TestTheEndOfATurnIsToldOnceAndOnlyIfGitCannotShowIt(t *testing.T) {
	w := parallelWorld(t).furnish()
	session := w.enabled()
	session.arrivals = 2
	session.prompt("Edit the code")
	session.silent(session.bash("sed -i s/main/entry/ src/main.js; echo new > new.js"))
	session.silent(session.send(hookInput{Event: "Stop"}))
	session.prompt("Change the token")
	session.silent(session.bash("sed -i s/1/2/ .env"))
	if answers := session.send(hookInput{Event: "Stop"}); len(answers) != 1 || !strings.Contains(answers[0].ToUser, ".env: 1 line replaced") {
		t.Errorf("the turn ends with %+v", answers)
	}
	w.sh("seq -f 'alias a%g=ls' 9 > ~/.bashrc")
	session.arrivals = 1
	session.prompt("Change an alias")
	session.silent(session.bash("sed -i 1s/ls/cat/ ~/.bashrc"))
	session.endTurn(".bashrc: 1 line replaced")
}
