package vision

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"pillion/engines/failover"
	"pillion/engines/vision/compare"
	"pillion/engines/vision/report"
)

// Result is a report and how it came about. Its JSON form is ModLens's.
type Result struct {
	Image    string         `json:"image"`
	Provider string         `json:"provider"`
	Report   *report.Report `json:"result"`
	Meta     Meta           `json:"meta"`
	// Page is set if a page was rendered, and Comparison if a reference was given.
	Page       *Page           `json:"page,omitempty"`
	Comparison *compare.Result `json:"comparison,omitempty"`
	// Failure is set when the report is the local one though a model was to give
	// it. It says what went wrong.
	Failure error `json:"-"`
}

// Meta is the record of an analysis.
type Meta struct {
	GeneratedAt     string          `json:"generatedAt"`
	Model           *string         `json:"model"`
	ConversationID  *string         `json:"conversationId"`
	DurationSeconds *float64        `json:"durationSeconds"` // of the attempt that answered
	Usage           json.RawMessage `json:"usage"`           // as the vendor gave it
	Attempts        []Attempt       `json:"attempts"`
	Warnings        []string        `json:"warnings"`
}

// Attempt is one try of one provider with one key.
type Attempt struct {
	Provider        string  `json:"provider"`
	KeyIndex        *int    `json:"keyIndex,omitempty"`
	OK              bool    `json:"ok"`
	DurationSeconds float64 `json:"durationSeconds"`
	Error           string  `json:"error,omitempty"`
}

// result puts together the answer of a chain and the record of its attempts.
func (c chain) result(img *Image, out failover.Outcome[reading]) *Result {
	winner, got := c.routes[out.Index], out.Value
	meta := Meta{
		GeneratedAt:     time.Now().UTC().Format("2006-01-02T15:04:05.000Z"),
		Model:           nullable(got.model),
		ConversationID:  nullable(got.conversation),
		DurationSeconds: got.seconds,
		Usage:           got.usage,
		Warnings:        []string{},
	}
	if got.seconds == nil && !winner.untimed {
		meta.DurationSeconds = new(seconds(out.Winner.Duration))
	}
	warnings := slices.Concat(c.notes, out.Warnings)
	for _, a := range out.Attempts {
		meta.Attempts = append(meta.Attempts, Attempt{a.Engine, a.KeyIndex, a.Err == nil, seconds(a.Duration), a.Reason()})
		if a.Err != nil {
			warnings = append(warnings, a.Label()+" failed: "+strings.ReplaceAll(a.Err.Error(), "\n", " "))
		}
	}
	if winner.name == Local {
		const noModel = "no model looked at the picture; this is only what could be measured on this machine"
		warnings = slices.Concat([]string{noModel}, warnings, c.unused)
	}
	for _, warning := range slices.Concat(warnings, winner.notes, img.Notes, got.warnings) {
		if !slices.Contains(meta.Warnings, warning) {
			meta.Warnings = append(meta.Warnings, warning)
		}
	}
	return &Result{Image: img.Name, Provider: winner.name, Report: got.report, Meta: meta, Page: img.Page}
}

// nullable gives JSON's null for an empty string.
func nullable(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

func seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }

// Markdown is the report, with where it came from and any warnings.
func (r *Result) Markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "# %s\n\n%s", report.Inline(r.Image), r.Report.Markdown())
	if r.Page != nil {
		b.WriteString(r.Page.markdown())
	}
	if r.Comparison != nil {
		b.WriteString("\n## Comparison\n\n" + r.Comparison.Text())
	}
	if len(r.Meta.Warnings) > 0 {
		b.WriteString("\n## Warnings\n\n")
		for _, w := range r.Meta.Warnings {
			fmt.Fprintf(&b, "- %s\n", report.Inline(w))
		}
	}
	fmt.Fprintf(&b, "\nRead by %s", r.Provider)
	if r.Meta.Model != nil {
		fmt.Fprintf(&b, " (%s)", report.Inline(*r.Meta.Model))
	}
	if r.Meta.DurationSeconds != nil {
		fmt.Fprintf(&b, " in %.1f s", *r.Meta.DurationSeconds)
	}
	return b.String() + ".\n"
}
