// Package acp has another vendor's agent work on a conversation's messages, as a
// client of the Agent Client Protocol, version 1.
//
// [Settings.Find] says how an agent is started and what it needs. The caller starts it,
// in a shadow, and hands the process to [Connect]. [Client.Open] begins or resumes a
// session, and [Client.Prompt] then reports the agent's work as pillion's own events.
//
// The client offers the agent neither files nor a terminal. Agents write to the disk
// themselves whatever a client offers, so the shadow is what catches their edits, and
// the diffs that they report are not used.
package acp
