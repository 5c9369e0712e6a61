package syntax

import (
	"fmt"
	"go/ast"
	goparser "go/parser"
	"go/token"
	"strings"
	"unicode"
	"unicode/utf8"
)

// parseGoTest checks a Go test file. It also refuses a test whose signature go test would, which
// is no error to the compiler or to gopls.
func parseGoTest(text string) *Error {
	positions := token.NewFileSet()
	file, err := goparser.ParseFile(positions, "", text, goparser.SkipObjectResolution)
	if err != nil {
		return parseGo(text)
	}
	for _, declaration := range file.Decls {
		function, ok := declaration.(*ast.FuncDecl)
		if !ok || function.Recv != nil {
			continue
		}
		name := function.Name.Name
		want := testParameter(name)
		if want == "" || takesOnly(function.Type, want) || name == "TestMain" && takesOnly(function.Type, "T") {
			continue
		}
		message := fmt.Sprintf("%s must take only a *testing.%s, and return nothing", name, want)
		return &Error{positions.Position(function.Pos()).Line, message}
	}
	return nil
}

// testParameter returns the type in package testing that go test passes to a function of this name, or "".
func testParameter(name string) string {
	if name == "TestMain" {
		return "M"
	}
	for _, prefix := range []string{"Test", "Benchmark", "Fuzz"} {
		rest, hasPrefix := strings.CutPrefix(name, prefix)
		if next, _ := utf8.DecodeRuneInString(rest); hasPrefix && !unicode.IsLower(next) {
			return prefix[:1]
		}
	}
	return ""
}

// takesOnly reports whether a function has one parameter, a pointer to a type of that name in any package, and no result.
func takesOnly(function *ast.FuncType, typeName string) bool {
	if function.Params.NumFields() != 1 || function.Results.NumFields() > 0 || function.TypeParams.NumFields() > 0 {
		return false
	}
	pointer, ok := function.Params.List[0].Type.(*ast.StarExpr)
	if !ok {
		return false
	}
	switch target := pointer.X.(type) {
	case *ast.SelectorExpr:
		return target.Sel.Name == typeName
	case *ast.Ident:
		return target.Name == typeName
	}
	return false
}
