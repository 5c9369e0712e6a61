package llm

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"pillion/engines/failover"
	"pillion/engines/httpx"
	"pillion/engines/proc"
	"pillion/engines/secret"
)

const (
	keyCommandTimeout = 10 * time.Second
	// keyCommandReuse spares a long-lived process a password prompt per job,
	// and is short enough for a token that expires.
	keyCommandReuse = 5 * time.Minute
)

type printedKeys struct {
	keys  []string
	until time.Time
}

var printed sync.Map // printedKeys by command

// KnownKeys returns the provider's keys without running its api-key-cmd.
func (p *Provider) KnownKeys() []string { return p.keys }

// MayHaveKey reports whether a failover.Fingerprint could be of one of the
// provider's keys, without running its api-key-cmd.
func (p *Provider) MayHaveKey(fingerprint string) bool {
	if p.keys == nil {
		return p.KeyCmd != "" || fingerprint == ""
	}
	return slices.ContainsFunc(p.keys, func(key string) bool { return failover.Fingerprint(key) == fingerprint })
}

// Keys returns the provider's keys, running its api-key-cmd if it has one.
func (p *Provider) Keys(ctx context.Context) ([]string, error) {
	if p.keys != nil || p.KeyCmd == "" {
		return p.keys, nil
	}
	if last, ok := printed.Load(p.KeyCmd); ok && time.Now().Before(last.(printedKeys).until) {
		return last.(printedKeys).keys, nil
	}
	// It is the user's own credential helper, so it gets their whole environment.
	cmd := exec.Command("sh", "-c", p.KeyCmd)
	if runtime.GOOS == "windows" {
		cmd = exec.Command("powershell", "-NoProfile", "-Command", p.KeyCmd)
	}
	result, err := proc.Run(ctx, cmd, proc.Options{Timeout: keyCommandTimeout, MaxOutput: 64 << 10, Terminal: true})
	if err != nil {
		return nil, fmt.Errorf("%s failed: %w", p.KeySource, err)
	}
	line, _, _ := strings.Cut(strings.TrimSpace(string(result.Stdout)), "\n") // pass prints notes after the key
	keys := secret.Split(line)
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s printed no key", p.KeySource)
	}
	printed.Store(p.KeyCmd, printedKeys{keys, time.Now().Add(keyCommandReuse)})
	return keys, nil
}

// RememberKeys tells package secret of every key that the settings hold or
// name, so that none reaches a child process or a message.
func (s Settings) RememberKeys() {
	for _, api := range s.APIs {
		secret.Split(api.Key)
		secret.Split(os.Getenv(api.KeyEnv))
		secret.Remember(httpx.Credentials(api.Headers)...)
	}
	for _, v := range Vendors() {
		for _, name := range v.KeyVars {
			secret.Split(os.Getenv(name))
		}
		secret.Remember(httpx.Credentials(v.envHeaders())...)
	}
}
