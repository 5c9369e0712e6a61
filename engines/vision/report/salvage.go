package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// ErrTruncated reports an answer that stops in the middle. It is never
// completed by guesswork.
var ErrTruncated = errors.New("the answer was cut off before its end")

// ErrProse reports an answer in plain words. Those may as well be a refusal as a
// description, so they are not taken for a summary.
var ErrProse = errors.New("the answer holds no report")

// Parse finds the report in a model's answer. It puts up with faults of form
// and returns a warning for each kind; it adds no content.
func Parse(answer string) (r *Report, warnings []string, err error) {
	root := reportShape()
	found, err := find(answer, root)
	if err != nil {
		return nil, nil, err
	}
	var fixes repairs
	r = &Report{partial: found.sections < len(root.fields)}
	r.parsed, err = Marshal(fixes.conform(root, found.value, "", 0))
	if err == nil {
		err = json.Unmarshal(r.parsed, r)
	}
	switch {
	case err != nil:
		return nil, nil, fmt.Errorf("the answer is not a report: %w", err)
	case strings.Trim(r.Summary, "<>") == summaryHint:
		return nil, nil, errors.New("the answer only repeats the example in the prompt")
	case strings.TrimSpace(r.Summary+r.OCR.FullText) == "":
		return nil, nil, errors.New("the answer has neither a summary nor any text")
	}
	if found.amidText {
		warnings = append(warnings, "the answer had other text around its JSON, which was ignored")
	}
	if found.mended {
		warnings = append(warnings, "the answer's JSON had stray punctuation, which was corrected")
	}
	return r, append(warnings, fixes.warnings()...), nil
}

// candidate is a JSON object found in an answer.
type candidate struct {
	value            map[string]any
	sections         int // how many of a report's it has
	size             int // in the answer
	amidText, mended bool
}

// beats reports whether c has more sections than other or, with as many, is longer.
func (c candidate) beats(other candidate) bool {
	return c.sections > other.sections || c.sections == other.sections && c.size > other.size
}

// rejoined mends an object that a model closed early, before carrying on with
// more sections. text starts with c. If that gains nothing, it returns c.
func (c candidate) rejoined(text string, root shape) candidate {
	joined, size := balanced(text[:c.size-1] + text[c.size:])
	whole, err := decode(joined, root)
	if err != nil || whole.sections <= c.sections {
		return c
	}
	whole.size = size + 1
	whole.mended = true
	return whole
}

// find returns the object in answer that has most of a report's sections; of
// equals, the longest.
func find(answer string, root shape) (candidate, error) {
	answer = strings.TrimSpace(answer)
	text := answer
	if strings.HasPrefix(text, "<think>") { // reasoning, which may hold drafts
		var closed bool
		_, text, closed = strings.Cut(text, "</think>")
		if !closed {
			return candidate{}, ErrTruncated
		}
	}
	var best candidate
	var syntax error
	for rescans := 0; rescans < 16; {
		start := strings.IndexByte(text, '{')
		if start < 0 {
			break
		}
		text = text[start:]
		if body := strings.TrimSpace(text[1:]); body != "" && body[0] != '"' {
			text = text[1:] // a brace in prose
			continue
		}
		clean, size := balanced(text)
		if size < 0 {
			if best.sections < len(root.fields) && (text == answer || strings.Contains(text, `"summary"`)) {
				return candidate{}, ErrTruncated
			}
			text = text[1:]
			rescans++
			continue
		}
		c, err := decode(clean, root)
		if err != nil {
			syntax = err
		}
		c.mended = clean != text[:size]
		c.size = size
		if c.sections > 0 && strings.HasPrefix(strings.TrimSpace(text[size:]), ",") {
			rescans++
			c = c.rejoined(text, root)
		}
		c.amidText = c.size < len(answer)
		if c.beats(best) {
			best = c
		}
		text = text[c.size:]
	}
	switch {
	case best.sections > 0:
		return best, nil
	case syntax != nil:
		return best, fmt.Errorf("the answer is not valid JSON: %w", syntax)
	case answer == "":
		return best, errors.New("the answer is empty")
	}
	return best, fmt.Errorf("%w: %.120q", ErrProse, answer)
}

// balanced returns the object at the start of text, and its size there or -1
// if it never closes. On the way it drops trailing commas, and escapes the
// control characters and lone backslashes in strings.
func balanced(text string) (clean string, size int) {
	var out strings.Builder
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case quoted && c == '\\' && i+1 < len(text) && strings.IndexByte(`"\/bfnrtu`, text[i+1]) >= 0:
			out.WriteByte(c)
			i++
			c = text[i]
		case quoted && (c == '\\' || c < ' '):
			fmt.Fprintf(&out, `\u%04x`, c)
			continue
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == ',':
			if next := strings.TrimLeft(text[i+1:], " \t\r\n"); next != "" && (next[0] == '}' || next[0] == ']') {
				continue
			}
		case c == '{':
			depth++
		case c == '}':
			depth--
		}
		out.WriteByte(c)
		if depth == 0 {
			return out.String(), i + 1
		}
	}
	return "", -1
}

// decode parses one object, and looks inside a wrapper such as {"result": …}.
func decode(text string, root shape) (candidate, error) {
	var value map[string]any
	if err := unmarshal(text, &value); err != nil {
		return candidate{}, err
	}
	if len(value) == 1 && root.present(value) == 0 {
		for _, inner := range value {
			value, _ = inner.(map[string]any)
		}
	}
	return candidate{value: value, sections: root.present(value)}, nil
}

// unmarshal keeps numbers as they were written.
func unmarshal(text string, v any) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode(v)
}
