package browser

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// inherit gives the browser its pipes as handles, which a flag names.
func inherit(cmd *exec.Cmd, in, out *os.File) error {
	handles := []syscall.Handle{syscall.Handle(in.Fd()), syscall.Handle(out.Fd())}
	for _, handle := range handles {
		if err := syscall.SetHandleInformation(handle, syscall.HANDLE_FLAG_INHERIT, syscall.HANDLE_FLAG_INHERIT); err != nil {
			return err
		}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{AdditionalInheritedHandles: handles}
	cmd.Args = append(cmd.Args, fmt.Sprintf("--remote-debugging-io-pipes=%d,%d", handles[0], handles[1]))
	return nil
}

// profile is the browser's temporary folder.
type profile struct{ dir string }

// newProfile makes a folder for the browser's profile, and removes those of runs that were killed.
func newProfile() (*profile, error) {
	earlier, _ := filepath.Glob(filepath.Join(os.TempDir(), "pillion-page-*"))
	for _, dir := range earlier {
		info, err := os.Stat(dir)
		if err == nil && time.Since(info.ModTime()) > 2*DefaultTimeout {
			_ = os.RemoveAll(dir)
		}
	}
	dir, err := os.MkdirTemp("", "pillion-page-")
	return &profile{dir}, err
}

func (p *profile) remove() { removeFolder(p.dir) }
