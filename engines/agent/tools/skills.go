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
	"unicode"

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
			skill.readHeader(text)
			skill.Name = cmp.Or(skill.Name, entry.Name())
			skill.Description = strings.Join(strings.Fields(skill.Description), " ")
			found[skill.Name] = skill
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b Skill) int { return cmp.Compare(a.Name, b.Name) })
}

// readHeader takes the name and description from the YAML between two "---" lines at the top of a SKILL.md.
func (s *Skill) readHeader(content string) {
	rest, ok := strings.CutPrefix(strings.TrimSpace(plainSpaces(content)), "---")
	if !ok {
		return
	}
	header, _, _ := strings.Cut(rest, "\n---")
	if yaml.Unmarshal([]byte(header), s) != nil {
		// Other agents take headers that are not YAML, such as one with a colon in its description.
		s.Name = headerValue(header, "name")
		s.Description = headerValue(header, "description")
	}
}

// plainSpaces replaces the spaces that pasting from a web page brings along, which YAML takes for letters.
func plainSpaces(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\ufeff' || r == '\u200b':
			return -1
		case unicode.Is(unicode.Zs, r):
			return ' '
		}
		return r
	}, s)
}

// headerValue returns the text after a key, with the indented lines that follow it.
func headerValue(header, key string) string {
	_, rest, _ := strings.Cut(header, "\n"+key+":")
	value := ""
	for line := range strings.Lines(rest) {
		if value != "" && line[0] != ' ' && line[0] != '\t' {
			break
		}
		value += line
	}
	var parsed string
	if yaml.Unmarshal([]byte(value), &parsed) == nil {
		return parsed
	}
	return strings.TrimSpace(value)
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
	return Tool{
		Tool: llm.Tool{
			Name:        "load_skill",
			Description: description,
			Schema:      json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"},"file":{"type":"string"}},"required":["name"]}`),
		},
		ReadOnly: true,
		Subject:  subjectOf("name"),
		Run: func(_ context.Context, raw json.RawMessage) (Result, error) {
			args := readArguments(raw)
			name, file := args.required("name"), args.optional("file")
			if args.err != nil {
				return Result{}, args.err
			}
			i := slices.IndexFunc(skills, func(s Skill) bool { return s.Name == name })
			if i < 0 {
				return Result{}, fmt.Errorf("there is no skill %q", name)
			}
			text, err := skills[i].read(cmp.Or(file, skillFile))
			return Result{Text: text}, err
		},
	}
}
