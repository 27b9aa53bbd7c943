package proc

import (
	"runtime"
	"runtime/metrics"
	"testing"
)

func TestAHeapFullOfGapsStillHasRoomToGrow(t *testing.T) {
	objects := make([]*[1 << 10]byte, 200<<10)
	for i := range objects {
		objects[i] = new([1 << 10]byte)
	}
	for i := range objects {
		if i%4 != 0 {
			objects[i] = nil
		}
	}
	runtime.GC()
	LimitGarbage()
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/goal:bytes"}}
	metrics.Read(samples)
	if live, goal := samples[0].Value.Uint64(), samples[1].Value.Uint64(); goal < live+live/20 {
		t.Errorf("%d bytes are alive, and the next collection is due at %d", live, goal)
	}
	runtime.KeepAlive(objects)
}
