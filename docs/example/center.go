package stats

// Center shifts values so that they add up to zero.
func Center(values []float64) {
	middle := avg(values)
	for i := range values {
		values[i] -= middle
	}
}
