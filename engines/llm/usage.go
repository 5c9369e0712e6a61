package llm

import (
	"math"

	"pillion/engines/llm/catalog"
)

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
		u.Cost = new(roundCost(*u.Cost + *other.Cost))
	}
	u.Input += other.Input
	u.Output += other.Output
	u.Cached += other.Cached
	u.CacheWrite += other.CacheWrite
}

// costAt prices the tokens of one reply. It is nil if the model has no price, or the server counted nothing.
func (u *Usage) costAt(model catalog.Model) *float64 {
	price, known := model.PriceAt(u.Input)
	if !known || u.Input == 0 {
		return nil
	}
	fresh := max(u.Input-u.Cached-u.CacheWrite, 0)
	microdollars := float64(fresh)*price.Input + float64(u.Cached)*price.CacheRead +
		float64(u.CacheWrite)*price.CacheWrite + float64(u.Output)*price.Output
	return new(roundCost(microdollars / 1e6))
}

// roundCost removes the noise of binary fractions, which would show in JSON.
func roundCost(dollars float64) float64 { return math.Round(dollars*1e9) / 1e9 }
