package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"pillion/engines/failover"
	"pillion/engines/httpx"
	"pillion/engines/llm/catalog"
	"pillion/engines/secret"
)

const (
	probeTimeout = 2 * time.Second
	listTimeout  = 15 * time.Second
	maxListing   = 16 << 20
)

// LocalServers returns the addresses at which to look for a server that needs
// no set-up: those in PILLION_LOCAL_SERVERS, or else Ollama's and llama.cpp's.
func LocalServers() []string {
	switch list := strings.TrimSpace(os.Getenv("PILLION_LOCAL_SERVERS")); list {
	case "off":
		return nil
	case "":
		return []string{ollamaHost(strings.TrimSpace(os.Getenv("OLLAMA_HOST"))), "http://127.0.0.1:8080"}
	default:
		return strings.Fields(strings.ReplaceAll(list, ",", " "))
	}
}

// Local is a server that was found running, with the chat models that it has.
type Local struct {
	*Provider // named "ollama" or "local"
	Installed []string
}

// FindLocal asks all LocalServers at once, and returns those that serve models.
func (s Settings) FindLocal(ctx context.Context) []Local {
	return s.findLocal(ctx, func(Local) bool { return false })
}

// findLocal waits for no server after the first that is enough.
func (s Settings) findLocal(ctx context.Context, enough func(Local) bool) []Local {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var answers []chan Local
	for _, address := range LocalServers() {
		answer := make(chan Local, 1)
		answers = append(answers, answer)
		go func() { answer <- s.probe(ctx, strings.TrimSuffix(strings.TrimRight(address, "/"), "/v1")) }()
	}
	var found []Local
	for _, answer := range answers {
		if local := <-answer; local.Provider != nil {
			found = append(found, local)
			if enough(local) {
				break
			}
		}
	}
	return found
}

func (s Settings) probe(ctx context.Context, address string) Local {
	for _, p := range []*Provider{
		{Name: "ollama", API: API{Type: "ollama", BaseURL: address}},
		{Name: "local", API: API{Type: "openai", BaseURL: address + "/v1"}},
	} {
		p.Proxy, p.URLSource, p.settings = httpx.Direct, "found running", s
		models, err := p.ListModels(ctx)
		if err == nil {
			return Local{p, models}
		}
		if failover.KindOf(err) == failover.Unreachable {
			break
		}
	}
	return Local{}
}

// ListModels asks the provider for the names of its chat models.
func (p *Provider) ListModels(ctx context.Context) ([]string, error) {
	if problem := p.Problem(); problem != nil {
		return nil, problem
	}
	keys, err := p.Keys(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	e := p.Endpoint("")
	address := e.listURL()
	resp, err := e.send(ctx, httpRequest{address: address, key: cmp.Or(keys...)})
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := httpx.ReadBody(resp, maxListing)
	if err != nil {
		return nil, err
	}
	names, ok := modelNames(body, e.Protocol == Ollama || e.Protocol == Gemini)
	if !ok {
		return nil, fmt.Errorf("%s did not answer with a list of models", secret.Scrub(address))
	}
	return names, nil
}

// listURL is the address of the server's list of models.
func (e *Endpoint) listURL() string {
	switch e.Protocol {
	case Anthropic:
		return e.url("/v1/models?limit=1000", "/messages", "/v1")
	case Gemini:
		base, _, _ := strings.Cut(e.BaseURL, "/models/")
		return (&Endpoint{BaseURL: base}).geminiModels("?pageSize=1000")
	case Ollama:
		return e.ollamaURL("/api/tags")
	}
	return e.openAIURL("/models")
}

// notForChat are parts of the names of models that do other work.
var notForChat = []string{"embed", "rerank", "minilm", "bge-", "whisper", "tts", "dall-e", "moderation", "transcribe", "gpt-image"}

// modelNames reads a list in the "models" form if named, else in the "data" form.
func modelNames(body []byte, named bool) (names []string, ok bool) {
	var list struct {
		Data   []struct{ ID string }
		Models []struct {
			Name    string
			Methods []string `json:"supportedGenerationMethods"`
		}
	}
	// llama.cpp answers Ollama's path too, but with both forms.
	if json.Unmarshal(body, &list) != nil || named != (list.Data == nil) || named && list.Models == nil {
		return nil, false
	}
	for _, m := range list.Data {
		names = append(names, m.ID)
	}
	for _, m := range list.Models {
		if named && (m.Methods == nil || slices.Contains(m.Methods, "generateContent")) {
			names = append(names, strings.TrimPrefix(m.Name, "models/"))
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return name == "" || contains(catalog.BaseName(name), notForChat...)
	}), true
}

// pick chooses among a server's models: one made for code, else the first.
// Ollama's cloud models are left for the user to name, since they are not local.
func pick(models []string) string {
	models = slices.DeleteFunc(slices.Clone(models), func(name string) bool { return strings.HasSuffix(name, "cloud") })
	isForCode := func(name string) bool { return contains(catalog.BaseName(name), "coder", "devstral") }
	if i := slices.IndexFunc(models, isForCode); i >= 0 {
		return models[i]
	}
	return cmp.Or(models...)
}

// PullProgress is the state of a download. Total is 0 between files.
type PullProgress struct {
	Status           string
	Completed, Total int64
}

// Pull has an Ollama server download a model.
func (p *Provider) Pull(ctx context.Context, model string, progress func(PullProgress)) error {
	e := p.Endpoint(model)
	resp, err := e.send(ctx, httpRequest{address: e.ollamaURL("/api/pull"), key: cmp.Or(p.keys...), body: object{"model": model}})
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	dec := json.NewDecoder(resp.Body)
	for {
		var line struct {
			PullProgress
			Error string
		}
		switch err := dec.Decode(&line); {
		case errors.Is(err, io.EOF):
			return fmt.Errorf("the download of %s ended before it was complete", model)
		case err != nil:
			return err
		case line.Error != "":
			return errors.New(line.Error)
		case line.Status == "success":
			return nil
		}
		progress(line.PullProgress)
	}
}
