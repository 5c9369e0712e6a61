package llm

// Usage counts the tokens of one reply or of several, and what they cost.
type Usage struct {
	Input      int `json:"input"` // includes Cached and CacheWrite
	Output     int `json:"output"`
	Cached     int `json:"cached,omitempty"`     // read from the vendor's cache
	CacheWrite int `json:"cacheWrite,omitempty"` // written to it
	// Cost is in dollars. It is nil when the price is unknown.
	Cost *float64 `json:"cost,omitempty"`
}

// Add adds other to u. The sum has a cost only if every part has one, since a
// partial sum would understate it.
func (u *Usage) Add(other Usage) {
	switch {
	case other == Usage{}:
		return
	case *u == Usage{}:
		*u = other
		return
	case u.Cost == nil || other.Cost == nil:
		u.Cost = nil
	default:
		u.Cost = new(*u.Cost + *other.Cost)
	}
	u.Input += other.Input
	u.Output += other.Output
	u.Cached += other.Cached
	u.CacheWrite += other.CacheWrite
}
