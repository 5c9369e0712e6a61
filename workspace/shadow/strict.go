package shadow

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// strictOptions allows for an sh without pipefail.
	strictOptions = "set -e; (set -o pipefail) 2>/dev/null && set -o pipefail; "
	// failAgain fails if the statement before it did, in a way that set -e acts on.
	failAgain = "(exit $?)"
	// allowBrokenPipe runs its STAGE, which may end by SIGPIPE because the next has read enough.
	allowBrokenPipe = "(set +e; (set -e; STAGE); status=$?; exit $((status == 141 ? 0 : status)))"
	// forgetJobs, noteJob and waitForJobs stand in for a bare wait, which succeeds whatever the jobs did.
	forgetJobs  = "pillion_jobs="
	noteJob     = `pillion_jobs="${pillion_jobs-} $!"`
	waitForJobs = "{ pillion_status=0; for pillion_job in ${pillion_jobs-}; do wait $pillion_job || pillion_status=$?; done; " +
		forgetJobs + "; (exit $pillion_status); }"
)

// strictly returns a script that fails when any line or any part of a pipeline does.
// set -e alone overlooks `a && b` and `! a`, and pipefail alone fails `yes | head -1`.
func strictly(script string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return strictOptions + script // for the shell to complain about
	}
	nodes := slices.Collect(syntax.Preorder(file))
	changed := failWithJobs(nodes)
	for _, node := range nodes {
		if pipe, ok := node.(*syntax.BinaryCmd); ok && isPipe(pipe) {
			wrapLastStage(&pipe.X)
			changed = true
		}
		if body := bodyOf(node); body != nil && slices.ContainsFunc(*body, overlooked) {
			*body = withFailAgain(*body)
			changed = true
		}
	}
	var printed strings.Builder
	if !changed || syntax.NewPrinter().Print(&printed, file) != nil {
		return strictOptions + script
	}
	return strictOptions + printed.String()
}

func isPipe(cmd *syntax.BinaryCmd) bool { return cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll }

// wrapLastStage puts a statement, or the end of it if it is a pipeline itself, in allowBrokenPipe.
func wrapLastStage(stmt **syntax.Stmt) {
	if pipe, ok := (*stmt).Cmd.(*syntax.BinaryCmd); ok && isPipe(pipe) {
		wrapLastStage(&pipe.Y)
		return
	}
	wrapper := statement(allowBrokenPipe)
	inner := wrapper.Cmd.(*syntax.Subshell).Stmts[1].Cmd.(*syntax.Subshell)
	inner.Stmts[1] = *stmt
	*stmt = wrapper
}

// bodyOf returns the statements that a node runs one after the other, if it has any.
func bodyOf(node syntax.Node) *[]*syntax.Stmt {
	switch node := node.(type) {
	case *syntax.File:
		return &node.Stmts
	case *syntax.Block:
		return &node.Stmts
	case *syntax.Subshell:
		return &node.Stmts
	case *syntax.IfClause:
		return &node.Then
	case *syntax.ForClause:
		return &node.Do
	case *syntax.WhileClause:
		return &node.Do
	case *syntax.CaseItem:
		return &node.Stmts
	}
	return nil
}

func withFailAgain(body []*syntax.Stmt) []*syntax.Stmt {
	var all []*syntax.Stmt
	for _, stmt := range body {
		if !overlooked(stmt) {
			all = append(all, stmt)
			continue
		}
		all = append(all, splitAfterBodies(stmt)...)
		all = append(all, statement(failAgain))
	}
	return all
}

// splitAfterBodies turns `LOOP && b` into `LOOP; (exit $?) && b`, and likewise for any other
// command with a body. Before an &&, set -e is off for all of that body's lines.
func splitAfterBodies(stmt *syntax.Stmt) []*syntax.Stmt {
	list, ok := stmt.Cmd.(*syntax.BinaryCmd)
	if !ok || list.Op != syntax.AndStmt || stmt.Background || !hasBody(list.X) {
		return []*syntax.Stmt{stmt}
	}
	first := splitAfterBodies(list.X)
	list.X = statement(failAgain)
	return append(first, stmt)
}

func hasBody(stmt *syntax.Stmt) bool {
	for node := range syntax.Preorder(stmt) {
		if bodyOf(node) != nil {
			return true
		}
	}
	return false
}

// failWithJobs has each bare wait fail if a job did, and reports whether there is one.
// A script that names a job, to wait for it or to kill it, sees to their statuses itself.
func failWithJobs(nodes []syntax.Node) bool {
	var waits []*syntax.Stmt
	for _, node := range nodes {
		stmt, ok := node.(*syntax.Stmt)
		if !ok {
			continue
		}
		switch name, args := callOf(stmt); {
		case name == "wait" && args == 0:
			waits = append(waits, stmt)
		case name == "wait", name == "kill", name == "pkill":
			return false
		}
	}
	if len(waits) == 0 {
		return false
	}
	for _, wait := range waits {
		wait.Cmd = statement(waitForJobs).Cmd
	}
	for _, node := range nodes {
		if body := bodyOf(node); body != nil {
			*body = withJobsNoted(*body)
		}
		if subshell, ok := node.(*syntax.Subshell); ok { // it cannot wait for its parent's jobs
			subshell.Stmts = slices.Insert(subshell.Stmts, 0, statement(forgetJobs))
		}
	}
	return true
}

func withJobsNoted(body []*syntax.Stmt) []*syntax.Stmt {
	var all []*syntax.Stmt
	for _, stmt := range body {
		all = append(all, stmt)
		if stmt.Background {
			all = append(all, statement(noteJob))
		}
	}
	return all
}

// callOf returns the command that a statement calls, or "", and the number of its arguments.
func callOf(stmt *syntax.Stmt) (name string, args int) {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return "", 0
	}
	return call.Args[0].Lit(), len(call.Args) - 1
}

// overlooked reports whether set -e would go on after stmt has failed. A line such
// as `done && break` is a branch, and no failure.
func overlooked(stmt *syntax.Stmt) bool {
	list, ok := stmt.Cmd.(*syntax.BinaryCmd)
	if !ok || isPipe(list) {
		return stmt.Negated
	}
	last := list.Y
	if block, ok := last.Cmd.(*syntax.Block); ok && len(block.Stmts) > 0 {
		last = block.Stmts[len(block.Stmts)-1]
	}
	name, _ := callOf(last)
	return !slices.Contains([]string{"break", "continue", "return", "exit"}, name)
}

// statement parses one of the constants above.
func statement(text string) *syntax.Stmt {
	file, _ := syntax.NewParser().Parse(strings.NewReader(text), "")
	return file.Stmts[0]
}
