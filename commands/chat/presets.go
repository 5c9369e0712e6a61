package chat

import "slices"

// Action names a ready-made prompt.
type Action string

// The actions.
const (
	Fix      Action = "fix"
	Explain  Action = "explain"
	Refactor Action = "refactor"
	Document Action = "document"
	Test     Action = "test"
	Build    Action = "build" // what a picture shows

	RunPlan  Action = "runPlan"
	Replan   Action = "replan"
	Continue Action = "continue" // after a turn that was cut off
	redo     Action = "redo"     // the hunks that are in conflict
)

// A Preset is a ready-made request.
type Preset struct {
	Action Action
	Title  string

	prompt   string
	needs    need
	readOnly bool
	rewrites bool // a model with no tools can answer with the selection's new text
}

// need is what a preset cannot do without.
type need int

const (
	nothing need = iota
	aFile
	aSession
)

// SelectionPresets are the requests that make sense on any selection.
var SelectionPresets = []Preset{
	{Action: Explain, Title: "Explain", needs: aFile, readOnly: true,
		prompt: "Explain these lines: what they do, why, and anything that would surprise a reader."},
	{Action: Refactor, Title: "Refactor", needs: aFile, rewrites: true,
		prompt: "Refactor these lines to be simpler and clearer. Keep their behaviour and the project's style."},
	{Action: Document, Title: "Document", needs: aFile, rewrites: true,
		prompt: "Write documentation comments for these lines, in the language's usual form. Change no code."},
	{Action: Test, Title: "Write tests", needs: aFile,
		prompt: "Write tests for these lines, edge cases too. Put them where the project keeps its tests, in the style of those."},
}

var otherPresets = []Preset{
	{Action: Fix, Title: "Fix", needs: aFile, rewrites: true,
		prompt: "Fix the problem in these lines. Mend its cause, with the smallest change that does so."},
	{Action: Build, Title: "Build this",
		prompt: "Build what the picture shows, here, with the language and libraries that the project already uses."},
	{Action: RunPlan, Title: "Run the plan", needs: aSession, prompt: "The plan is approved. Carry it out."},
	{Action: Replan, Title: "Plan again", needs: aSession, prompt: "Plan this again, with another approach."},
	{Action: Continue, Title: "Go on", needs: aSession, prompt: "Go on from where you stopped."},
	{Action: redo, Title: "Redo the conflicts", needs: aSession, prompt: "Redo the edits that no longer apply."},
}

func presetOf(action Action) (p Preset, known bool) {
	for _, p := range slices.Concat(SelectionPresets, otherPresets) {
		if p.Action == action {
			return p, true
		}
	}
	return Preset{}, false
}
