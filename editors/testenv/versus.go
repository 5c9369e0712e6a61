package testenv

import (
	"slices"
	"testing"
	"time"
)

// Versus runs a benchmark's subject and its baseline in turns, so that both
// meet the same load. It reports the median of each in milliseconds, and their
// ratio as "x-" and the baseline's name.
func Versus(b *testing.B, name string, subject, baseline func()) {
	timed := func(run func()) time.Duration {
		start := time.Now()
		run()
		return time.Since(start)
	}
	median := func(times []time.Duration) float64 {
		slices.Sort(times)
		return float64(times[len(times)/2]) / float64(time.Millisecond)
	}
	subject() // warms the caches
	baseline()
	var ours, theirs []time.Duration
	for b.Loop() {
		ours, theirs = append(ours, timed(subject)), append(theirs, timed(baseline))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(ours), "ms")
	b.ReportMetric(median(theirs), name+"-ms")
	b.ReportMetric(median(ours)/median(theirs), "x-"+name)
}
