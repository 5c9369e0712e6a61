// Package stats is what the README's first command edits. It is a module of its own and imports
// nothing, so that the proposal compiles at once on a machine whose build cache is empty.
package stats

func avg(values []float64) float64 {
	var sum float64
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}
