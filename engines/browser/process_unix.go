//go:build unix

package browser

import (
	"io"
	"os"
	"os/exec"
	"syscall"
)

// inherit gives the browser its pipes as descriptors 3 and 4.
func inherit(cmd *exec.Cmd, in, out *os.File) error {
	cmd.ExtraFiles = []*os.File{in, out}
	return nil
}

// profile is the browser's temporary folder.
type profile struct {
	dir      string
	janitor  *exec.Cmd
	lifeline io.Closer
}

// sweep removes a folder once its input ends, which the kernel sees to however
// we die. It goes round again for what the dying browser still writes.
const sweep = `read -r _; for _ in 1 2 3; do rm -rf -- "$1"; sleep 1; done`

// maxTempPath leaves room for the socket that the browser makes in its profile,
// whose whole path may have about a hundred bytes.
const maxTempPath = 32

func newProfile() (*profile, error) {
	parent := os.TempDir()
	if len(parent) > maxTempPath {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, "pillion-page-")
	if err != nil {
		return nil, err
	}
	janitor := exec.Command("/bin/sh", "-c", sweep, "pillion-janitor", dir)
	janitor.Dir = "/"
	janitor.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	janitor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	lifeline, err := janitor.StdinPipe()
	if err == nil {
		err = janitor.Start()
	}
	if err != nil {
		_ = os.Remove(dir)
		return nil, err
	}
	return &profile{dir: dir, janitor: janitor, lifeline: lifeline}, nil
}

func (p *profile) remove() {
	if removeFolder(p.dir) {
		_ = p.janitor.Process.Kill()
	}
	p.lifeline.Close()
	_ = p.janitor.Wait() // it was killed, or has done what it could
}
