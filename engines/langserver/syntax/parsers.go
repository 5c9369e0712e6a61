package syntax

import (
	"encoding/json"
	"errors"
	"fmt"
	goparser "go/parser"
	"go/scanner"
	"go/token"
	"io"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"
	shell "mvdan.cc/sh/v3/syntax"
)

func parseGo(text string) *Error {
	_, err := goparser.ParseFile(token.NewFileSet(), "", text, goparser.SkipObjectResolution)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		return &Error{list[0].Pos.Line, list[0].Msg}
	}
	return unplaced(err)
}

func parseJSON(text string) *Error {
	var value json.RawMessage
	err := json.Unmarshal([]byte(text), &value)
	if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
		upTo := text[:max(bad.Offset-1, 0)]
		return &Error{1 + strings.Count(upTo, "\n"), bad.Error()}
	}
	return unplaced(err)
}

// parseJSONC checks JSON that may have comments and trailing commas.
func parseJSONC(text string) *Error {
	_, err := hujson.Parse([]byte(text + "\n")) // a last comment needs its line ending
	if err == nil {
		return nil
	}
	failure := placed(strings.TrimPrefix(err.Error(), "hujson: "))
	failure.Line = min(failure.Line, 1+strings.Count(strings.TrimSuffix(text, "\n"), "\n"))
	return failure
}

func parseJSONLines(text string) *Error {
	for i, line := range strings.Split(text, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		if failure := parseJSON(line); failure != nil {
			return &Error{i + 1, failure.Message}
		}
	}
	return nil
}

// parseYAML decodes each document to a value, since only that finds a repeated key.
func parseYAML(text string) *Error {
	text = strings.ReplaceAll(text, "%YAML 1.2", "%YAML 1.1") // the parser refuses any other version by its number
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var value any
		err := decoder.Decode(&value)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if list, ok := errors.AsType[*yaml.TypeError](err); ok {
			return placed(list.Errors[0])
		}
		if err != nil {
			return placed(strings.TrimPrefix(err.Error(), "yaml: "))
		}
	}
}

func parseTOML(text string) *Error {
	var value map[string]any
	err := toml.Unmarshal([]byte(text), &value)
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return &Error{line, strings.TrimPrefix(bad.Error(), "toml: ")}
	}
	return unplaced(err)
}

// parseShell reads every script as bash, which is what sh is on many systems.
func parseShell(text string) *Error {
	_, err := shell.NewParser(shell.Variant(shell.LangBash)).Parse(strings.NewReader(text), "")
	if bad, ok := errors.AsType[shell.ParseError](err); ok {
		return &Error{int(bad.Pos.Line()), bad.Text}
	}
	if bad, ok := errors.AsType[shell.LangError](err); ok {
		return &Error{int(bad.Pos.Line()), "bash has no " + bad.Feature}
	}
	return unplaced(err)
}

// placed reads a message that may start with "line 3: " or "line 3, column 7: ".
func placed(message string) *Error {
	line := 1
	if _, err := fmt.Sscanf(message, "line %d", &line); err == nil {
		_, message, _ = strings.Cut(message, ": ")
	}
	return &Error{line, message}
}

// unplaced puts an error that has no position on the first line.
func unplaced(err error) *Error {
	if err == nil {
		return nil
	}
	return &Error{1, err.Error()}
}
