package cli

import (
	"strings"
	"testing"
)

func TestEveryFailureUnderJSONPrintsOneObject(t *testing.T) {
	u := newUser(t, nil)
	for _, c := range []struct {
		line, cause string
		code        int
	}{
		{"ask --json --max-retries many x", "--max-retries", 2},
		{"ask --bogus --json x", "--bogus", 2},
		{"ask --chat --json", "chat", 2},
		{"ask --json", "nothing to ask", 2},
		{"search --max-results many --json=true x", "--max-results", 2},
		{"search --json", "give a query", 2},
		{"see --json", "name an image", 2},
		{"see --json missing.png", "missing.png", 1},
		{"stage --json", "no command", 2},
		{"stage --json --workspace missing true", "missing", 1},
		{"proposal accept --hunk one --json", "--hunk", 2},
		{"proposal accept --json", "proposal", 1},
		{"proposal refine --json --workspace missing", "missing", 1},
		{"session show --json missing", "missing", 1},
		{"config show --json bogus", "bogus", 1},
		{"doctor --json extra", "extra", 2},
		{"bogus --json", "bogus", 2},
	} {
		t.Run(c.line, func(t *testing.T) {
			u := *u
			u.t = t
			var got struct{ Error string }
			u.run(strings.Fields(c.line)...).exits(c.code, c.cause).decode(&got)
			wantIn(t, got.Error, c.cause)
		})
	}
	for _, line := range []string{"ask --bogus", "ask --json=false --bogus", "stage --bogus -- tool --json",
		"stage --workspace missing tool --json"} {
		if o := u.run(strings.Fields(line)...); o.code == 0 || o.stdout != "" {
			t.Errorf("%s: exit code %d, stdout %q", line, o.code, o.stdout)
		}
	}
}

func TestJSONMayFollowABareSkillsDirs(t *testing.T) {
	var dirs []struct{ Name string }
	newUser(t, nil).run("ask", "--skills-dirs", "--json").ok().decode(&dirs)
	if len(dirs) != 1 || !strings.HasSuffix(dirs[0].Name, "skills") {
		t.Errorf("the folders are %v", dirs)
	}
}

func TestSkillsDirsTakesTheWordAfterIt(t *testing.T) {
	out := newUser(t, nil).run("ask", "--skills-dirs", "/one", "--skills-dirs=/two", "--skills-dirs", "/three", "--skills-dirs").ok().stdout
	wantIn(t, out, "skills\n/one\n/two\n/three\n")
}

func TestCompletionOffersWhatEachCommandTakes(t *testing.T) {
	u := newUser(t, nil)
	u.configure("apis: {mine: {base-url: 'http://127.0.0.1:1'}}")
	var staged struct{ Proposal struct{ ID string } }
	u.run("stage", "--json", "echo text > new.txt").ok().decode(&staged)
	const files, noFiles = ":0\n", ":4\n"
	for line, want := range map[string]string{
		"see shot":         files,
		"stage -- gofmt ":  files,
		"ask explain ":     files,
		"doctor ":          noFiles,
		"search ":          noFiles,
		"see -p ":          "\nmine\n",
		"proposal accept ": staged.Proposal.ID + "\techo text",
		"proposal refine ": staged.Proposal.ID + "\techo text",
	} {
		wantIn(t, u.run(strings.Split("__complete "+line, " ")...).ok().stdout, want)
	}
	wantIn(t, u.run("completion", "fish").ok().stdout, "complete -c pillion")
	u.run("completion", "tcsh").exits(2, `"tcsh"`)
}
