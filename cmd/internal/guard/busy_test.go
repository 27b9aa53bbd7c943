package guard

import "testing"

func TestBusyOnlyOnTheMount(t *testing.T) {
	for output, want := range map[string]bool{
		"rm: cannot remove '../kenku': Device or resource busy":     true,
		"rm: cannot remove '/mnt/disk': Device or resource busy":    false,
		"EBUSY: resource busy or locked, unlink '/home/kenku/x.db'": false,
	} {
		if got := busyOn("/home/kenku", output, nil); got != want {
			t.Errorf("%s: got %v", output, got)
		}
	}
}
