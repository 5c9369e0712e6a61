package harness

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"pillion/engines/proc"
	"pillion/engines/secret"
)

// Model is a vision model that an agent's sign-in reaches.
type Model struct {
	ID       string // "" for whichever the agent picks
	Provider string // Pi only, like the rest
	API      string
	BaseURL  string
	Keyed    bool // Pi holds an API key for it, not a subscription
}

// readJSON reports whether path holds JSON of v's shape.
func readJSON(path string, v any) bool {
	data, err := os.ReadFile(path)
	return err == nil && json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), v) == nil
}

// CodexModels returns nothing if Codex is signed out, or is pointed at another
// vendor whose models are not known to see.
func CodexModels() []Model {
	if _, err := os.Stat(filepath.Join(codexHome(), "auth.json")); err != nil {
		return nil
	}
	var config struct {
		Provider string `toml:"model_provider"`
		Catalog  string `toml:"model_catalog_json"`
	}
	data, err := os.ReadFile(filepath.Join(codexHome(), "config.toml"))
	if err == nil && toml.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &config) != nil {
		return nil
	}
	if config.Catalog == "" {
		if config.Provider != "" && config.Provider != "openai" {
			return nil
		}
		return []Model{{}}
	}
	if rest, ok := strings.CutPrefix(config.Catalog, "~/"); ok {
		config.Catalog = home("", rest)
	} else if !filepath.IsAbs(config.Catalog) {
		config.Catalog = filepath.Join(codexHome(), config.Catalog)
	}
	var catalog struct {
		Models []struct {
			Slug  string
			Input []string `json:"input_modalities"`
		}
	}
	readJSON(config.Catalog, &catalog)
	var models []Model
	for _, m := range catalog.Models {
		if slices.Contains(m.Input, "image") {
			models = append(models, Model{ID: m.Slug})
		}
	}
	return models
}

// GrokModels judges the Grok CLI's models by name.
func GrokModels(sees func(model string) bool) []Model {
	var auth map[string]json.RawMessage
	if !readJSON(home("", ".grok", "auth.json"), &auth) || len(auth) == 0 {
		return nil
	}
	var cache struct{ Models map[string]json.RawMessage }
	readJSON(home("", ".grok", "models_cache.json"), &cache)
	if models := seeing(slices.Sorted(maps.Keys(cache.Models)), sees); len(models) > 0 {
		return models
	}
	return []Model{{}}
}

func seeing(names []string, sees func(string) bool) (models []Model) {
	for _, name := range names {
		if sees(name[strings.LastIndex(name, "/")+1:]) {
			models = append(models, Model{ID: name})
		}
	}
	return models
}

// PiModels returns the models that take images, of the providers that Pi is
// signed in to.
func PiModels() (models []Model) {
	var auth map[string]struct{ Type string }
	var store map[string]json.RawMessage
	if !readJSON(filepath.Join(piHome(), "auth.json"), &auth) || !readJSON(filepath.Join(piHome(), "models-store.json"), &store) {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(store)) {
		var entry struct {
			Models []struct {
				ID, Provider, API, BaseURL string
				Input                      []string
			}
		}
		_ = json.Unmarshal(store[name], &entry) // other values may sit beside the providers
		for _, m := range entry.Models {
			provider := cmp.Or(m.Provider, name)
			if credential, ok := auth[provider]; ok && slices.Contains(m.Input, "image") {
				models = append(models, Model{m.ID, provider, m.API, m.BaseURL, credential.Type == "api_key"})
			}
		}
	}
	return models
}

// PiKey asks Pi for the key of one model. It is never stored.
func PiKey(ctx context.Context, m Model) (string, error) {
	key, err := output(ctx, "pi", "auth", "print-api-key", "--model", m.ID, "--provider", m.Provider)
	secret.Remember(key)
	return key, err
}

// OpenCodeModels judges OpenCode's models by name. Listing them takes seconds,
// so the list is kept in cacheDir for six hours.
func OpenCodeModels(ctx context.Context, cacheDir string, sees func(model string) bool) ([]Model, error) {
	var cache struct {
		Version  int       `json:"version"`
		CachedAt time.Time `json:"cachedAt"`
		Models   []string  `json:"models"`
	}
	path := filepath.Join(cacheDir, "opencode-models.json")
	if !readJSON(path, &cache) || cache.Version != 1 || time.Since(cache.CachedAt).Abs() > 6*time.Hour ||
		len(seeing(cache.Models, sees)) == 0 {
		list, err := output(ctx, "opencode", "models")
		if err != nil {
			return nil, err
		}
		cache.Version, cache.CachedAt, cache.Models = 1, time.Now(), strings.Fields(list)
		// A cache that is lost or half written costs only another listing.
		if data, err := json.Marshal(cache); err == nil && os.MkdirAll(cacheDir, 0o700) == nil {
			_ = os.WriteFile(path, data, 0o600)
		}
	}
	return seeing(cache.Models, sees), nil
}

func output(ctx context.Context, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	// An agent loads the plugins of the folder that it starts in.
	cmd.Env, cmd.Dir = secret.Environ(), home("")
	result, err := proc.Run(ctx, cmd, proc.Options{Timeout: 10 * time.Second, MaxOutput: 4 << 20})
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(string(result.Stdout)), nil
}
