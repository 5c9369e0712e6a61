package langserver

import (
	"slices"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/workspace"
)

func TestFindingASymbolOnItsLine(t *testing.T) {
	m := mapperOf("run := s.run(é, running)\n\nrun()\n")
	for _, c := range []struct {
		symbol Symbol
		column uint32
		err    string
	}{
		{Symbol{"a", 1, "run"}, 0, ""},
		{Symbol{"a", 1, "s.run"}, 9, ""},
		{Symbol{"a", 1, "running"}, 16, ""},
		{Symbol{"a", 3, "run()"}, 0, ""},
		{Symbol{"a", 2, "run"}, 0, "these lines do: [1 3]"},
		{Symbol{"a", 1, "ru"}, 0, `a has no "ru"`},
		{Symbol{"a", 1, ""}, 0, `a has no ""`},
	} {
		at, err := c.symbol.positionIn(m)
		if at.Character != c.column || (err == nil) != (c.err == "") || err != nil && !strings.Contains(err.Error(), c.err) {
			t.Errorf("%+v: column %d, %v", c.symbol, at.Character, err)
		}
	}
}

func TestImportsFollowAMove(t *testing.T) {
	for _, command := range []string{"tsc", "typescript-language-server"} {
		t.Run(command, func(t *testing.T) {
			r := newRig(t, files{
				"tsconfig.json":  tsSample.files["tsconfig.json"],
				"src/one.ts":     "export const one = 1;\n",
				"src/sum.ts":     "import { one } from \"./one\";\n\nexport const two = one + one;\n",
				"src/main.ts":    "import { two } from \"./sum\";\r\n\r\nexport const n = two;\r\n",
				"src/by_hand.ts": "export { two } from \"./sum\";\n",
			}, map[string]Server{"typescript": {Command: testenv.Need(t, command)}})
			d := r.draft(files{"src/sum.ts>src/math/sum.ts": "", "src/by_hand.ts": "export { two as zwei } from \"./math/sum\";\n"})
			moves := slices.DeleteFunc(d.Changes(), func(c workspace.Change) bool { return c.From == "" })
			if got := r.FollowMoves(t.Context(), d, moves); !slices.Equal(got, []string{"src/main.ts", "src/math/sum.ts"}) {
				t.Errorf("updated %q", got)
			}
			if f, _ := d.Read("src/main.ts"); f.Text != "import { two } from \"./math/sum\";\r\n\r\nexport const n = two;\r\n" {
				t.Errorf("main.ts is %q", f.Text)
			}
			if got := r.Diagnose(t.Context(), d); brief(got) != "clean" {
				t.Errorf("%+v", got)
			}
		})
	}
}

func TestARenameKeepsEachFilesBytes(t *testing.T) {
	for _, command := range []string{"ty", "pyright-langserver"} {
		r := newRig(t, files{
			"a.py": "\ufeffdef old(): ...\r\n",
			"b.py": "\ufefffrom a import old\r\nprint(\"🙂\", old)",
		}, map[string]Server{"python": {Command: testenv.Need(t, command)}})
		d := r.draft(nil)
		if _, _, err := r.Rename(t.Context(), d, Symbol{"a.py", 1, "old"}, "a b"); err == nil {
			t.Error("it took two words for a name")
		}
		if _, _, err := r.Rename(t.Context(), d, Symbol{"a.py", 1, "old"}, "newer"); err != nil {
			t.Fatal(err)
		}
		if f, _ := d.Read("b.py"); string(f.Bytes()) != "\ufefffrom a import newer\r\nprint(\"🙂\", newer)" {
			t.Errorf("%s: b.py is %q", command, f.Bytes())
		}
	}
}
