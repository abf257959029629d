package main

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// Go's collector lets the heap grow by a share of what is live. Its cost, though, is in following pointers, and a command's large
// output has none. So the room is measured by the part of the heap that has.
const (
	// usualGrowth is twice Go's default, in percent. Most of what a run allocates is its log, which stays, so collecting often frees little.
	usualGrowth = 200
	leastGrowth = 30
	leastRoom   = 48 << 20
	// largeMemory is the size past which a process spends time to save memory: its heap then grows only by leastGrowth.
	largeMemory = 372 << 20
)

var mostGrowth atomic.Uint64

// limitGrowth sets the most by which the heap grows between collections, in percent, unless the environment tunes the collector.
func limitGrowth(percent uint64) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetGCPercent(int(percent))
	if mostGrowth.Swap(percent) == 0 {
		debug.SetMemoryLimit(largeMemory)
		go tuneAfterCollections()
	}
}

// tuneAfterCollections looks at intervals, since the runtime may call a cleanup only a whole collection later.
func tuneAfterCollections() {
	var tuned uint64
	for range time.Tick(100 * time.Millisecond) {
		if cycles := readMetric("/gc/cycles/total:gc-cycles"); cycles != tuned {
			tuned = cycles
			tuneCollector()
		}
	}
}

// tuneCollector sets the room for the heap as it is now.
func tuneCollector() {
	live := max(bytesOf("/gc/heap/live"), 1)
	room := max(leastRoom, 4*bytesOf("/gc/scan/heap"))
	debug.SetGCPercent(int(min(max(100*room/live, leastGrowth), mostGrowth.Load())))

	// The limit counts more than the heap's objects, and one that is too low would keep the collector running.
	overhead := bytesOf("/memory/classes/heap/stacks") + bytesOf("/memory/classes/heap/unused") + bytesOf("/memory/classes/metadata/other")
	debug.SetMemoryLimit(int64(max(largeMemory, overhead+live+live*leastGrowth/100)))
}

func bytesOf(metric string) uint64 { return readMetric(metric + ":bytes") }

func readMetric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
