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
)

// strictly returns a script that fails when any line or any part of a pipeline does.
// set -e alone overlooks `a && b` and `! a`, and pipefail alone fails `yes | head -1`.
func strictly(script string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return strictOptions + script // for the shell to complain about
	}
	changed := false
	for _, node := range slices.Collect(syntax.Preorder(file)) {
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
		all = append(all, stmt)
		if overlooked(stmt) {
			all = append(all, statement(failAgain))
		}
	}
	return all
}

// overlooked reports whether set -e would go on after stmt has failed. A line such
// as `done && break` is a branch, and no failure.
func overlooked(stmt *syntax.Stmt) bool {
	list, ok := stmt.Cmd.(*syntax.BinaryCmd)
	if !ok || isPipe(list) {
		return stmt.Negated
	}
	call, ok := list.Y.Cmd.(*syntax.CallExpr)
	branches := ok && len(call.Args) > 0 && slices.Contains([]string{"break", "continue", "return", "exit"}, call.Args[0].Lit())
	return !branches
}

// statement parses one of the constants above.
func statement(text string) *syntax.Stmt {
	file, _ := syntax.NewParser().Parse(strings.NewReader(text), "")
	return file.Stmts[0]
}
