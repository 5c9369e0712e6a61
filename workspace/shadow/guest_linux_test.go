package shadow

import (
	"os"
	"os/exec"
	"path/filepath"
	"pillion/workspace"
	"testing"
)

func TestAGuestReadsOnlyWhatItIsShownOfTheHomeFolder(t *testing.T) {
	if !canConfine() {
		t.Skip("this kernel has no Landlock")
	}
	home := workspace.RealPath(t.TempDir())
	for _, name := range []string{"keys", "shown"} {
		if err := os.WriteFile(filepath.Join(home, name), []byte(name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	p := plan{Dir: home, Confine: true, Guest: true, Private: home, Readable: []string{filepath.Join(home, "shown")}}
	cmd := &exec.Cmd{}
	if err := p.invoke(cmd, []string{"cat", "keys", "shown"}); err != nil {
		t.Fatal(err)
	}
	if read, _ := cmd.Output(); string(read) != "shown" {
		t.Errorf("it read %q", read)
	}
}
