package chat

import (
	"regexp"
	"strings"
	"sync"
)

// intent is what a request is on its face. Words cannot settle that for every request,
// so for many it is unclear, and the answer decides.
type intent int

const (
	unclear intent = iota
	wantsAnswer
	wantsEdit
)

type intentPatterns struct{ sentence, question, polite, command, document, wish *regexp.Regexp }

var intents = sync.OnceValue(func() intentPatterns {
	const verbs = `(?:add|allow|append|change|convert|correct|create|delete|drop|edit|extract|fix|handle|have|implement|increase|decrease|` +
		`insert|lower|make|modify|move|raise|refactor|remove|rename|replace|return|rewrite|set|simplify|sort|switch|throw|` +
		`update|use|wrap|give (?:it|the|them))\b`
	return intentPatterns{
		sentence: regexp.MustCompile(`(?s).+?(?:[.!?]\s+|[？。\n]|$)`),
		question: regexp.MustCompile(`^(?:what|why|how|where|which|who|is|does|explain|describe|review|summari[sz]e|tell|give me)\b|` +
			`^show (?:me|us|the|an? example|how|what|where|which)\b|[?？]\s*$`),
		polite:   regexp.MustCompile(`^(?:in \S+ )?(?:please )?(?:can|could|would|will) you (?:please )?` + verbs),
		command:  regexp.MustCompile(`(?:^|[,:;] |^in \S+ )(?:(?:please|now|also|then|just) )*` + verbs),
		document: regexp.MustCompile(`^(?:make|create) (?:me )?an? (?:list|summary|table|diagram|plan|example)\b`),
		wish:     regexp.MustCompile(`\b(?:should|shouldn't|must|(?:has|needs|ought|supposed) to)\b`),
	}
})

func (a *AskArgs) intent() intent {
	p, isPreset := presetOf(a.Action)
	switch {
	case a.readOnly():
		return wantsAnswer
	case p.rewrites:
		return wantsEdit
	case isPreset:
		return unclear
	}
	patterns, found := intents(), unclear
	for _, sentence := range patterns.sentence.FindAllString(strings.ToLower(a.Prompt), -1) {
		switch sentence = strings.TrimSpace(sentence); {
		case patterns.polite.MatchString(sentence):
			return wantsEdit
		case patterns.question.MatchString(sentence), patterns.document.MatchString(sentence):
			found = wantsAnswer
		case patterns.command.MatchString(sentence):
			return wantsEdit
		case patterns.wish.MatchString(sentence) && found == unclear:
			found = wantsEdit
		}
	}
	return found
}
