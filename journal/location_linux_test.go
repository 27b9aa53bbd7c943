package journal

import (
	"os"
	"runtime"
	"sync"
	"testing"

	"golang.org/x/sys/unix"
)

func TestALentPermissionIsNeverSeenOrLeft(t *testing.T) {
	const nobody = 65534
	p := newProject(t)
	p.write("program", "bytes")
	if os.Geteuid() == 0 {
		p.must(os.Chown(p.path("program"), nobody, nobody))
	}
	p.must(os.Chmod(p.path("program"), 0o111), os.Chmod(p.folder, 0o755))
	at := Location{p.root, "program"}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			runtime.LockOSThread()    // the thread ends with the goroutine
			_ = unix.Setfsuid(nobody) // only root can, and only root needs to
			for range 500 {
				file, err := at.Reopen(os.O_RDONLY)
				file.Close()
				if info, _ := at.Info(); err != nil || info.Perm() != 0o111 {
					t.Errorf("the mode is %o: %v", info.Perm(), err)
					return
				}
			}
		})
	}
	group.Wait()
}
