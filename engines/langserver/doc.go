// Package langserver says which errors a draft adds, by asking the language
// servers and compilers that the user has installed. It also finds and renames
// symbols with them.
//
// The programs run in a Place, where the draft's files are real. A verdict goes
// like this:
//
//  1. Each changed file is parsed, if package syntax knows its format.
//  2. The place is made to hold the draft, and each running server is told which
//     files differ from what it last saw.
//  3. One program for each language is asked about the changed files and those that
//     depend on them. Every way of asking is a barrier: the answer comes only when
//     the program has dealt with the new text. Nothing here waits for a quiet moment.
//  4. If there are errors, the same is asked without the draft, and those that
//     were there already are taken away.
//
// Whatever goes wrong on the way makes files unchecked, never clean.
//
// languages.go has the table of languages, and servers.go and compilers.go say how
// each program is asked. A Pool keeps the servers of one workspace running.
package langserver
