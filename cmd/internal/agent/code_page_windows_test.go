package agent

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sys/windows"
)

// misread is text as Windows PowerShell 5.1 reads it from a file.
func misread(t *testing.T, text string) string {
	wide := make([]uint16, len(text))
	size, err := windows.MultiByteToWideChar(windows.GetACP(), 0, &[]byte(text)[0], int32(len(text)), &wide[0], int32(len(wide)))
	if err != nil {
		t.Fatal(err)
	}
	return windows.UTF16ToString(wide[:size])
}

func TestCursorsCallIsReadTheSameThroughEitherPowerShell(t *testing.T) {
	for _, name := range []string{"plain", "José", "Ángel", "Иван", "太郎"} {
		call := fmt.Sprintf(`{"hook_event_name":"beforeShellExecution","workspace_roots":["/c:/Users/%s"],"command":"rm %[1]s"}`, name)
		for _, input := range []string{call, misread(t, call)} {
			got := Read(strings.NewReader("\ufeff"+input+"\r\n"), Claude, `C:\`)
			if got.Dir != `c:\Users\`+name || got.Command != "rm "+name {
				t.Errorf("%s is read as %q in %s", input, got.Command, got.Dir)
			}
		}
	}
	if got := Read(strings.NewReader(`{"cwd":"C:\\JosÃ©"}`), Claude, `C:\`); got.Dir != `C:\JosÃ©` {
		t.Errorf("another agent's folder is read as %s", got.Dir)
	}
}
