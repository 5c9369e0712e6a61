package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"pillion/commands/chat"
	"pillion/commands/project"
	"pillion/engines/prose"
	"pillion/engines/vision"
	"pillion/workspace/proposal"
)

// A preset is a ready-made request about the selection.
type preset struct {
	name, title, prompt string
	readOnly            bool
	rewrite             bool // a model with no tools can answer with the selection's new text
}

var presets = []preset{
	{name: "fix", title: "Fix", rewrite: true,
		prompt: "Fix the problem in these lines. Mend its cause, with the smallest change that does so."},
	{name: "explain", title: "Explain", readOnly: true,
		prompt: "Explain these lines: what they do, why, and anything that would surprise a reader."},
	{name: "refactor", title: "Refactor", rewrite: true,
		prompt: "Refactor these lines to be simpler and clearer. Keep their behaviour and the project's style."},
	{name: "document", title: "Document", rewrite: true,
		prompt: "Write documentation comments for these lines, in the language's usual form. Change no code."},
	{name: "test", title: "Write tests",
		prompt: "Write tests for these lines, edge cases too. Put them where the project keeps its tests, in the style of those."},
}

func runPlan(session, uri string) protocol.Command {
	return command("Run the plan", "ask", arguments{Prompt: chat.RunPlan, Session: session, URI: uri, Title: "Run the plan"})
}

// ask starts the agent. The caller holds s.mu, as for refine.
func (s *server) ask(a *request) (any, error) {
	args, err := s.askArgs(a)
	if err != nil {
		return nil, err
	}
	if r := s.reviewUnder(a); r != nil {
		a.Proposal = r.ID
		return s.startRefine(a, args)
	}
	title := args.Prompt
	if a.Action != "" {
		title = capitalize(a.Action) + " " + cmp.Or(a.Prompt, a.subject(args))
	}
	return s.start(a.task("ask", title), func(ctx context.Context, e *project.Env, t *task) (outcome, error) {
		return t.askAgent(ctx, e, args, a)
	}), nil
}

// askArgs gathers, from memory, all that a request says.
func (s *server) askArgs(a *request) (args chat.AskArgs, err error) {
	c, err := s.commentOf(a)
	if err != nil {
		return args, err
	}
	args = chat.AskArgs{Prompt: a.Prompt, Path: a.path, Web: a.Web, Plan: a.Plan, Role: a.Role, Session: a.Session}
	if a.Range != nil && a.path != "" {
		args.Lines = new(linesOf(*a.Range))
		args.Rewrite = a.Range.Start != a.Range.End && !isQuestion(a.Prompt)
	}
	if c != nil {
		args.Prompt, args.Rewrite = cmp.Or(a.Prompt, c.prompt), false
		args.Web, args.Plan = a.Web || c.verb == "web", a.Plan || c.verb == "plan"
		args.Lines, args.Comment = &chat.Lines{First: c.first + 1, Last: c.last + 1}, c.forProposal(a.doc)
	}
	if a.Action != "" {
		i := slices.IndexFunc(presets, func(p preset) bool { return p.name == a.Action })
		if i < 0 || args.Path == "" {
			return args, errors.New("an action is fix, explain, refactor, document or test, and needs a uri")
		}
		p := presets[i]
		args.Prompt, args.ReadOnly, args.Rewrite = strings.TrimSpace(p.prompt+"\n"+a.Prompt), p.readOnly, p.rewrite
		if a.Web {
			args.Prompt += "\nSearch the web for it first, and cite the pages that you rely on."
		}
	}
	if strings.TrimSpace(args.Prompt) == "" && len(a.Images) == 0 {
		return args, errors.New(`say what to do: pillion.ask "…", or write a comment "pillion: …" and pick its code action`)
	}
	for _, raw := range a.Diagnostics {
		var d protocol.Diagnostic
		if err := protocol.Unmarshal(raw, &d); err != nil {
			return args, fmt.Errorf("diagnostics: %w", err)
		}
		if from, _ := d.Source.Get(); from != source {
			args.Diagnostics = append(args.Diagnostics, chat.Diagnostic{Line: int(d.Range.Start.Line) + 1, Message: messageOf(d), Source: from})
		}
	}

	// One of our own documents is no file of the workspace: it stands for its conversation.
	if d := a.doc; d != nil && d.about != nil {
		args.Path, args.Lines, args.Comment, args.Diagnostics, args.Rewrite = "", nil, nil, nil, false
		args.Session = cmp.Or(a.Session, d.about.Session)
		args.Plan = args.Plan || d.about.Plan && args.Prompt != chat.RunPlan
		switch {
		case d.about.Proposal != "":
		case args.Session == "":
			args.Input = "The user is reading this:\n\n" + d.Text
		case c == nil && a.Range != nil && a.Range.Start != a.Range.End:
			start, end := d.Span(*a.Range)
			args.Input = "The user selected this in your answer:\n\n" + d.Text[start:end]
		}
	} else if s.shelf.holds(a.path) {
		args.Path, args.Lines, args.Rewrite = "", nil, false
	}
	if a.doc != nil && a.doc.lost {
		return args, errLost(a.path)
	}
	if args.Prompt == chat.RunPlan {
		for _, t := range s.tasks { // accepting the work removes the comment that asked for the plan
			if t.session == args.Session && t.comment != nil {
				args.Comment = t.comment
			}
		}
	}
	return args, nil
}

// commentOf returns the comment that a request stands for. An ask with no
// arguments, as from Helix's command picker, means the one at the cursor.
func (s *server) commentOf(a *request) (*comment, error) {
	implied := a.Prompt == "" && a.Action == "" && a.Images == nil && a.Image == ""
	d := s.documents[a.at.path]
	if d == nil || !a.Comment && !implied {
		return nil, nil
	}
	c := commentAt(d.Mapper, d.language, a.at.line)
	if c == nil && a.Comment {
		return nil, errors.New("the comment is no longer on that line: pick its action again")
	}
	if c != nil {
		a.path, a.doc, a.at.line, a.Comment = d.path, d, c.first, true
	}
	return c, nil
}

func (c *comment) forProposal(d *document) *proposal.Comment {
	return &proposal.Comment{Path: d.path, Line: c.first + 1, Text: d.Text[c.start:c.end]}
}

// isQuestion keeps an example in the answer to a question from being taken for
// the selection's new text.
func isQuestion(prompt string) bool {
	first, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(prompt)), " ")
	return strings.ContainsAny(prompt, "?？") || slices.Contains([]string{"what", "why", "how", "where", "when", "which", "is", "does", "explain", "describe", "review", "show"}, first)
}

// linesOf returns the lines of a range. One that ends at the start of a line
// does not take that line in.
func linesOf(r protocol.Range) chat.Lines {
	if r.End.Line < r.Start.Line {
		r.Start, r.End = r.End, r.Start
	}
	lines := chat.Lines{First: int(r.Start.Line) + 1, Last: int(r.End.Line) + 1}
	if r.End.Character == 0 && lines.Last > lines.First {
		lines.Last--
	}
	return lines
}

func messageOf(d protocol.Diagnostic) string {
	switch message := d.Message.(type) {
	case protocol.String:
		return string(message)
	case *protocol.MarkupContent:
		return message.Value
	}
	return ""
}

// subject names what a ready-made request is about.
func (a *request) subject(args chat.AskArgs) string {
	switch {
	case len(args.Diagnostics) > 0 && a.Action == "fix":
		return args.Diagnostics[0].Message
	case args.Lines != nil:
		return args.Lines.String() + " of " + shortPath(a.path)
	}
	return shortPath(a.path)
}

// askAgent runs one turn, and keeps its answer as a document.
func (t *task) askAgent(ctx context.Context, e *project.Env, args chat.AskArgs, a *request) (out outcome, err error) {
	for _, name := range a.Images {
		image, _ := findImage(e, a.path, name)
		args.Images = append(args.Images, image)
	}
	for _, name := range imagesIn(args.Prompt) {
		// A name in the prompt may be that of a file which is yet to be made.
		switch image, found := findImage(e, a.path, name); {
		case !found, slices.Contains(args.Images, image):
		case image == vision.Clipboard:
			args.Images = append(args.Images, image)
		default:
			args.Mentioned = append(args.Mentioned, image)
		}
	}
	result, err := chat.Ask(ctx, e, args)
	if result == nil {
		return out, err
	}
	out = conflictOutcome(err, "accept", 0)
	out.session, out.plan, out.comment = result.Session, result.Plan && err == nil, args.Comment
	if result.Proposal != nil {
		out.proposal = result.Proposal.ID
	}
	if strings.TrimSpace(result.Answer) != "" {
		page := "# " + t.title + "\n\n" + strings.TrimSpace(result.Answer) + "\n" + t.footer(out.plan, err == nil)
		err = errors.Join(err, t.keep(&out, page))
	}
	switch {
	case result.Applied:
		out.message = "applied: " + prose.Line(result.Proposal.Summary, titleWidth) + t.s.saveHint()
	case result.Proposal != nil:
	case out.plan:
		out.message, out.next = "plan ready: "+t.title, []protocol.Command{runPlan(out.session, a.URI)}
	case out.document != "" && t.s.client.extension: // it is showing the answer
		out.message = "answer ready: " + t.title
	case out.document != "":
		out.message = "answer ready: " + prose.Line(result.Answer, titleWidth)
	default:
		out.message = "the model changed nothing and gave no answer: " + t.title
	}
	return out, err
}

// footer says what can be done with an answer.
func (t *task) footer(plan, complete bool) string {
	var notes []string
	if !complete {
		notes = append(notes, "This answer is not complete.")
	}
	switch {
	case t.s.client.extension: // it shows the answer read-only, with keys of its own
	case plan:
		notes = append(notes, "Run this plan from the code actions. To revise it, add a line that starts with `pillion:` and run that.")
	default:
		notes = append(notes, "To go on, add a line that starts with `pillion:` and run its code action.")
	}
	if notes == nil {
		return ""
	}
	return "\n---\n\n*" + strings.Join(notes, " ") + "*\n\n"
}

// keep puts a task's Markdown on the shelf.
func (t *task) keep(out *outcome, markdown string) (err error) {
	out.document, err = t.s.shelf.put(fileName(t.kind+" "+t.title, ".md"), markdown, about{Root: t.root, Session: out.session, Plan: out.plan})
	return err
}
