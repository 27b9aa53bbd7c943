package effect

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// onWindows reads a command as on Windows. In it, DRIVE stands for the home folder as Git Bash spells that.
func onWindows(t *testing.T, dialect Dialect, command, home string) Reading {
	t.Helper()
	a := newAnalysis(t.Context())
	spelt := "/" + strings.ToLower(home[:1]) + filepath.ToSlash(home[2:])
	if runtime.GOOS != "windows" {
		a.drive, spelt = func(string) string { return filepath.Dir(home) }, "/c/"+filepath.Base(home)
	}
	return a.read(dialect, strings.ReplaceAll(command, "DRIVE", spelt), filepath.Join(home, "app"))
}

func TestWindowsShells(t *testing.T) {
	home := furnish(t, "app/a.txt", "app/b.md", "my docs/c", "my docs/[id]/d")
	for name, text := range map[string]string{
		"tidy.ps1":     "param([switch]$All)\r\nif ($All) { ri $PSScriptRoot\\b.md }\r\nif (Test-Path a.txt) { ri $PSScriptRoot\\a.txt }\r\n",
		"tidy.bat":     "@echo off\r\nrem del b.md\r\ndel %~dp0a.txt\r\ngoto end\r\ndel b.md\r\n",
		"package.json": `{"scripts": {"tidy": "del a.txt"}}`,
	} {
		if err := os.WriteFile(filepath.Join(home, "app", name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, test := range []struct {
		dialect       Dialect
		command, want string
	}{
		{Bash, `rm -rf "DRIVE"/*`, "app,my docs"},
		{Bash, `d="DRIVE/my docs"; rm -rf "$d"/*`, "my docs/[id],my docs/c"},
		{Bash, `rm "DRIVE/my docs/[id]"/*`, "my docs/[id]/d"},
		{Bash, `rm "/cygdriveDRIVE"/{app,none}/*.md`, "app/b.md"},
		{Bash, `rm "../my docs/[id]"/*`, "my docs/[id]/d"},
		{Bash, `rm "DRIVE/app/*"`, ""},
		{Bash, `cd "DRIVE/my docs" && rm *`, "my docs/c"},
		{Bash, `rm ~/app/*.md "$HOME"/app/*.txt`, "app/a.txt,app/b.md"},
		{Bash, `npm run tidy`, "app/a.txt"},
		{PowerShell, `Remove-Item *.TXT`, "app/a.txt"},
		{PowerShell, `Remove-Item ..\app\[b-c].md`, "app/b.md"},
		{PowerShell, `Remove-Item '..\my docs\[id]\*'`, "my docs/[id]/d"},
		{PowerShell, `Remove-Item .\$env:KEEPFS_TEST_UNSET*.md`, "app/b.md"},
		{PowerShell, `. .\vars.ps1; Remove-Item .\$env:KEEPFS_TEST_UNSET*.md`, ""},
		{PowerShell, `cmd /c "del \"a.txt\""`, "app/a.txt"},
		{PowerShell, `.\tidy.ps1`, "app/a.txt"},
		{PowerShell, `pwsh -NoProfile -File tidy.ps1`, "app/a.txt"},
		{PowerShell, `& .\tidy.bat`, "app/a.txt"},
		{Cmd, `del *.TXT`, "app/a.txt"},
	} {
		got := below(home, onWindows(t, test.dialect, test.command, home).Deleted())
		if want := strings.ReplaceAll(test.want, ",", " "); got != want {
			t.Errorf("%s deletes %q, want %q", test.command, got, want)
		}
	}
	if got := below(home, onWindows(t, Bash, `cd "DRIVE/my docs"`, home).Entered()); got != "my docs" {
		t.Errorf("entered %q", got)
	}
	top := filepath.VolumeName(home) + string(filepath.Separator)
	if got := onWindows(t, PowerShell, `cmd /c "rmdir /s /q \"a.txt\""`, home).Deleted(); !slices.Contains(got, top) {
		t.Errorf("cmd is given a lone backslash, and deletes %q", got)
	}
}

func TestZshGlobs(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no agent uses zsh there")
	}
	home := furnish(t, ".hidden", "a.md", "b c", "d/e/f.md")
	if err := os.Symlink("d", filepath.Join(home, "link")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SHELL", "/bin/zsh")
	for command, want := range map[string]string{
		"rm **/*.md":                       "a.md d/e/f.md",
		"bash -c 'rm **/*.md'":             "",
		"zsh -fc 'rm **/f.md'":             "d/e/f.md",
		"rm -r *(D)":                       ".hidden a.md b c d link",
		"rm -r *(.)":                       "a.md b c",
		"rm -r *(^/)":                      "a.md b c link",
		"rm -r *(.,/)":                     "a.md b c d link",
		"rm **/*(.D)":                      ".hidden a.md b c d/e/f.md",
		"rm *.md(N) *.tmp(N); ls *(.)":     "a.md",
		"rm *.(md|txt)":                    "a.md",
		"rm *.md(.m+7)":                    "a.md",
		"setopt glob_dots; rm *":           ".hidden a.md b c link",
		"setopt extendedglob; rm -r ^*.md": "b c d link",
		"f='b c'; rm $f":                   "b c",
	} {
		if got := below(home, Of(t.Context(), Bash, command, home).Deleted()); got != want {
			t.Errorf("%s deletes %q, want %q", command, got, want)
		}
	}
	if err := os.Mkdir(filepath.Join(home, "locked"), 0); err != nil {
		t.Fatal(err)
	}
	if got := below(home, Of(t.Context(), Bash, "rm **/*.md", home).Deleted()); got != "a.md d/e/f.md" {
		t.Errorf("beside a locked folder, it deletes %q", got)
	}
	defer func(limit int) { maxGlobbed = limit }(maxGlobbed)
	maxGlobbed = 2
	if got := below(home, Of(t.Context(), Bash, "rm **/*.md", home).Deleted()); got != "a.md" {
		t.Errorf("among too many folders, it deletes %q", got)
	}
}
