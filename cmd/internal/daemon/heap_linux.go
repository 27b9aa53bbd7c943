package daemon

import (
	"runtime/debug"
	"runtime/metrics"
)

// heap gives memory back to the system after a burst of work. Go by itself takes minutes to.
type heap struct {
	seen, trimmed uint64 // bytes ever allocated: at the last call, and when memory was last given back
	quiet         int    // calls in a row with hardly any allocation
}

// trim is to be called every second.
func (h *heap) trim() {
	const hardlyAny, worthIt, quietFor = 256 << 10, 4 << 20, 2
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	allocated := sample[0].Value.Uint64()
	h.quiet++
	if allocated-h.seen > hardlyAny {
		h.quiet = 0
	}
	h.seen = allocated
	if h.quiet >= quietFor && allocated-h.trimmed > worthIt {
		h.trimmed = allocated
		debug.FreeOSMemory()
	}
}
