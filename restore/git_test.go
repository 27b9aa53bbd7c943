package restore

import "testing"

func TestWhatGitNeedsIsToldFromWork(t *testing.T) {
	for _, test := range []struct {
		path                     string
		object, lock, expendable bool
	}{
		{".git/objects/ab/cdef", true, false, true},
		{"vendor/lib/.git/lfs/objects/ab", true, false, true},
		{".git/modules/lib/objects/pack/p.pack", true, false, true},
		{".git/index.lock", false, true, true},
		{".git/refs/heads/main.lock", false, true, true},
		{".git/index", false, false, true},
		{".git/refs/heads/main", false, false, false},
		{".git/refs/heads/objects/new", false, false, false},
		{".git/refs/heads/index", false, false, false},
		{".git/modules/lib/refs/heads/objects/new", false, false, false},
		{"objects/chair", false, false, false},
		{"Cargo.lock", false, false, false},
	} {
		if object, lock, spare := keepsObjects(test.path), gitLock(test.path), expendable(test.path); object != test.object || lock != test.lock || spare != test.expendable {
			t.Errorf("%s: object %t, lock %t, expendable %t", test.path, object, lock, spare)
		}
	}
}
