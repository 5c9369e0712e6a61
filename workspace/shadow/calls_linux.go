package shadow

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Pillion calls its keeper by sending it one end of a new socket, along with a
// command's streams. On that socket it writes a request as JSON, and then any
// signals. The keeper sends back the files of its answer, and then the answer.

// request has one field set, or none to refresh the overlays.
type request struct {
	Build  *tree
	Launch *launch
	Port   int
}

type answer struct {
	Error string
	Exit  Exit
}

// keeperProcess is pillion's end of a keeper.
type keeperProcess struct {
	cmd     *exec.Cmd
	control *net.UnixConn
}

// startKeeper starts a keeper in new namespaces. It waits to be told what to build.
// If pillion dies, it removes the folder scratch, which need not be there yet.
func startKeeper(sealed bool, scratch string) (*keeperProcess, error) {
	control, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	socket := os.NewFile(uintptr(theirs), "socket")
	defer socket.Close()
	attr := &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID}
	if sealed {
		attr.Cloneflags |= unix.CLONE_NEWIPC
	}
	if uid, gid := os.Geteuid(), os.Getegid(); uid == 0 {
		attr.UidMappings, attr.GidMappings = everyID("/proc/self/uid_map"), everyID("/proc/self/gid_map")
		setgroups, _ := os.ReadFile("/proc/self/setgroups")
		attr.GidMappingsEnableSetgroups = strings.HasPrefix(string(setgroups), "allow")
	} else {
		// The user stays who they are, and the keeper borrows what its work takes.
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attr.AmbientCaps = []uintptr{
			unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN,
		}
	}
	env := []string{scratchVariable + "=" + scratch}
	cmd := &exec.Cmd{Path: "/proc/self/exe", Args: []string{keeperName}, Env: env, Dir: "/", ExtraFiles: []*os.File{socket}}
	cmd.SysProcAttr = attr
	if err := cmd.Start(); err != nil {
		control.Close()
		return nil, fmt.Errorf("%w: %w", errNoNamespaces, errors.Unwrap(err))
	}
	return &keeperProcess{cmd, control}, nil
}

// everyID maps each id that this process knows to itself.
func everyID(file string) []syscall.SysProcIDMap {
	data, _ := os.ReadFile(file)
	var ids []syscall.SysProcIDMap
	for line := range strings.Lines(string(data)) {
		var first, outside, count int
		if _, err := fmt.Sscan(line, &first, &outside, &count); err == nil {
			ids = append(ids, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: count})
		}
	}
	return ids
}

// close ends the keeper, and returns once the kernel has ended every process under it.
func (k *keeperProcess) close() {
	_ = k.cmd.Process.Kill()
	_ = k.cmd.Wait()
	k.control.Close() // last, or the keeper would take pillion for dead and remove what is to be kept
}

// call is a request whose answer has yet to be read.
type call struct{ conn *net.UnixConn }

func (k *keeperProcess) send(r request, streams ...int) (call, error) {
	conn, theirs, err := socketPair()
	if err != nil {
		return call{}, err
	}
	defer unix.Close(theirs)
	err = sendFiles(k.control, append([]int{theirs}, streams...)...)
	if err == nil {
		err = json.NewEncoder(conn).Encode(r)
	}
	if err != nil {
		conn.Close()
		return call{}, fmt.Errorf("%w: %w", ErrClosed, err)
	}
	return call{conn}, nil
}

// answer waits for the end of the call. The caller closes the files.
func (c call) answer() (a answer, files []int, err error) {
	defer c.conn.Close()
	files, err = receiveFiles(c.conn)
	if err == nil {
		err = json.NewDecoder(c.conn).Decode(&a)
	}
	if err != nil {
		closeDescriptors(files)
		return a, nil, fmt.Errorf("%w: %w", ErrClosed, err)
	}
	if a.Error != "" {
		return a, nil, errors.New(a.Error)
	}
	return a, files, nil
}

// ask makes a call and waits for it.
func (k *keeperProcess) ask(r request) (files []int, err error) {
	c, err := k.send(r)
	if err != nil {
		return nil, err
	}
	_, files, err = c.answer()
	return files, err
}

// keptChild is a command that the keeper runs.
type keptChild struct {
	call
	terminal *os.File // if it has one
}

func (c keptChild) stop() { _ = json.NewEncoder(c.conn).Encode(unix.SIGTERM) }
func (c keptChild) kill() { _ = json.NewEncoder(c.conn).Encode(unix.SIGKILL) }

func (c keptChild) wait() (Exit, error) {
	a, _, err := c.answer()
	if c.terminal != nil {
		reclaim(c.terminal)
	}
	return a.Exit, err
}

// reclaim makes pillion the terminal's foreground again. An interactive shell
// cannot hand it back, since pillion's group has no number in its namespace.
func reclaim(terminal *os.File) {
	foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	if err != nil || foreground == unix.Getpgrp() || unix.Kill(-foreground, 0) == nil {
		return
	}
	signal.Ignore(unix.SIGTTOU)
	defer signal.Reset(unix.SIGTTOU)
	_ = unix.IoctlSetPointerInt(int(terminal.Fd()), unix.TIOCSPGRP, unix.Getpgrp())
}

func socketPair() (ours *net.UnixConn, theirs int, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, 0, err
	}
	ours, err = unixConn(pair[0])
	if err != nil {
		unix.Close(pair[1])
	}
	return ours, pair[1], err
}

// socketConn takes over a socket's descriptor.
func socketConn(fd int) (net.Conn, error) {
	file := os.NewFile(uintptr(fd), "socket")
	defer file.Close()
	return net.FileConn(file)
}

func unixConn(fd int) (*net.UnixConn, error) {
	conn, err := socketConn(fd)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}

// sendFiles sends one byte, with the descriptors attached.
func sendFiles(conn *net.UnixConn, files ...int) error {
	_, _, err := conn.WriteMsgUnix([]byte{0}, unix.UnixRights(files...), nil)
	return err
}

func receiveFiles(conn *net.UnixConn) ([]int, error) {
	const mostFiles, descriptorSize = 4, 4
	attached := make([]byte, unix.CmsgSpace(mostFiles*descriptorSize))
	_, size, _, _, err := conn.ReadMsgUnix(make([]byte, 1), attached)
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(attached[:size])
	if err != nil || len(messages) == 0 {
		return nil, err
	}
	return unix.ParseUnixRights(&messages[0])
}

func closeDescriptors(files []int) {
	for _, fd := range files {
		unix.Close(fd)
	}
}
