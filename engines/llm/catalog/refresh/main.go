// Refresh prints the catalogue's data, trimmed from the list of models in a LiteLLM wheel.
package main

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"pillion/engines/llm/catalog"
)

// vendors gives pillion's name for each of LiteLLM's providers that is kept.
var vendors = map[string]string{
	"openai": "openai", "anthropic": "anthropic", "gemini": "google", "deepseek": "deepseek", "zai": "glm",
	"dashscope": "qwen", "moonshot": "kimi", "minimax": "minimax", "xai": "xai", "mistral": "mistral", "groq": "groq",
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: refresh LITELLM.whl")
	}
	entries, err := readWheel(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	now := time.Now().UTC()
	models := trim(entries, now)
	version := strings.Split(filepath.Base(os.Args[1]), "-")[1]
	fmt.Printf("# Trimmed from LiteLLM %s on %s by refresh.sh. See LICENSE.\n", version, now.Format(time.DateOnly))
	for _, key := range slices.Sorted(maps.Keys(models)) {
		line, err := json.Marshal(models[key])
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s\t%s\n", key, line)
	}
}

func readWheel(path string) (map[string]entry, error) {
	wheel, err := zip.OpenReader(path)
	if err != nil {
		return nil, err
	}
	defer wheel.Close()
	data, err := fs.ReadFile(wheel, "litellm/model_prices_and_context_window_backup.json")
	if err != nil {
		return nil, err
	}
	var entries map[string]entry
	err = json.Unmarshal(data, &entries)
	return entries, err
}

// trim keeps the chat models of known vendors, without the snapshots that say nothing new.
func trim(entries map[string]entry, now time.Time) map[string]catalog.Model {
	models := map[string]catalog.Model{}
	for _, id := range slices.Sorted(maps.Keys(entries)) {
		e := entries[id]
		provider := e.text("litellm_provider")
		name := strings.TrimPrefix(id, provider+"/")
		isChat := e.text("mode") == "chat" || e.text("mode") == "responses"
		isMedia := containsAny(name, "audio", "realtime", "tts", "lyria", "genie", "container")
		if vendor := vendors[provider]; vendor != "" && isChat && !isMedia && !strings.HasPrefix(name, "ft:") {
			models[catalog.Key(vendor, name)] = e.model(vendor, name, now)
		}
	}
	for key, snapshot := range models {
		base, found := models[catalog.Undated(key)]
		snapshot.Name, snapshot.Current = base.Name, base.Current
		if found && key != catalog.Undated(key) && reflect.DeepEqual(snapshot, base) {
			delete(models, key)
		}
	}
	return models
}

func containsAny(name string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
}
