package harness

import (
	"context"
	"os"
	"regexp"
	"strings"
)

// Guards limits which calling models the guard lets through.
type Guards struct {
	DenyModels      []string `yaml:"deny-models,omitempty" doc:"Globs of models that are refused"`
	AllowModels     []string `yaml:"allow-models,omitempty" doc:"Globs of the only models that are let through"`
	DenyWhenUnknown bool     `yaml:"deny-when-unknown,omitempty" doc:"Refuse when the calling model cannot be identified"`
}

// Verdict says whether the model that is calling should use `see`, which one
// with eyes of its own should not. Its JSON form is ModLens's.
type Verdict struct {
	Model        *string `json:"model"`
	Source       string  `json:"source"` // env, storage, self-report or none
	Harness      Name    `json:"harness,omitempty"`
	Provider     string  `json:"provider,omitempty"`
	SelfReported string  `json:"selfReported,omitempty"` // if storage says otherwise
	Guard        string  `json:"guard"`                  // allow or deny
	Matched      string  `json:"matched,omitempty"`
	Reason       string  `json:"reason"`
}

// Allowed reports whether the verdict is allow.
func (v Verdict) Allowed() bool { return v.Guard == "allow" }

// Judge finds the calling model and applies the rules to it. MODLENS_MODEL
// comes first, then the agent's session in the project folder, and last what
// the model says of itself, which models often get wrong.
func (g Guards) Judge(ctx context.Context, project, selfReported string) Verdict {
	v := Verdict{Source: "none"}
	if len(g.DenyModels)+len(g.AllowModels) == 0 && !g.DenyWhenUnknown {
		return v.decided("allow", "", "no guard rules are set")
	}
	if model, set := declaredModel(); set {
		v.Source = "env"
		if model != "" {
			v.Model = &model
		}
		return g.apply(v)
	}
	v.Harness, _ = Detect()
	model, provider := ActiveModel(ctx, v.Harness, project)
	selfReported = strings.TrimSpace(selfReported)
	switch {
	case model != "":
		v.Model, v.Provider, v.Source = &model, provider, "storage"
		if !strings.EqualFold(model, selfReported) {
			v.SelfReported = selfReported
		}
	case selfReported != "":
		v.Model, v.Source = &selfReported, "self-report"
	}
	return g.apply(v)
}

// Refusal returns why an analysis may not run, or "". Only a model that
// MODLENS_MODEL names is held to the rules here: detection can be wrong, and a
// person at a shell has no model.
func (g Guards) Refusal() string {
	if model, _ := declaredModel(); model != "" {
		if v := g.apply(Verdict{Model: &model}); !v.Allowed() {
			return v.Reason
		}
	}
	return ""
}

// declaredModel reads MODLENS_MODEL, where "none" declares the model unknown.
func declaredModel() (model string, set bool) {
	model = strings.TrimSpace(os.Getenv("MODLENS_MODEL"))
	if strings.EqualFold(model, "none") {
		return "", true
	}
	return model, model != ""
}

func (g Guards) apply(v Verdict) Verdict {
	if v.Model == nil {
		if g.DenyWhenUnknown {
			return v.decided("deny", "", "the model is unknown, and deny-when-unknown is set")
		}
		return v.decided("allow", "", "the model is unknown")
	}
	names := []string{*v.Model}
	if v.Provider != "" {
		names = append(names, v.Provider+"/"+*v.Model)
	}
	if glob := firstMatch(g.DenyModels, names); glob != "" {
		return v.decided("deny", glob, *v.Model+" matches "+glob+" in deny-models")
	}
	if len(g.AllowModels) == 0 {
		return v.decided("allow", "", *v.Model+" matches nothing in deny-models")
	}
	if glob := firstMatch(g.AllowModels, names); glob != "" {
		return v.decided("allow", glob, *v.Model+" matches "+glob+" in allow-models")
	}
	return v.decided("deny", "", *v.Model+" matches nothing in allow-models")
}

func (v Verdict) decided(guard, matched, reason string) Verdict {
	v.Guard, v.Matched, v.Reason = guard, matched, reason
	return v
}

// firstMatch returns the first glob that matches the whole of a name, in any
// case. Only * and ? are special, and they match a slash too: model names hold
// slashes and brackets.
func firstMatch(globs, names []string) string {
	wildcards := strings.NewReplacer(`\*`, ".*", `\?`, ".")
	for _, glob := range globs {
		pattern, err := regexp.Compile("(?is)^" + wildcards.Replace(regexp.QuoteMeta(strings.TrimSpace(glob))) + "$")
		for _, name := range names {
			if err == nil && pattern.MatchString(name) {
				return glob
			}
		}
	}
	return ""
}
