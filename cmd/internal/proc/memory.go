package proc

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// LimitGarbage has this process collect more often once it is large. Go lets the heap double between
// collections, and keepfs runs beside an agent and its builds. A fixed limit would leave a process
// that needs more collecting all the time, so after each collection it is set anew.
func LimitGarbage() {
	const large = 168 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetMemoryLimit(max(large, int64(live[0].Value.Uint64())/3*4))
	runtime.AddCleanup(new(*byte), func(struct{}) { LimitGarbage() }, struct{}{})
}
