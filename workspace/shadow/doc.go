// Package shadow runs commands in a view of a workspace that holds the unsaved
// buffers and a draft, and adds what they change there to the draft. The user's
// files stay as they are.
//
// A [Shadow] belongs to a workspace and holds nothing open. [Shadow.Run] runs one
// command in a view of its own. [Shadow.Open] returns a [View] that
// stays, with its processes and whatever they installed or built.
//
// # An example
//
// A dev server runs on a draft, and is asked for a page:
//
//	view, err := shadow.New(ws, cache, shadow.Auto).Open(ctx, shadow.Options{Purpose: "preview", Env: env})
//	defer view.Close()                 // ends every process in it
//
//	_, err = view.Sync(ctx, draft)     // the view now reads as draft does
//	server, err := view.Start(shadow.Command{Argv: []string{"npm", "run", "dev"}, Output: log})
//	conn, err := view.Dial(ctx, 5173)  // the port is on the view's own loopback
//
//	err = draft.Write("index.html", page)
//	_, err = view.Sync(ctx, draft)     // the server sees the edit, and the user's saves
//
//	server.Stop()
//	report, err := view.Harvest(draft) // files that the server wrote join the draft
//
// Without Command.Output, the [Process] has three pipes that carry its bytes
// unchanged, as a language server or an agent needs. Paths in those bytes are
// under [View.Root]. Such a client calls [View.Watch] once, and Sync then
// returns the files to tell the server about.
//
// # Mechanisms
//
// On Linux the view is an overlay, mounted at the repository's own path in new
// user, mount, process and network namespaces. The first process in them is the
// keeper, which is this executable under another name. It builds the file tree
// and starts each command. When it ends, so do all the others, and if pillion dies it
// removes the view's files first. Such a view is sealed: see [View.Sealed].
//
// Elsewhere the view is a mirror: a copy in the cache, at another path. A command
// in it starts through a helper that denies it writes outside, where the system
// can. A mirror is not sealed, so code that nobody approved must not run in one.
package shadow
