package proposal

import (
	"os"
	"testing"
	"time"

	"pillion/workspace"
)

func TestAPictureIsKeptWhileAProposalNamesIt(t *testing.T) {
	store := OpenStore(t.TempDir())
	ws, err := workspace.Open(t.TempDir(), workspace.Options{})
	if err != nil {
		t.Fatal(err)
	}
	d := ws.NewDraft()
	if err := d.Write("index.html", "<p>new\n"); err != nil {
		t.Fatal(err)
	}
	named, _ := store.SavePicture([]byte("named"))
	forgotten, _ := store.SavePicture([]byte("forgotten"))
	if _, err := store.Create(d, Meta{Pictures: []Picture{{Page: "index.html", After: named}}}); err != nil {
		t.Fatal(err)
	}
	if err := store.Prune(time.Now().Add(2 * KeepFor)); err != nil {
		t.Fatal(err)
	}
	if data, _ := os.ReadFile(named); string(data) != "named" {
		t.Error("the pending proposal's picture is gone")
	}
	if _, err := os.Stat(forgotten); err == nil {
		t.Error("a picture that nothing names was kept")
	}
}
