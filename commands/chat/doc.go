// Package chat holds conversations: it builds each request, has an agent work on it,
// checks the edits, and stores them as a proposal.
//
// # An example
//
// The user asks "rename Foo to Bar", adds "in the tests too" while that runs, and
// later says "you missed one".
//
//  1. [Ask] finds no session in the arguments, so it opens a new [Conversation] and
//     starts a turn. The turn opens an empty draft, and builds a brief: the prompt with
//     the selection, the files that it names and the other attachments.
//  2. The turn's agent works on the brief, and edits the draft. Whatever happens is an
//     event, which the conversation numbers, stores and hands to the job's host.
//  3. The second Ask finds a turn running, so its request waits in the inbox. The agent
//     takes it before its next round, and that Ask returns.
//  4. When the agent is done, the turn checks the draft. A failure goes back to the agent
//     a few times. The draft is then stored as a proposal, and the turn ends.
//  5. The third Ask starts another turn. Its draft begins with the hunks that are still
//     pending, the model is told of those that were rejected, and the result is the
//     proposal's next revision.
//
// The session's file is locked only while a turn runs, so a conversation that began in
// an editor can go on in a terminal, and come back.
package chat
