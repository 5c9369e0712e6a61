package failover

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"pillion/engines/prose"
	"pillion/workspace/atomicfile"
)

const (
	stateVersion = 1
	// quotaCooldown applies when a vendor does not say when its quota returns.
	quotaCooldown = 45 * time.Minute
	lockPatience  = 10 * time.Second
)

// Cooldown records that one key of one engine is best tried last for a while.
type Cooldown struct {
	Engine     string    `json:"engine"`
	Key        string    `json:"key,omitempty"` // its Fingerprint
	Until      time.Time `json:"until"`
	Reason     string    `json:"reason"`
	ObservedAt time.Time `json:"observedAt"`
}

// Fingerprint identifies a key without revealing it. No key gives "".
func Fingerprint(key string) string {
	if key == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:6])
}

// Cooldowns is a file of Cooldown records that processes share. A nil
// *Cooldowns is the setting "cooldown: off": it reads and writes nothing.
type Cooldowns struct{ path string }

type state struct {
	Version   int        `json:"version"`
	Cooldowns []Cooldown `json:"cooldowns"`
}

// OpenCooldowns names the store in dir. It does not touch the disk.
func OpenCooldowns(dir string) *Cooldowns {
	return &Cooldowns{filepath.Join(dir, "cooldowns.json")}
}

// Path is where the records are kept.
func (c *Cooldowns) Path() string {
	if c == nil {
		return ""
	}
	return c.path
}

// List returns the records in force. They are only advice, so a file that is
// missing or damaged holds none. Readers take no lock: writers rename.
func (c *Cooldowns) List() []Cooldown {
	if c == nil {
		return nil
	}
	var s state
	if data, err := os.ReadFile(c.path); err != nil || json.Unmarshal(data, &s) != nil || s.Version != stateVersion {
		return nil
	}
	return slices.DeleteFunc(s.Cooldowns, func(r Cooldown) bool { return !r.Until.After(time.Now()) })
}

// Find returns the record of an engine's key among records.
func Find(records []Cooldown, engine, key string) (Cooldown, bool) {
	for _, r := range records {
		if r.Engine == engine && r.Key == Fingerprint(key) {
			return r, true
		}
	}
	return Cooldown{}, false
}

// Clear forgets every record.
func (c *Cooldowns) Clear() error {
	if _, err := os.Stat(c.Path()); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return c.update(func([]Cooldown) []Cooldown { return nil })
}

// Set records that an engine's key cools for d. A d of zero ends its cooldown.
func (c *Cooldowns) Set(engine, key string, d time.Duration, reason string) error {
	now := time.Now().UTC()
	record := Cooldown{engine, Fingerprint(key), now.Add(d), prose.Line(reason, 300), now}
	return c.update(func(records []Cooldown) []Cooldown {
		records = slices.DeleteFunc(records, func(r Cooldown) bool { return r.Engine == engine && r.Key == record.Key })
		if d > 0 {
			records = append(records, record)
		}
		return records
	})
}

func (c *Cooldowns) update(change func([]Cooldown) []Cooldown) error {
	if c == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(c.path), 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	lock := flock.New(c.path + ".lock")
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	defer lock.Close()

	records := change(c.List())
	slices.SortStableFunc(records, func(a, b Cooldown) int { return cmp.Compare(a.Engine, b.Engine) })
	data, err := json.MarshalIndent(state{stateVersion, records}, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.WriteUnflushed(c.path, data)
}
