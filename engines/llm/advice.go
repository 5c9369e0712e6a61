package llm

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"pillion/engines/failover"
	"pillion/engines/httpx"
	"pillion/engines/secret"
)

// advise adds to a vendor's error what the user can do about it.
func advise(p *Provider, e *Endpoint, err error) error {
	cause, ok := errors.AsType[*failover.Error](err)
	if !ok || cause.Hint != "" {
		return err
	}
	advised, address := *cause, secret.Scrub(p.BaseURL)
	switch kind := cause.Kind; {
	case kind == failover.Auth && p.KeySource == "":
		advised.Hint = "No key was sent. " + p.keyAdvice()
	case kind == failover.Auth:
		printed.Delete(p.KeyCmd)
		advised.Hint = fmt.Sprintf("The key came from %s and was sent to %s. Check that they belong together.", p.KeySource, address)
		if other := p.Vendor.otherSite(); other != "" && httpx.SameOrigin(p.BaseURL, p.Vendor.BaseURL) {
			advised.Hint += fmt.Sprintf(" For a key from the international site, set apis.%s.base-url to %s.", p.Name, other)
		}
	case kind == failover.Quota:
		advised.Hint = "Add credit or wait for the quota to return; a second key or a fallback would take over."
	case kind == failover.Rate && cause.RetryAfter > 0:
		advised.Hint = "Try again in " + failover.Brief(cause.RetryAfter) + "; a second key or a fallback would take over."
	case kind == failover.Rate, kind == failover.Overloaded:
		advised.Hint = "Try again shortly; a model in the fallback list would take over."
	case kind == failover.TooLong:
		advised.Final = cause.Status != http.StatusTooManyRequests // a limit of the account, which a fallback does not share
		advised.Hint = "Send less, or choose a model with a larger context window."
		if p.Vendor.KeyVars == nil && httpx.Loopback(p.BaseURL) {
			advised.Hint = "Send less, or widen the window: extra-params.options.num_ctx for Ollama, --ctx-size for llama.cpp."
		}
	case kind == failover.NotFound && e.Protocol == Ollama && strings.Contains(cause.Message, "model"):
		advised.Hint = fmt.Sprintf("Run `ollama pull %s`, or choose another model with --model.", e.Model)
	case kind == failover.NotFound && !strings.Contains(strings.ToLower(cause.Message), "model") && p.URLSource != "default":
		advised.Hint = fmt.Sprintf("Check that %s (%s) speaks %s and has this model. Most OpenAI-style addresses end in /v1.", address, p.URLSource, e.Protocol)
	case kind == failover.NotFound:
		advised.Hint = fmt.Sprintf("Check the model's name and the address %s; `pillion setup` lists the models.", address)
	case kind == failover.Unreachable && e.Protocol == Ollama:
		advised.Hint = fmt.Sprintf("Is Ollama running at %s? Start it with `ollama serve`.", address)
	case kind == failover.Unreachable:
		advised.Hint = fmt.Sprintf("Check that %s (%s) is right and running, and any proxy.", address, p.URLSource)
	}
	return &advised
}
