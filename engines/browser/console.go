package browser

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// remoteObject is a JavaScript value.
type remoteObject struct {
	Type, Subtype string
	Value         json.RawMessage
	Description   string
	// Preview has an object's first few properties.
	Preview struct {
		Properties []struct{ Name, Value string }
	}
}

func (o remoteObject) String() string {
	var text string
	switch {
	case o.Type == "string" && json.Unmarshal(o.Value, &text) == nil:
		return text
	case o.Value != nil:
		return string(o.Value)
	case o.Subtype != "error" && o.Subtype != "node" && len(o.Preview.Properties) > 0:
		var fields []string
		for _, property := range o.Preview.Properties {
			fields = append(fields, property.Name+": "+property.Value)
		}
		return o.Description + " {" + strings.Join(fields, ", ") + "}"
	case o.Description == "":
		return o.Type
	}
	// An error's description is its stack. The message and the top frame are enough.
	message, stack, hasStack := strings.Cut(o.Description, "\n    at ")
	if !hasStack {
		return message
	}
	top, _, _ := strings.Cut(stack, "\n")
	return message + " at " + top
}

var formatSpecifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%[sdifoOc]`) })

// consoleText joins the arguments of a console call. The first may be a format, as in all of React's errors.
func consoleText(args []remoteObject) string {
	if len(args) == 0 {
		return ""
	}
	rest := args[1:]
	text := formatSpecifier().ReplaceAllStringFunc(args[0].String(), func(specifier string) string {
		if len(rest) == 0 {
			return specifier
		}
		arg := rest[0]
		rest = rest[1:]
		if specifier == "%c" { // a style
			return ""
		}
		return arg.String()
	})
	for _, arg := range rest {
		text += " " + arg.String()
	}
	return text
}

// errorIn returns the console error that an event reports, if it reports one.
func errorIn(m message) consoleError {
	var event struct {
		Type             string
		Args             []remoteObject
		Entry            struct{ Level, Text, URL string }
		ExceptionDetails struct {
			Text, URL  string
			LineNumber int
			Exception  remoteObject
		}
	}
	if json.Unmarshal(m.Params, &event) != nil {
		return consoleError{}
	}
	switch {
	case m.Method == "Log.entryAdded" && event.Entry.Level == "error":
		return consoleError{text: event.Entry.Text, url: event.Entry.URL}
	case m.Method == "Runtime.exceptionThrown":
		thrown := event.ExceptionDetails
		text := thrown.Text + " " + thrown.Exception.String()
		if thrown.URL != "" && !strings.Contains(text, thrown.URL) { // a syntax error has no stack
			text += fmt.Sprintf(" at %s:%d", thrown.URL, thrown.LineNumber+1)
		}
		return consoleError{text: text}
	case m.Method == "Runtime.consoleAPICalled" && (event.Type == "error" || event.Type == "assert"):
		return consoleError{text: cmp.Or(consoleText(event.Args), "console."+event.Type)}
	}
	return consoleError{}
}
