package neovim

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pillion/editors/install"
	"pillion/editors/testenv"
)

func TestInstallUpdateAndRemove(t *testing.T) {
	nvim := testenv.Need(t, "nvim")
	home := t.TempDir()
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"} {
		t.Setenv(name, filepath.Join(home, name))
	}
	t.Setenv("NVIM_APPNAME", "mine")
	site := filepath.Join(home, "XDG_DATA_HOME", "mine", "site")
	const othersTag = "other\tother.txt\t/*other*\n"
	testenv.WriteFiles(t, site, map[string]string{tagsFile: othersTag, "lua/pillion/retired.lua": "return 1"})
	// What a plugin manager does on start-up, and a key of the user's.
	testenv.WriteFiles(t, home, map[string]string{
		"XDG_CONFIG_HOME/mine/init.lua": `vim.o.packpath = vim.env.VIMRUNTIME vim.keymap.set("n", "<Leader>is", "mine")`,
	})
	setUp := func(r install.Request) int {
		plan, err := Plan(t.Context(), r)
		if err != nil {
			t.Fatal(err)
		}
		for _, step := range plan.Steps {
			if err := step.Run(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		return len(plan.Steps)
	}

	request := install.Request{Binary: `/an "odd"\path/pillion`}
	if first, second := setUp(request), setUp(request); first != 1 || second != 0 {
		t.Errorf("set-up took %d steps, then %d", first, second)
	}
	for expression, want := range map[string]string{
		`require("pillion.binary")`:                                                                                  request.Binary,
		`pcall(require, "pillion.retired")`:                                                                          "false",
		`vim.fn.maparg("<Leader>is", "n")`:                                                                           "mine",
		`vim.fn.maparg("<Leader>ii", "n")`:                                                                           "<Cmd>Pillion ask<CR>",
		`vim.fn.getcompletion("Pillion ac", "cmdline")[1]`:                                                           "accept",
		`vim.fn.getcompletion("%Pillion accept f", "cmdline")[1]`:                                                    "file",
		`vim.cmd.help("pillion-keys") and vim.fn.getline("."):sub(1, 4)`:                                             "KEYS",
		`require("pillion").setup({ keys = false }) or vim.fn.maparg("<Leader>ii", "n") == ""`:                       "true",
		`vim.cmd.checkhealth("pillion") and vim.wait(60000, function() return vim.fn.search("cannot find") > 0 end)`: "true",
	} {
		script := `lua require("pillion.options").binary = function() return "absent" end io.stdout:write(tostring((` + expression + `)))`
		cmd := exec.Command(nvim, "--headless", "-c", script, "-c", "qall!")
		if got, err := install.Output(cmd); err != nil || got != want {
			t.Errorf("%s = %q (error %v), want %q", expression, got, err, want)
		}
	}
	for binary, outdated := range map[string]bool{request.Binary: false, "/moved": true} {
		if state, err := Inspect(t.Context(), binary); err != nil || !state.SetUp || (state.Problem != "") != outdated {
			t.Errorf("for %s: state %+v, error %v", binary, state, err)
		}
	}

	setUp(install.Request{Remove: true})
	var left []string
	err := fs.WalkDir(os.DirFS(site), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			left = append(left, name)
		}
		return err
	})
	if tags, _ := install.Read(filepath.Join(site, tagsFile)); err != nil || tags != othersTag || strings.Join(left, " ") != tagsFile {
		t.Errorf("after removal: files %q, tags %q, error %v", left, tags, err)
	}
}
