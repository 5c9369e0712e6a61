// Package neovim installs the Neovim plugin, whose Lua is in this folder.
//
// The files go straight into Neovim's site folder and not into a package under
// it: plugin managers turn packages off, but keep the site folder on the
// runtime path. The user's config is never touched.
package neovim

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pillion/editors/install"
)

//go:embed plugin lua doc/pillion.txt
var plugin embed.FS

const (
	luaDir   = "lua/pillion"
	helpFile = "doc/pillion.txt"
	tagsFile = "doc/tags"
)

// Plan returns the step that installs or removes the plugin, if one is needed.
func Plan(ctx context.Context, r install.Request) (*install.Plan, error) {
	nvim, err := find(ctx)
	if err != nil {
		return nil, err
	}
	if !nvim.Supported && !r.Remove {
		return nil, fmt.Errorf("the plugin needs Neovim 0.11 or later, and this is %s", nvim.Version)
	}
	changes, err := changedFiles(nvim.Site, r)
	if err != nil {
		return nil, err
	}
	plan := new(install.Plan)
	title := "remove the plugin from " + nvim.Site
	if !r.Remove {
		title = "install the plugin in " + nvim.Site
		plan.Next = "Restart Neovim, then press <Leader>ii to ask (<Leader> is \\ unless you changed it). :help pillion has the other keys."
	}
	if len(changes) == 0 {
		return plan, nil
	}
	plan.Add(title, func(context.Context) error {
		if err := install.WriteAll(nvim.Site, changes); err != nil {
			return err
		}
		if r.Remove {
			return os.RemoveAll(filepath.Join(nvim.Site, luaDir))
		}
		return nil
	})
	return plan, nil
}

// Inspect says whether the plugin is installed and is this binary's.
func Inspect(ctx context.Context, binary string) (install.State, error) {
	nvim, err := find(ctx)
	if errors.Is(err, exec.ErrNotFound) {
		return install.State{}, nil
	}
	if err != nil {
		return install.State{}, err
	}
	state := install.State{Version: nvim.Version}
	if _, err := os.Stat(filepath.Join(nvim.Site, luaDir)); err != nil {
		return state, nil
	}
	state.SetUp = true
	changes, err := changedFiles(nvim.Site, install.Request{Binary: binary})
	if len(changes) > 0 {
		state.Problem = "the plugin was installed by another pillion"
	}
	return state, err
}

type program struct {
	Version   string
	Supported bool
	Site      string
}

// find asks Neovim itself, which knows about NVIM_APPNAME and the platform.
func find(ctx context.Context) (program, error) {
	const script = `lua local v = vim.version() io.stdout:write(vim.fn.json_encode({` +
		`version = ("%d.%d.%d"):format(v.major, v.minor, v.patch),` +
		`supported = vim.fn.has("nvim-0.11") == 1, site = vim.fn.stdpath("data") .. "/site"}))`
	var nvim program
	out, err := install.Output(install.Command(ctx, "nvim", "--clean", "--headless", "-c", script, "-c", "quit"))
	if err == nil {
		err = json.Unmarshal([]byte(out), &nvim)
	}
	if err != nil {
		return nvim, fmt.Errorf("cannot run Neovim: %w", err)
	}
	nvim.Site = filepath.Clean(nvim.Site)
	return nvim, nil
}

// changedFiles returns the files under site that are not as r wants them, with
// the text that each should have. Empty text means no file.
func changedFiles(site string, r install.Request) (map[string]string, error) {
	want := map[string]string{}
	// What an older plugin left behind goes too.
	old, _ := fs.Glob(os.DirFS(site), luaDir+"/*.lua")
	oldNested, _ := fs.Glob(os.DirFS(site), luaDir+"/*/*.lua")
	for _, name := range slices.Concat(old, oldNested) {
		want[name] = ""
	}
	err := fs.WalkDir(plugin, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := plugin.ReadFile(name)
		want[name] = string(data)
		return err
	})
	if err != nil {
		return nil, err
	}
	want[luaDir+"/binary.lua"] = "-- Written by `pillion setup neovim`.\nreturn " + luaString(r.Binary) + "\n"
	if r.Remove {
		for name := range want {
			want[name] = ""
		}
	}
	tags, err := install.Read(filepath.Join(site, tagsFile))
	if err != nil {
		return nil, err
	}
	want[tagsFile] = withTags(tags, want[helpFile])
	return install.Outdated(site, want)
}

// withTags returns a help tags file with help's tags in place of our old ones.
// Other help files in the folder share it.
func withTags(tags, help string) string {
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(tags)), func(line string) bool {
		return strings.Contains(line, "\tpillion.txt\t")
	})
	for _, match := range regexp.MustCompile(`\s\*([^\s*]+)\*`).FindAllStringSubmatch("\n"+help, -1) {
		lines = append(lines, fmt.Sprintf("%s\tpillion.txt\t/*%[1]s*\n", match[1]))
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

func luaString(s string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace(s) + `"`
}
