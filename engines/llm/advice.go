package llm

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"pillion/engines/failover"
	"pillion/engines/httpx"
	"pillion/engines/prose"
	"pillion/engines/secret"
)

// advise adds to a vendor's error what the user can do about it.
func advise(p *Provider, e *Endpoint, err error) error {
	cause, ok := errors.AsType[*failover.Error](err)
	if !ok || cause.Hint != "" {
		return err
	}
	advised := *cause
	advised.Hint = hint(p, e, cause)
	switch cause.Kind {
	case failover.Auth:
		printed.Delete(p.KeyCmd)
	case failover.TooLong:
		advised.Final = cause.Status != http.StatusTooManyRequests // that one is a limit of the account, which a fallback does not share
	}
	return &advised
}

func hint(p *Provider, e *Endpoint, cause *failover.Error) string {
	if strings.Contains(strings.ToLower(cause.Message), "anthropic-workspace-id") {
		return fmt.Sprintf("This key needs a workspace named: set apis.%s.headers to {anthropic-workspace-id: ID}.", p.Name)
	}
	switch cause.Kind {
	case failover.Auth:
		return keyHint(p)
	case failover.Quota:
		if strings.Contains(cause.Message, "max_tokens") {
			return "Add credit, or lower max-tokens; a second key or a fallback would take over."
		}
		return "Add credit or wait for the quota to return; a second key or a fallback would take over."
	case failover.Rate, failover.Overloaded:
		if cause.Kind == failover.Rate && cause.RetryAfter > 0 {
			return "Try again in " + prose.Duration(cause.RetryAfter) + "; a second key or a fallback would take over."
		}
		return "Try again shortly; a model in the fallback list would take over."
	case failover.TooLong:
		if p.Vendor.KeyVars == nil && httpx.Loopback(p.BaseURL) {
			return "Send less, or widen the window: extra-params.options.num_ctx for Ollama, --ctx-size for llama.cpp."
		}
		return "Send less, or choose a model with a larger context window."
	case failover.NotFound:
		return notFoundHint(p, e, cause)
	case failover.Unreachable:
		return unreachableHint(p, e, cause)
	}
	return ""
}

func keyHint(p *Provider) string {
	if p.KeySource == "" {
		return "No key was sent. " + p.keyAdvice()
	}
	text := fmt.Sprintf("The key came from %s and was sent to %s. Check that they belong together.", p.KeySource, secret.Scrub(p.BaseURL))
	if other := p.Vendor.International.BaseURL; other != "" && httpx.SameOrigin(p.BaseURL, p.Vendor.BaseURL) {
		text += fmt.Sprintf(" For a key from the international site, run `pillion setup` or set apis.%s.base-url to %s.", p.Name, other)
	}
	return text
}

func notFoundHint(p *Provider, e *Endpoint, cause *failover.Error) string {
	address := secret.Scrub(p.BaseURL)
	message := strings.ToLower(cause.Message)
	switch {
	case cause.Code == azureNoDeployment, e.azure != "" && strings.Contains(message, "deployment"):
		return fmt.Sprintf("At Azure, --model (-m) and default-model are the name of your deployment, and there is none named %s.", e.Model)
	case e.Protocol == Ollama && strings.Contains(message, "model"):
		return fmt.Sprintf("Run `ollama pull %s`, or choose another model with --model.", e.Model)
	case !strings.Contains(message, "model") && p.URLSource != "default":
		return fmt.Sprintf("Check that %s (%s) speaks %s and has this model. Most OpenAI-style addresses end in /v1.",
			address, p.URLSource, e.Protocol)
	}
	return fmt.Sprintf("Check the model's name and the address %s; `pillion setup` lists the models.", address)
}

func unreachableHint(p *Provider, e *Endpoint, cause *failover.Error) string {
	address := secret.Scrub(p.BaseURL)
	switch {
	case errors.Is(cause, httpx.ErrUntrusted): // which says what to do
		return ""
	case e.Protocol == Ollama:
		return fmt.Sprintf("Is Ollama running at %s? Start it with `ollama serve`.", address)
	}
	return fmt.Sprintf("Check that %s (%s) is right and running, and any proxy.", address, p.URLSource)
}
