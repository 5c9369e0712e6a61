//go:build unix

package workspace

import "syscall"

// rawFile reads without an os.File, whose set-up takes more system calls than
// searching a small file does.
type rawFile int

func openRaw(abs string) (rawFile, error) {
	for {
		fd, err := syscall.Open(abs, syscall.O_RDONLY|syscall.O_CLOEXEC|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
		if err != syscall.EINTR {
			return rawFile(fd), err
		}
	}
}

// read returns 0 at the end of the file.
func (f rawFile) read(p []byte) (int, error) {
	for {
		if n, err := syscall.Read(int(f), p); err != syscall.EINTR {
			return n, err
		}
	}
}

func (f rawFile) Close() error { return syscall.Close(int(f)) }
