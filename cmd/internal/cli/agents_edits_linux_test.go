package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/acp/acptest"
	"pillion/engines/agent/event"
	"pillion/lsp/lsptest"
)

func TestAnAgentsEditsThatNoProposalHoldsAreNamed(t *testing.T) {
	u := newAgentUser(t)
	testenv.WriteFiles(t, u.dir, map[string]string{".gitignore": "local/\ndist/\n"})
	warned := u.run("ask", "--propose", steps("sh mkdir dist local; touch dist/built local/first",
		"edit local/notes", "edit $HOME/.profile", "edit $HOME/.fake/own", "edit c.txt")).ok().stderr
	wantIn(t, warned, "ignored or secret: local/notes", "outside the workspace: "+filepath.Join(u.home, ".profile"))
	wantNotIn(t, warned, "secret: dist", "workspace: "+filepath.Join(u.home, ".fake"), "secret: c.txt")
}

func TestAnAgentsEditsBetweenTurnsAreKept(t *testing.T) {
	eachShadow(t, twoFiles, func(t *testing.T, u *user) {
		u.configure(acptest.Fake(t))
		e := u.inEditor()
		const late = "(cat ~/.fake/go; sed -i s/bottom/BOTTOM/ a.txt; echo >~/.fake/done) >/dev/null 2>&1 &"
		first := e.Done(e.Do("pillion.ask", steps("sh sed -i s/top/TOP/ a.txt; mkfifo ~/.fake/go ~/.fake/done; "+late)))
		u.writeHome(".fake/go", "")
		u.readHome(".fake/done")
		second := e.Done(e.Do("pillion.ask", lsptest.Object{"session": first.Session, "prompt": steps("sh cat a.txt >~/.fake/saw")}))
		wantEqual(t, "what it saw", u.readHome(".fake/saw"), edited(1, 2)["a.txt"])
		e.Proposal(second.Proposal, "pending", "pending")
	})
}

func TestAnAgentsEditsThatNoTurnTakesUpAreAProposal(t *testing.T) {
	for name, leave := range map[string]func(e *lsptest.Editor, session string){
		"a rewind": func(e *lsptest.Editor, session string) {
			e.Done(e.Do("pillion.rewind", lsptest.Object{"session": session}))
		},
		"a plan": func(e *lsptest.Editor, session string) {
			e.Done(e.Do("pillion.ask", lsptest.Object{"session": session, "plan": true, "prompt": steps("say a plan")}))
		},
		"an exit": func(e *lsptest.Editor, _ string) { e.Disconnect() },
	} {
		t.Run(name, func(t *testing.T) {
			eachShadow(t, twoFiles, func(t *testing.T, u *user) {
				u.configure(acptest.Fake(t))
				e := u.inEditor()
				const late = "(cat ~/.fake/go; sed -i s/bottom/BOTTOM/ a.txt; echo >~/.fake/done) >/dev/null 2>&1 &"
				session := e.Done(e.Do("pillion.ask", steps("sh mkfifo ~/.fake/go ~/.fake/done; "+late))).Session
				u.writeHome(".fake/go", "")
				u.readHome(".fake/done")
				leave(e, session)
				awaitNone(t, "no proposal", func() []string {
					listed := u.run("proposal", "list").ok().stdout
					return slices.DeleteFunc([]string{"after its turn"}, func(phrase string) bool { return strings.Contains(listed, phrase) })
				})
				u.run("proposal", "accept").ok()
				u.wantTree(edited(2))
			})
		})
	}
}

// ownPath spells a file's real path so that a prompt keeps it, also in a mirror.
func (u *user) ownPath(name string) string {
	return filepath.Dir(u.dir) + "/./" + filepath.Base(u.dir) + "/" + name
}

func TestAnAgentReachesNoFileOfTheUsersByALinkOrItsPath(t *testing.T) {
	eachShadow(t, twoFiles, func(t *testing.T, u *user) {
		u.configure(acptest.Fake(t))
		u.writeHome("Documents/x", "mine")
		if err := os.Symlink(filepath.Join(u.home, "Documents"), filepath.Join(u.dir, "docs")); err != nil {
			t.Fatal(err)
		}
		real := u.ownPath("a.txt")
		events := u.run("ask", "--propose", "--events", steps("sh echo x >docs/x", "sh echo x >>"+real,
			"sh ln -s "+real+" ~/.fake/soft; echo x >>~/.fake/soft", "sh ln "+real+" ~/.fake/hard; echo x >>~/.fake/hard",
			"sh ln -s b.txt new-link", "write "+real)).ok().events()
		if !strings.HasSuffix(t.Name(), "mirror") { // which leaves the temporary folder, and so this home, writable
			wantEqual(t, "a file behind a link", u.readHome("Documents/x"), "mine")
		}
		wantEqual(t, "a file of the project", string(must(os.ReadFile(real))), twoFiles["a.txt"])
		wantIn(t, fmt.Sprint(eventsOf[event.Warning](events)), "new-link is a symbolic link")
	})
}

func TestAnAgentReadsNoSecretFileByItsRealPath(t *testing.T) {
	eachShadow(t, twoFiles, func(t *testing.T, u *user) {
		u.configure(acptest.Fake(t))
		testenv.WriteFiles(t, u.dir, map[string]string{"api/.env": "KEY=planted-in-the-project\n", "api/open": "not secret\n"})
		u.run("ask", "--propose", steps("sh cat "+u.ownPath("api/.env")+" "+u.ownPath("api/open")+" >~/.fake/saw",
			"sh mkdir new && mv b.txt new")).ok()
		wantEqual(t, "what it read", u.readHome(".fake/saw"), "not secret\n")
	})
}

func TestInAMirrorTheUsersOwnPathsAreQuestions(t *testing.T) {
	u := newAgentUser(t)
	u.configure(acptest.Fake(t) + "shadow: mirror")
	real := u.ownPath("a.txt")
	answer := u.run("ask", steps("ask read a.txt", "ask read "+real)).exits(1, "needed approval").stdout
	wantIn(t, answer, "[read a.txt: true]", "[read "+real+": false]")
}

func TestWhatAnAgentLostInOneTurnDoesNotMarkTheNext(t *testing.T) {
	eachShadow(t, twoFiles, func(t *testing.T, u *user) {
		u.configure(acptest.Fake(t))
		e := u.inEditor()
		session := e.Done(e.Do("pillion.ask", steps("sh ln -s a.txt link"))).Session
		e.Done(e.Do("pillion.ask", lsptest.Object{"session": session, "prompt": steps("edit c.txt")}))
		wantEqual(t, "what it lacks", eventsOf[event.Proposed](storedEvents(t, e, session))[0].Incomplete, "")
		wantIn(t, u.lastPrompt(), "were undone: link is a symbolic link")
	})
}
