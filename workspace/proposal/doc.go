// Package proposal stores finished drafts, and is the only way by which they
// reach the user's files.
//
// A proposal keeps each file's content before and after, and the sites at which
// the two differ. A site is a run of lines with two wordings, and to switch it is
// to put one in place of the other. Sites that lie close together are one hunk.
// Accepting and undoing both find a hunk's sites in the text as it is now, and
// switch them.
//
// # An example
//
// The agent changes two lines of a file, and the user types one meanwhile:
//
//	Before        After         now
//	                            // Limits.
//	retries = 1   retries = 3   retries = 1
//	…             …             …
//	debug = true  debug = false debug = true
//
// [Store.Create] compares Before with After and stores two sites, as hunks 1 and
// 2. To accept hunk 1, [Store.Accept] takes these steps:
//
//  1. Locate (locate.go). It builds the text that it expects, which is Before with
//     the accepted sites switched, and compares that with the text now. The first
//     site is found one line lower. Had the user changed "retries = 1", or had its
//     place been in doubt, the site would be lost and its hunk in conflict.
//  2. Merge (merge.go). It switches the site, which gives "// Limits." followed by
//     "retries = 3".
//  3. Record (record.go). It marks the site as applied. The result holds work of
//     the user's, so it is stored too, as the file's snapshot. The next step finds
//     the sites from there, and not all the way from Before.
//  4. Apply (fileop.go). An [Applier] gets the old and the new text. An editor
//     makes a WorkspaceEdit of them, and [Disk] writes them through package txn.
//
// If the user now presses undo in the editor, the site reads "retries = 1" again,
// and [Store.Status] calls hunk 1 pending. The text decides a hunk's state; the
// record does only where the text cannot, as for a hunk that was rejected.
//
// # Verdicts and roots
//
// A proposal's [Check] and [Diagnostics] are its verdict. Each is stored with
// fingerprints of the files that it was about, and is stale once accepting would
// give other files (verdict.go, tree.go).
//
// A proposal is stored for the folder in which it was made. A workspace above that
// folder gets it with paths that are relative to its own root (within.go).
package proposal
