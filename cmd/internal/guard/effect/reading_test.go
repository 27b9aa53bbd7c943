package effect

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// The tests of this package start no program, so that they run under wine too.

// furnish makes a home folder with the named files, each of which holds its name, and returns it.
func furnish(t *testing.T, names ...string) string {
	t.Helper()
	home := proc.Physical(t.TempDir())
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	for _, name := range names {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return home
}

// below returns those of paths that lie in home, relative to it and with spaces between them.
func below(home string, paths []string) string {
	var names []string
	for _, path := range paths {
		if name, ok := strings.CutPrefix(path, home+string(filepath.Separator)); ok {
			names = append(names, filepath.ToSlash(name))
		}
	}
	return strings.Join(names, " ")
}

func TestOnlyReads(t *testing.T) {
	dir := furnish(t, "a.txt")
	for _, language := range []struct {
		dialect       Dialect
		reads, others []string
	}{
		{Bash, []string{
			"ls", "sleep 3", "cd ~/vault && ls -la | head && git log --oneline -3", "grep -rn 'rm -rf' . 2>/dev/null | wc -l",
			`for f in *.txt; do cat "$f"; done`, "echo $(git -C x rev-parse HEAD) >&2", "sed -n '1,50p' a.txt", "LC_ALL=C sort a.txt | uniq -c",
			`find . \( -name a -o -name b \) -print0 | xargs -0 grep x`, "bash -lc 'rg -n x'", "git branch -a; git stash list; git reflog",
			"timeout 5 tail -f a.txt", "command -v node", "awk -F: '{print $1}' < a.txt", "cat <<EOF\nrm a.txt\nEOF",
		}, []string{
			"ls > list", "ls >> list", "ls &> list", "ls >& list", "cat <> a.txt", "echo $(make)", "cat <(make)", "cat <<EOF\n$(make)\nEOF",
			"./ls", "make", "$EDITOR a.txt", "ls; )(", "ls() { make; }; ls", "PATH=bin ls", "GIT_EXTERNAL_DIFF=x git diff", "source x", "eval ls",
			"sort -o a.txt a.txt", "sort $flags a.txt", "sort {-o,x} y", "uniq a b", "sed -i 1d a.txt", "sed -n 'w out' a.txt", "sed 1d a.txt -i",
			`awk '{print > "out"}'`, `awk 'BEGIN {system("make")}'`, "find . -delete", "find . -fprint x", "rg --pre make x", "ls | tee x",
			"ls | xargs make", "ls | xargs sort", "git diff --output=x", "git -c core.pager=make log", "git branch -D x", "git branch x", "git stash",
			"git reflog expire --all", "git tag v1", "git config a.b c", "git fetch", "git st", "timeout 5 make", "sh -c make", "sh x.sh",
			"[ -f a.txt ] || make", "i=0; while :; do [ $i = 1 ] && make; i=1; done", "ls *(e:make:)", "trap make EXIT",
			"git stash -m list", "git stash -- show", "sort --out=a.txt a.txt", "sort -uo a.txt a.txt", "uniq - out", "sed --in-place 1d a.txt", "env X=1 make",
		}},
		{PowerShell, []string{
			"Get-ChildItem -Recurse | Where-Object { $_.Length -gt 5 } | Select-Object -First 3", "cd ..\\x; git status 2>$null",
			"gci | % { $_.FullName }", "Start-Sleep 3", "Get-Content (Join-Path $PWD a.txt)", "rg -n x",
		}, []string{
			"gci > list", "gci | Out-File list", "gci | % { $_.Delete() }", "gci | % Delete", "(gi a.txt).Delete()", "& $tool", "& 'tool'",
			`echo "$(make)"`, "echo @\"\n$(make)\n\"@", "[IO.File]::Delete('a.txt')", "${C:a.txt} = 1", ". .\\x.ps1", ".\\ls", "gci | ri", "git stash",
			"sort.exe a.txt /O a.txt",
		}},
	} {
		for _, command := range slices.Concat(language.reads, language.others) {
			if got := Of(t.Context(), language.dialect, command, dir).OnlyReads; got != slices.Contains(language.reads, command) {
				t.Errorf("%q: OnlyReads is %v", command, got)
			}
		}
	}
}

func TestWhatACallReaches(t *testing.T) {
	home := furnish(t, "app/a", "app/b", "lib/src/c", "my docs/d")
	entered, named := Reading.Entered, Reading.Named
	for _, test := range []struct {
		dialect Dialect
		command string
		part    func(Reading) []string
		want    string
	}{
		{Bash, "(cd ../lib/src && make); cd typo", entered, "lib/src"},
		{Bash, `d=~/lib; env -C "$d" make`, entered, "app lib"},
		{PowerShell, `Set-Location ..\lib; cd '..\my docs'`, entered, "app lib my docs"},
		{Cmd, `cd /d ..\lib`, entered, "app lib"},
		{Bash, "../lib/src/c a", named, "app/a"},
		{Bash, "tool --out=../lib/new/x", named, "app lib"},
		{Bash, `tool ~/lib/"$(other)"`, named, "lib"},
		{Bash, `python3 -c 'tidy("../my docs/d")'`, named, "app my docs/d"},
		{PowerShell, `Some-Cmdlet ..\lib\src`, named, "lib/src"},
		{PowerShell, `Get-Item ..\lib\src | Some-Cmdlet`, named, "lib/src"},
		{Bash, "echo > a; echo >> b; chmod +x b; sed -i s/a/b/ ../lib/src/c", Reading.Overwritten, "app/a lib/src/c"},
		{Bash, "echo > a; echo >> b", Reading.AtRisk, "app/b"},
		{Bash, "cat a; sort a; . ./a; git diff --output=./b; prettier --write ../lib/src/c", Reading.AtRisk, "app/b lib/src/c"},
		{Bash, "sed -n 'w ./a'; find ../lib/src -fprint b", Reading.AtRisk, "app/a app/b lib/src"},
		{Bash, "mv a b", Reading.Overwritten, "app/b"},
		{Bash, "mv a b", Reading.Deleted, ""},
		{Bash, "mv ../lib new", Reading.Moved, "lib"},
		{Bash, "mv ../lib new; tar -cf out.tar a; mkdir dir", Reading.Made, "app/dir app/new app/out.tar"},
		{Bash, "rm -rf ../lib nothing", Reading.Deleted, "lib"},
		{Patch, "*** Update File: a\n*** Delete File: b\n", Reading.Overwritten, "app/a"},
		{Bash, "cd ../lib; (cd src)", func(r Reading) []string { return r.Ends }, "lib"},
	} {
		if got := below(home, test.part(Of(t.Context(), test.dialect, test.command, filepath.Join(home, "app")))); got != test.want {
			t.Errorf("%q: got %q, want %q", test.command, got, test.want)
		}
	}
}
