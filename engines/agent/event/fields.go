package event

// Attachment is something that was sent along with a message.
type Attachment struct {
	Kind AttachmentKind `json:"kind"`
	Name string         `json:"name"`
}

// AttachmentKind says what an Attachment is.
type AttachmentKind string

// The kinds of attachment.
const (
	File        AttachmentKind = "file"
	Folder      AttachmentKind = "folder"
	Selection   AttachmentKind = "selection"
	Diagnostics AttachmentKind = "diagnostics"
	Diff        AttachmentKind = "diff"
	Page        AttachmentKind = "page"
	Image       AttachmentKind = "image"
	Input       AttachmentKind = "input" // text that was piped in, or looked up before
)

// ToolKind says what sort of thing a tool does.
type ToolKind string

// The kinds of tool.
const (
	Reads ToolKind = "read"
	Edits ToolKind = "edit"
	Runs  ToolKind = "run"
)

// Todo is one step of a plan.
type Todo struct {
	Text  string    `json:"text"`
	State TodoState `json:"state"`
}

// TodoState says how far a step is.
type TodoState string

// The states of a step.
const (
	TodoPending TodoState = "pending"
	TodoActive  TodoState = "active"
	TodoDone    TodoState = "done"
)

// Action is what a decision did to hunks.
type Action string

// The actions.
const (
	Accepted Action = "accepted"
	Rejected Action = "rejected"
	Undone   Action = "undone"
	Restored Action = "restored" // a rejection was taken back
	Edited   Action = "edited"   // by the user, before accepting
)

// Link is one result of a search.
type Link struct {
	Title string `json:"title"`
	URL   string `json:"url"`
}

// TurnEnd says how a turn ended. With any but Done its work is cut off.
type TurnEnd string

// The ends of a turn.
const (
	Done      TurnEnd = "done"
	Cancelled TurnEnd = "cancelled"
	Failed    TurnEnd = "failed"
	AtLimit   TurnEnd = "limit" // of rounds
)
