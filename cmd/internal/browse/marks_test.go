package browse

import "testing"

func TestAFileCanBeLeftOutOfAMarkedFolder(t *testing.T) {
	m := marks{}
	m.toggle(1, "data", true, filter{})
	m.toggle(1, "data/map", false, filter{})
	if !m.covers(1, "data/hero") || m.covers(1, "data/map") || m.covers(1, "database") || m.covers(2, "data/hero") {
		t.Errorf("wrong paths are covered by %v", m)
	}
	if got := m.extent(1, "data", true, filter{}); got != partly {
		t.Errorf("the folder's extent is %v", got)
	}
	m.toggle(1, "data/map", false, filter{})
	if got := m.extent(1, "data", true, filter{}); got != wholly {
		t.Errorf("with the file back in, the folder's extent is %v", got)
	}
	m.toggle(1, "data", true, filter{})
	if len(m) != 0 {
		t.Errorf("marks are left: %v", m)
	}
}

func TestAMarkUnderAFilterCoversOnlyWhatWasShown(t *testing.T) {
	m := marks{}
	m.toggle(1, "", true, newFilter("hero"))
	if !m.covers(1, "data/Hero.json") || m.covers(1, "data/map") || m.wholeEvents() {
		t.Errorf("wrong paths are covered by %v", m)
	}
	if got := m.extent(1, "data", true, filter{}); got != partly {
		t.Errorf("without the filter, the folder's extent is %v", got)
	}
}
