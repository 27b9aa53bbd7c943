package proc

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// LimitGarbage has this process collect nothing while it is small, as most hooks stay, and more often
// once it is large. Go lets the heap double between collections, and keepfs runs beside an agent and its builds.
func LimitGarbage() {
	usual := debug.SetGCPercent(600) // which puts the first collection at 24 MiB
	afterCollection(func() {
		debug.SetGCPercent(usual)
		renewLimit()
	})
}

func afterCollection(do func()) { runtime.AddCleanup(new(*byte), func(struct{}) { do() }, struct{}{}) }

// renewLimit follows each collection. A fixed limit would leave a process that needs more collecting all the time.
func renewLimit() {
	const large = 168 << 20
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	size := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	// The limit also counts stacks and the gaps between objects, which no collection frees.
	live, overhead := size(0), size(1)-size(2)-size(3)-size(4)
	debug.SetMemoryLimit(max(large, live/3*4, live/8*9+overhead))
	afterCollection(renewLimit)
}
