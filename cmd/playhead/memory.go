package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

// Go's collector lets the heap grow by a share of what is live. Its cost, though, is in following pointers, and a command's large
// output has none. So the room is measured by the part of the heap that has.
const (
	// usualGrowth is twice Go's default, in percent. Most of what a run allocates is its log, which stays, so collecting often frees little.
	usualGrowth = 200
	leastGrowth = 30
	leastRoom   = 48 << 20
)

var mostGrowth atomic.Uint64

// limitGrowth sets the most by which the heap grows between collections, in percent, unless GOGC does.
func limitGrowth(percent uint64) {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(int(percent))
	if mostGrowth.Swap(percent) == 0 {
		tuneAfterCollection()
	}
}

// tuneCollector sets the room for the heap as it is now, and again after each collection.
func tuneCollector() {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(samples)
	live, withPointers := max(samples[0].Value.Uint64(), 1), samples[1].Value.Uint64()
	room := max(leastRoom, 4*withPointers)
	debug.SetGCPercent(int(min(max(100*room/live, leastGrowth), mostGrowth.Load())))
	tuneAfterCollection()
}

func tuneAfterCollection() {
	runtime.AddCleanup(new([64]byte), func(struct{}) { tuneCollector() }, struct{}{})
}
