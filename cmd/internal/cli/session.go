package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"pillion/cmd/internal/terminal"
	"pillion/cmd/internal/terminal/fullscreen"
	"pillion/commands/chat"
	"pillion/engines/agent/session"
)

func newSessionCommand(a *app) *cobra.Command {
	var asJSON bool
	list := &cobra.Command{
		Use:   "list",
		Short: "List sessions, newest first; on a terminal, browse them",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			id, err := a.listSessions(cmd.Context(), asJSON)
			if id == "" {
				return err
			}
			return a.ask(cmd.Context(), &askOptions{chat: true, resume: id}, nil)
		},
	}
	show := &cobra.Command{
		Use:   "show [ID|TITLE]",
		Short: "Print a session, by default the last",
		Args:  cobra.MaximumNArgs(1),
		RunE:  func(_ *cobra.Command, args []string) error { return a.showSession(args, asJSON) },
	}
	remove := &cobra.Command{
		Use:   "delete ID|TITLE…",
		Short: "Delete sessions",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, refs []string) error {
			for _, ref := range refs {
				id, err := a.service.Sessions.Delete(ref)
				if err != nil {
					return err
				}
				a.say("Deleted session %s.", session.Short(id))
			}
			return nil
		},
	}
	list.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	show.Flags().BoolVar(&asJSON, "json", false, "print the messages as JSON")
	show.ValidArgsFunction, remove.ValidArgsFunction = a.completeSessions, a.completeSessions
	return group("session", "List, show and delete saved conversations", list, show, remove)
}

// listSessions returns the id of a session that the user chose to continue.
func (a *app) listSessions(ctx context.Context, asJSON bool) (string, error) {
	list, err := a.service.Sessions.List()
	switch {
	case err != nil:
		return "", err
	case asJSON:
		return "", a.printJSON(list)
	case len(list) == 0:
		a.say("There are no saved sessions.")
		return "", nil
	case terminal.IsTerminal(a.stdout) && a.console() != nil:
		return a.browseSessions(ctx, list)
	}
	w, now := bufio.NewWriter(a.stdout), time.Now()
	for _, s := range list {
		fmt.Fprintf(w, "%s\t%s\t%s\n", session.Short(s.ID), terminal.Sanitize(s.Title), terminal.Age(now.Sub(s.Updated)))
	}
	return "", w.Flush()
}

func (a *app) browseSessions(ctx context.Context, list []session.Info) (string, error) {
	store := a.service.Sessions
	sessions := fullscreen.Sessions{
		Transcript: func(id string) (string, error) {
			s, err := store.Read(id)
			if err != nil {
				return "", err
			}
			return chat.Transcript(s.Events()), nil
		},
		Delete: func(id string) error {
			_, err := store.Delete(id)
			return err
		},
	}
	for _, s := range list {
		sessions.Items = append(sessions.Items, fullscreen.Item{ID: s.ID, Title: s.Title, Age: terminal.Age(time.Since(s.Updated))})
	}
	return fullscreen.Browse(ctx, a.console().In, a.stdout, sessions)
}

func (a *app) showSession(args []string, asJSON bool) (err error) {
	ref := first(args)
	if len(args) == 0 {
		ref, err = a.lastSession()
		if err != nil {
			return err
		}
	}
	s, err := a.service.Sessions.Read(ref)
	if err != nil {
		return err
	}
	if !asJSON {
		return a.printMarkdown(chat.Transcript(s.Events()))
	}
	return a.printJSON(struct {
		session.Info
		Messages any `json:"messages"`
	}{s.Info(), s.Messages})
}

func (a *app) completeSessions(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	list, _ := a.service.Sessions.List() // completion has nowhere to report an error
	var ids []cobra.Completion
	for _, s := range list[:min(len(list), 50)] {
		ids = append(ids, cobra.CompletionWithDesc(session.Short(s.ID), terminal.Sanitize(s.Title)))
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

func first(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// lastSession returns the id of the latest session of any project, for the user to read.
func (a *app) lastSession() (string, error) {
	list, err := a.service.Sessions.List()
	if len(list) == 0 {
		return "", cmp.Or(err, errors.New("there is no saved session"))
	}
	return list[0].ID, err
}
