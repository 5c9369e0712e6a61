// Package llm speaks the wire protocols of chat models behind one set of types.
// It holds no history and runs no tools.
package llm

import "encoding/json"

// Role says who a message is from.
type Role string

// The roles of a conversation. The system prompt is part of the Request.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// Message is one turn. Its JSON form is what sessions store.
type Message struct {
	Role Role   `json:"role"`
	Text string `json:"text,omitempty"`
	// Plain, if set, stands in for Text with a model that takes no tools.
	Plain  string  `json:"-"`
	Images []Image `json:"images,omitempty"`
	// Calls are an assistant's requests to run tools, in order.
	Calls []Call `json:"calls,omitempty"`
	// Results answer every call of the message before, in the same order.
	// They belong to a user message and precede its Text and Images.
	Results []Result `json:"results,omitempty"`
	Replay  *Replay  `json:"replay,omitempty"`
}

// Image is a picture that is ready to send.
type Image struct {
	MediaType string `json:"mediaType"`
	Data      []byte `json:"data"`
}

// Call asks for one tool to be run. ID is never empty. Arguments is the text
// that the model wrote, which need not be valid JSON.
type Call struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// Result is the outcome of a Call.
type Result struct {
	CallID string `json:"callId"`
	Name   string `json:"name"`
	Text   string `json:"text"`
	Failed bool   `json:"failed,omitempty"`
}

// Replay is reasoning state that a vendor needs back unchanged. It is sent
// only to the provider that Origin names.
type Replay struct {
	Origin string          `json:"origin"`
	Data   json.RawMessage `json:"data"`
	// Calls is a digest of the message's calls, which Data may repeat. Once
	// they have been edited, Data is out of date and is not sent.
	Calls string `json:"calls,omitempty"`
	// Prefix is a digest of the request that it answered, from a model that takes Data back only after the same words.
	Prefix string `json:"prefix,omitempty"`
	// Restart says that the provider refused the state of the messages before this one, which is not sent again.
	Restart bool `json:"restart,omitempty"`
}

// Tool describes a function that the model may call.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage // JSON Schema of the arguments
	// Source names the maker of a tool that is not pillion's own, such as "the MCP server docs".
	// If the model's server will not take such a tool, it is left out with a warning.
	Source string
}

// Request is everything that one model call sends.
type Request struct {
	System   string
	Messages []Message
	Tools    []Tool
	JSON     bool // the answer must be a JSON object
	// Schema, if set, is a JSON Schema that the answer must follow. OpenAI takes
	// only its strict subset: every property required, and no others allowed.
	// Info.Schema says whether the server holds the model to it.
	Schema json.RawMessage
	// Force names the tool that the model must call, where the API can insist.
	Force string
}

// Reply is a complete answer. A stream that was cut is an error, not a Reply.
type Reply struct {
	Message   Message
	Reasoning string
	Usage     Usage
	RawUsage  json.RawMessage // the vendor's own usage object, if it sent one
	// Truncated reports that the output limit ended the answer, so its text
	// and its last call may be incomplete.
	Truncated bool
}

// Delta is a piece of an answer, delivered as it arrives.
type Delta struct {
	Text      string
	Reasoning string
}
