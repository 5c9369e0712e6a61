// Package lsp serves pillion's verbs to editors over the Language Server Protocol.
// It holds what is particular to editors, and leaves the work itself to package commands.
//
// Handlers run one at a time, in the order of arrival, and answer from memory. Anything
// slower is a task. Handlers and tasks only change state and wake the publisher, one
// goroutine that tells the editor what has changed. The state is in these parts, each of
// which has its own lock and hands out values that never change:
//
//	client    what the editor can do, and its quirks
//	document  the open files, and the shelf of those that the server writes
//	review    proposals, laid over the open files
//	task      jobs, as the editor is shown them
//	chatdoc   conversations, as Markdown documents
//
// Package marker turns a snapshot of those into diagnostics, lenses and menus, and
// package edit gets accepted hunks into the editor.
//
// # The life of a task
//
// The user writes "// pillion: add retries" on line 12, and opens the code actions.
//
//  1. codeAction takes a marker.Scene, which finds the comment and offers "Run: add retries".
//  2. The editor sends that command. runVerb decodes it, and placeOf says where it was given:
//     the file, the comment, the workspace. The verb ask completes its arguments from that.
//  3. start adds a task with an anchor on line 12, and answers with the job's id at once. The
//     job runs on its own goroutine. Its events and questions reach the editor through a host.
//  4. The publisher's next pass shows "Working: add retries" as a diagnostic. If the user adds
//     a line above, the anchor moves to line 13, and so does the diagnostic.
//  5. The job stores a proposal and ends. In one pass the publisher has the review.Tracker
//     read the proposal, concludes the task, and gives the proposal the task's place. So the
//     editor is never told of a job's end before it can be shown the job's proposal.
//  6. "Accept all" is another task. Its host lends it an edit.Applier, which sends a
//     WorkspaceEdit and believes it only when the document's text shows it.
//  7. That change wakes the publisher, which finds the hunks accepted and removes their markers.
package lsp
