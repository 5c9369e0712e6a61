package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"pillion/engines/llm"
)

const (
	skillFile     = "SKILL.md"
	maxSkillBytes = 128 << 10
)

// Skill is a folder of instructions that the model loads when it needs them.
type Skill struct {
	Name        string `json:"name" yaml:"name"`
	Description string `json:"description" yaml:"description"`
	Dir         string `json:"dir" yaml:"-"`
}

// FindSkills lists, by name, the skills in the subfolders of dirs. A later
// folder's skill replaces an earlier one of the same name.
func FindSkills(dirs []string) []Skill {
	found := map[string]Skill{}
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir) // the default folder need not exist
		for _, entry := range entries {
			skill := Skill{Dir: filepath.Join(dir, entry.Name())}
			text, err := skill.read(skillFile)
			if err != nil {
				continue
			}
			if rest, ok := strings.CutPrefix(strings.TrimPrefix(text, "\ufeff"), "---"); ok {
				header, _, _ := strings.Cut(rest, "\n---")
				_ = yaml.Unmarshal([]byte(header), &skill) // without a header, the folder names it
			}
			skill.Name = cmp.Or(skill.Name, entry.Name())
			skill.Description = strings.Join(strings.Fields(skill.Description), " ")
			found[skill.Name] = skill
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b Skill) int { return cmp.Compare(a.Name, b.Name) })
}

func (s Skill) read(name string) (string, error) {
	f, err := os.OpenInRoot(s.Dir, name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxSkillBytes+1))
	if len(data) > maxSkillBytes {
		return "", fmt.Errorf("%s is larger than %d KiB", name, maxSkillBytes>>10)
	}
	return string(data), err
}

// LoadSkill returns the tool that reads the given skills.
func LoadSkill(skills []Skill) Tool {
	description := "Load a skill's instructions, or another file of it, before a task that it covers. Skills:"
	for _, s := range skills {
		description += fmt.Sprintf("\n- %s: %.300s", s.Name, s.Description)
	}
	type args struct{ Name, File string }
	return Tool{
		Tool: llm.Tool{
			Name:        "load_skill",
			Description: description,
			Schema:      json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"},"file":{"type":"string"}},"required":["name"]}`),
		},
		ReadOnly: true,
		Subject: func(raw json.RawMessage) string {
			var a args
			_ = json.Unmarshal(raw, &a)
			return a.Name
		},
		Run: func(_ context.Context, raw json.RawMessage) (Result, error) {
			var a args
			if err := json.Unmarshal(raw, &a); err != nil {
				return Result{}, err
			}
			i := slices.IndexFunc(skills, func(s Skill) bool { return s.Name == a.Name })
			if i < 0 {
				return Result{}, fmt.Errorf("there is no skill %q", a.Name)
			}
			text, err := skills[i].read(cmp.Or(a.File, skillFile))
			return Result{Text: text}, err
		},
	}
}
