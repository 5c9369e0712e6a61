// Package catalog says what hosted models take and cost. Its data is a trimmed
// copy of LiteLLM's list of models (MIT, see LICENSE), which refresh.sh renews.
//
// The data is searched as text and one line is decoded for each model that is
// asked about, so a program that asks about none pays nothing.
package catalog

import (
	_ "embed"
	"encoding/json"
	"iter"
	"regexp"
	"strings"
	"sync"
)

// data has a line for each model: its Key, a tab, and its Model as JSON.
//
//go:embed models.tsv
var data string

// Model is what the catalogue knows of one model. The zero value knows nothing.
type Model struct {
	Name   string `json:"name"`             // as its vendor spells it
	Window int    `json:"window,omitempty"` // most tokens of input
	Output int    `json:"output,omitempty"` // most tokens in a reply
	Sees   bool   `json:"sees,omitempty"`

	// Efforts are the levels of reasoning that it takes, lowest first.
	Efforts         []string `json:"efforts,omitempty"`
	AlwaysThinks    bool     `json:"alwaysThinks,omitempty"`
	ThinksByDefault bool     `json:"thinksByDefault,omitempty"`
	// Adaptive says that it decides for itself how long to think, and takes no budget.
	Adaptive bool `json:"adaptive,omitempty"`
	// BindsThinking says that it refuses its own earlier thinking once anything before that has changed.
	BindsThinking bool `json:"bindsThinking,omitempty"`
	NoForcedTool  bool `json:"noForcedTool,omitempty"`

	// Current marks a general model that calls tools and has no announced end or successor.
	Current bool    `json:"current,omitempty"`
	Retires string  `json:"retires,omitempty"` // a date, such as 2027-03-01
	Prices  []Price `json:"prices,omitempty"`  // by rising size of input
}

// Efforts lists every level of reasoning that a vendor names, lowest first.
var Efforts = []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}

// Price is in dollars for a million tokens. It applies to a whole request whose input is more than Above tokens.
type Price struct {
	Above      int     `json:"above,omitempty"`
	Input      float64 `json:"in"`
	Output     float64 `json:"out"`
	CacheRead  float64 `json:"read"`
	CacheWrite float64 `json:"write"`
}

// PriceAt returns the price of a request with this many tokens of input, if it is known.
func (m Model) PriceAt(input int) (Price, bool) {
	if len(m.Prices) == 0 {
		return Price{}, false
	}
	price := m.Prices[0]
	for _, tier := range m.Prices[1:] {
		if input > tier.Above {
			price = tier
		}
	}
	return price, true
}

var (
	dashedVersion = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(-\d)-(\d\d?)($|[-@:])`) })
	snapshot      = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`([-@]20\d{6}|-20\d\d-\d\d-\d\d|-latest)?(-v\d:\d)?$`)
	})
)

// Key is where a vendor's model is filed. Claude's version is written 4-6 by some and 4.6 by others; both give one key.
func Key(vendor, name string) string {
	name = strings.ToLower(name)
	if strings.Contains(name, "claude") {
		name = dashedVersion().ReplaceAllString(name, "$1.$2$3")
	}
	return vendor + "/" + name
}

// Undated removes the date of a snapshot from a model's name or key.
func Undated(name string) string { return snapshot().ReplaceAllString(name, "") }

// Find returns a vendor's model by its name or by the name of one of its snapshots.
func Find(vendor, name string) (Model, bool) {
	key := Key(vendor, name)
	if model, found := at(key); found {
		return model, true
	}
	return at(Undated(key))
}

func at(key string) (Model, bool) {
	_, rest, found := strings.Cut(data, "\n"+key+"\t")
	if !found {
		return Model{}, false
	}
	line, _, _ := strings.Cut(rest, "\n")
	return decode(line), true
}

// Of lists a vendor's models, in order of name.
func Of(vendor string) iter.Seq[Model] {
	return func(yield func(Model) bool) {
		for line := range strings.Lines(data) {
			key, entry, _ := strings.Cut(line, "\t")
			if strings.HasPrefix(key, vendor+"/") && !yield(decode(entry)) {
				return
			}
		}
	}
}

func decode(entry string) Model {
	var model Model
	_ = json.Unmarshal([]byte(entry), &model) // a test decodes every line
	return model
}
