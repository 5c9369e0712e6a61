// Package conversation is a conversation in the terminal. What is finished is printed once,
// and so lives in the terminal's own scrollback. Below it a small frame is redrawn, with
// what is still in progress, the composer and the status line.
//
// All state belongs to the goroutine that draws. Verbs run on others, and reach it by
// posting functions to its mailbox, so nothing that they do can hold up a key.
package conversation

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"pillion/cmd/internal/terminal"
	"pillion/commands"
	"pillion/commands/chat"
	"pillion/commands/job"
	"pillion/commands/project"
	"pillion/engines/agent/event"
)

// Options are what a conversation takes from the command line.
type Options struct {
	Console *terminal.Console
	// Env is the environment at the start, and NewEnv makes one for a job, from the settings as they are then.
	Env    *project.Env
	NewEnv func(job.Host) (*project.Env, error)
	// First is the first request, which may be empty. Its options hold for every later one.
	First chat.AskArgs
	// Answers, if set, is sent each answer too.
	Answers io.Writer

	// These have the terminal to themselves while they run.
	Editor       terminal.Editor
	SetUp        func() error
	EditSettings func() error
}

// Left is what the user has left behind.
type Left struct {
	Session  string // if it has turns, and is saved
	Proposal string // if it is pending
}

// Run holds a conversation until the user leaves. A turn that is running then is stopped, and its work kept.
func Run(ctx context.Context, o Options) (Left, error) {
	work, stop := context.WithCancel(ctx)
	defer stop()
	s := newScreen(work, o)
	defer func() { s.releaseUnsaved() }()
	if err := s.begin(); err != nil {
		return Left{}, err
	}
	err := terminal.RunScreen(ctx, o.Console.In, o.Console.Out, s)

	s.leaving = true
	stop()
	s.working.Wait()
	s.mailbox.deliver()
	s.printAtOnce()
	return s.left(), err
}

// A screen is the state of a conversation's terminal.
type screen struct {
	Options
	terminal.Palette
	ctx           context.Context
	width, height int
	opened        time.Time

	state          commands.ChatState
	meter          event.Meter
	turns          []turn
	planning       bool // a plan awaits approval, so a message is feedback on it
	agentSlashes   commands.Slashes
	releaseUnsaved func()

	transcript *transcript
	scrollback scrollback
	frame      tea.View

	composer   *terminal.Composer
	draft      draft
	completion completion
	lastTyped  time.Time

	questions []*menu // that jobs wait on; the first is shown
	offers    *menu   // what could be done next
	dialog    dialog  // has the keyboard, if there is one

	proposals proposals

	mailbox  *mailbox
	jobs     []*running
	working  sync.WaitGroup
	commands []tea.Cmd // for the program, from this update
	ticking  bool
	leaving  bool
}

// A dialog takes the composer's place until it is closed.
type dialog interface {
	// update takes a key or a paste.
	update(msg tea.Msg)
	// draw returns at most rows lines, and the cursor if it has one.
	draw(rows int) ([]string, *tea.Cursor)
}

func newScreen(ctx context.Context, o Options) *screen {
	s := &screen{Options: o, Palette: o.Console.Palette, ctx: ctx, opened: time.Now(), mailbox: newMailbox(), releaseUnsaved: func() {}}
	s.width, s.height = terminal.Size(o.Console.Out)
	s.transcript = newTranscript(s.Palette, s.width, o.Env.Config)
	s.composer = terminal.NewComposer(s.Palette, s.width)
	s.state.Answerer = commands.Answerer{Label: o.First.Agent, Agent: o.First.Agent, Model: o.First.Model}
	s.proposals = proposals{known: map[string]bool{}, changed: map[string]bool{}}
	return s
}

// begin prints what stands above the first frame, and sends the first request.
func (s *screen) begin() error {
	s.greet()
	s.state.Session = s.First.Session
	if s.First.Unsaved != nil {
		s.holdUnsaved(s.First.Unsaved)
	}
	outcome, err := commands.Do(s.ctx, s.Env, "history", &commands.HistoryArgs{Session: s.state.Session, New: true})
	if err != nil {
		return err
	}
	s.replay(outcome.Result.(*commands.History))
	s.printAtOnce()

	s.composer.SetText(s.Console.In.TakeTypeahead())
	s.watchProposals()
	if s.First.Empty() {
		s.findModel()
		return nil
	}
	s.composer.Remember(s.First.Prompt)
	s.draft.input, s.draft.images = s.First.Input, s.First.Images
	s.send(s.First.Prompt, s.state.Ask(chat.AskArgs{Prompt: s.First.Prompt, Action: s.First.Action}))
	return nil
}

// printAtOnce prints the finished lines while no frame is on the screen.
func (s *screen) printAtOnce() {
	lines := slices.Concat(s.scrollback.waiting, s.transcript.take())
	s.scrollback.waiting = nil
	if len(lines) > 0 {
		_, _ = io.WriteString(s.Console.Out, strings.Join(lines, "\n")+"\n") // a terminal that is gone ends the process by its signal
	}
}

func (s *screen) left() (left Left) {
	if len(s.turns) > 0 && s.First.Unsaved == nil {
		left.Session = s.state.Session
	}
	if s.proposals.pending() {
		left.Proposal = s.proposals.current.ID
	}
	return left
}

// The messages of the program, besides keys and sizes.
type (
	mailMsg struct{} // the mailbox has something
	tickMsg struct{}
)

// Init implements tea.Model.
func (s *screen) Init() tea.Cmd { return s.awaitMail }

func (s *screen) awaitMail() tea.Msg {
	select {
	case <-s.mailbox.arrived:
		return mailMsg{}
	case <-s.ctx.Done():
		return nil
	}
}

// Update implements tea.Model.
func (s *screen) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case mailMsg:
		s.mailbox.deliver()
		s.do(s.awaitMail)
	case tickMsg:
		s.ticking = false
	case printedMsg:
		s.scrollback.printed()
	case tea.WindowSizeMsg:
		s.resize(msg.Width, msg.Height)
	case tea.KeyPressMsg:
		s.press(msg)
	case tea.PasteMsg:
		s.paste(msg)
	}
	s.redraw()
	commands := s.commands
	s.commands = nil
	return s, tea.Batch(commands...)
}

// View implements tea.Model.
func (s *screen) View() tea.View { return s.frame }

// do has the program carry out a command after this update.
func (s *screen) do(cmd tea.Cmd) { s.commands = append(s.commands, cmd) }

// redraw makes the next frame, and prints what has been finished above it.
func (s *screen) redraw() {
	s.scrollback.waiting = append(s.scrollback.waiting, s.transcript.take()...)
	if s.scrollback.printing {
		return // the frame must keep the height that the printing has reckoned with
	}
	// Decide before drawing: a menu that becomes ready during the drawing still needs one more frame.
	needsTick := s.changesWithTime()
	s.frame = s.draw()
	s.frame.Content += s.scrollback.mark
	frameRows := strings.Count(s.frame.Content, "\n") + 1
	switch {
	case len(s.scrollback.waiting) > 0:
		s.do(s.scrollback.print(s.width, s.height-frameRows))
	case s.leaving:
		s.do(tea.Quit)
	}
	if !s.ticking && needsTick {
		s.ticking = true
		s.do(tea.Tick(terminal.FrameTime, func(time.Time) tea.Msg { return tickMsg{} }))
	}
}

func (s *screen) changesWithTime() bool {
	m := s.menu()
	return len(s.jobs) > 0 || m != nil && s.composer.Empty() && !s.enterChooses(m)
}

// handOver gives the terminal to another program, such as an editor, and then calls done.
func (s *screen) handOver(run func() error, done func(error)) {
	s.do(tea.Exec(guest(run), func(err error) tea.Msg {
		s.mailbox.post(func() { done(err) })
		return nil
	}))
}

// A guest is a function as a tea.ExecCommand. It knows its own streams.
type guest func() error

func (g guest) Run() error        { return g() }
func (guest) SetStdin(io.Reader)  {}
func (guest) SetStdout(io.Writer) {}
func (guest) SetStderr(io.Writer) {}
