package proc

import (
	"fmt"

	"github.com/keepfs/keepfs/cmd/internal/text"
)

// User is a process that is using a folder.
type User struct {
	Process
	// Shares is a file that it has locked or mapped for writing, if any. Neither crosses a mount.
	Shares string
	// Writes are the files that it has open for writing, as far as they were looked for.
	Writes []string
}

// Users is processes, in the order of their ids.
type Users []User

// String names the first few, such as "vim (pid 81), bash (pid 12) and 3 more".
func (users Users) String() string {
	names := make([]string, len(users))
	for i, user := range users {
		names[i] = fmt.Sprintf("%s (pid %d)", text.Escape(user.Name), user.PID)
	}
	return text.Some(names, 6)
}
