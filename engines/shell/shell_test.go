//go:build unix

package shell

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/proc"
	"pillion/workspace"
	"pillion/workspace/shadow"
)

func TestOnlyTheUsersCommandKeepsItsWorkWhenTimeRunsOut(t *testing.T) {
	for forModel, want := range map[bool]string{false: "[half]", true: "[]"} {
		home, env := testenv.Environ(t)
		ws, err := workspace.Open(testenv.TempDir(t), workspace.Options{})
		if err != nil {
			t.Fatal(err)
		}
		ctx, timeOut := context.WithCancelCause(t.Context())
		output, input := io.Pipe()
		go func() {
			_, _ = bufio.NewReader(output).ReadString('\n')
			timeOut(proc.ErrTimeout)
			output.Close()
		}()
		c := shadow.Command{Script: "echo x > half; echo written; sleep 600", Env: env, Output: input, ForModel: forModel, Harvest: true}
		o, err := Run(ctx, shadow.New(ws, home, shadow.Auto), ws.NewDraft(), c, Limits{MaxOutput: 100})
		if err != nil || !o.TimedOut || fmt.Sprint(o.Changed) != want {
			t.Errorf("for a model = %v: got %+v, %v", forModel, o, err)
		}
	}
}
