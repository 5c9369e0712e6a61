package langserver

import (
	"testing"

	"pillion/editors/testenv"
)

func TestGoVetFindsCallersInOtherModulesOfAGoWork(t *testing.T) {
	r := newRig(t, files{
		"go.work":  "go 1.22\n\nuse (\n./a\n./b\n)\n",
		"a/go.mod": "module a\n\ngo 1.22\n",
		"a/a.go":   "package a\n\nfunc F(int) {}\n",
		"b/go.mod": "module b\n\ngo 1.22\n",
		"b/b.go":   "package b\n\nimport \"a\"\n\nfunc G() { a.F(1) }\n",
	}, map[string]Server{"go": {Command: testenv.Need(t, "go")}})
	r.want("a caller breaks", files{"a/a.go": "package a\n\nfunc F() {}\n"}, "b/b.go:5")
	r.want("harmless", files{"a/a.go": "package a\n\nfunc F(any) {}\n"}, "clean")
}
