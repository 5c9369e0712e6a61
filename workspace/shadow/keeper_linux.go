package shadow

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"pillion/workspace"
)

// This file runs in the keeper, the first process of an overlay's namespaces.

// keeperName is the argv[0] under which this executable is the keeper.
const keeperName = "pillion-shadow-keeper"

// scratchVariable names the view's folder to the keeper.
const scratchVariable = "PILLION_SCRATCH"

func init() {
	if len(os.Args) == 1 && os.Args[0] == keeperName {
		keep()
		os.Exit(0)
	}
}

type keeper struct {
	overlays []int // the root folder of each
	// Capabilities and the network belong to a thread, so commands are forked from
	// one of these two. Only the second has the machine's network.
	offline, online chan func()

	mu      sync.Mutex
	waiting map[int]chan unix.WaitStatus // by process id
	remains remains
}

// keep serves calls until pillion kills it, or dies.
func keep() {
	const inherited = 3
	control, err := unixConn(inherited)
	if err != nil {
		return
	}
	// The keeper shares pillion's terminal, whose signals are not meant for it.
	signal.Notify(make(chan os.Signal, 1), unix.SIGINT, unix.SIGQUIT, unix.SIGHUP, unix.SIGTERM)
	k := &keeper{waiting: map[int]chan unix.WaitStatus{}, remains: remainsOf(os.Getenv(scratchVariable))}
	exits := make(chan os.Signal, 1)
	signal.Notify(exits, unix.SIGCHLD)
	go k.reap(exits)
	for {
		files, err := receiveFiles(control)
		if err != nil || len(files) == 0 {
			k.mu.Lock() // for good, so that no command starts
			k.remains.remove()
			return
		}
		go k.serve(files[0], files[1:])
	}
}

// serve answers one call, which has a socket of its own.
func (k *keeper) serve(socket int, streams []int) {
	conn, err := unixConn(socket)
	if err != nil {
		return
	}
	defer conn.Close()
	var request request
	decoder := json.NewDecoder(conn)
	if decoder.Decode(&request) != nil {
		return
	}
	var answer answer
	var files []int
	switch {
	case request.Build != nil:
		files, err = k.build(*request.Build)
	case request.Launch != nil:
		answer.Exit = k.run(*request.Launch, streams, decoder)
	case request.Port != 0:
		files, err = k.connect(request.Port)
	default:
		err = k.refresh()
	}
	if err != nil {
		answer.Error = err.Error()
	}
	if sendFiles(conn, files...) == nil {
		_ = json.NewEncoder(conn).Encode(answer) // pillion may have stopped waiting
	}
	closeDescriptors(files)
}

// build makes the file tree and the threads, and returns the repository's folder.
func (k *keeper) build(t tree) (files []int, err error) {
	offline := make(chan error, 1)
	go func() {
		var err error
		k.offline, err = commandThread(true, t.Sealed)
		offline <- err
	}()
	k.mu.Lock() // or a folder could be made in one that is being removed
	k.overlays, err = t.enter()
	if err == nil {
		k.remains.mounts = t.Mounts[1:]
	}
	k.mu.Unlock()
	if err != nil {
		return nil, err
	}
	k.online, err = commandThread(false, t.Sealed)
	if err = errors.Join(err, <-offline); err != nil {
		return nil, err
	}
	// This closes /proc/1 to commands, which run as the same user.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return nil, err
	}
	top, err := unix.Open(t.Top, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return []int{top}, nil
}

// refresh makes the overlays forget the names that they have looked up, so that
// they show files which have since been made, replaced or removed below them.
func (k *keeper) refresh() error {
	for _, root := range k.overlays {
		fd, err := unix.Fspick(root, "", unix.FSPICK_EMPTY_PATH|unix.FSPICK_CLOEXEC)
		if err != nil {
			return err
		}
		err = unix.FsconfigReconfigure(fd)
		unix.Close(fd)
		if err != nil {
			return err
		}
	}
	return nil
}

// commandThread starts a thread whose children can change no mount, and returns how to give it work.
func commandThread(offline, sealed bool) (chan func(), error) {
	work, ready := make(chan func()), make(chan error)
	go func() {
		runtime.LockOSThread()
		var err error
		if offline {
			err = ownLoopback()
		}
		if sealed {
			_, _ = unix.KeyctlInt(unix.KEYCTL_JOIN_SESSION_KEYRING, 0, 0, 0, 0) // leaves the user's, where there is one
		}
		ready <- errors.Join(err, dropCapabilities())
		for do := range work {
			do()
		}
	}()
	return work, <-ready
}

// on runs do on one of the threads.
func on(thread chan func(), do func()) {
	done := make(chan struct{})
	thread <- func() {
		defer close(done)
		do()
	}
	<-done
}

// ownLoopback moves the thread to a network that has only a loopback.
func ownLoopback() error {
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		return fmt.Errorf("making a network: %w", err)
	}
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, loopback)
}

// dropCapabilities leaves an ordinary user's commands none, and root's those for everyday work on files.
func dropCapabilities() error {
	kept := []int{
		unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_FSETID, unix.CAP_KILL,
		unix.CAP_SETGID, unix.CAP_SETUID, unix.CAP_SETFCAP, unix.CAP_NET_BIND_SERVICE,
	}
	for capability := range 64 {
		if slices.Contains(kept, capability) {
			continue
		}
		err := unix.Prctl(unix.PR_CAPBSET_DROP, uintptr(capability), 0, 0, 0)
		if errors.Is(err, unix.EINVAL) { // past the kernel's last
			break
		}
		if err != nil {
			return fmt.Errorf("dropping capabilities: %w", err)
		}
	}
	// With no new privileges, a program keeps no more than this thread is permitted.
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if os.Geteuid() == 0 {
		for _, capability := range kept {
			sets[0].Permitted |= 1 << capability
		}
		sets[0].Effective = sets[0].Permitted
	}
	return errors.Join(unix.Capset(&header, &sets[0]), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
}

// run runs a command to its end, and passes on the signals that pillion sends meanwhile.
func (k *keeper) run(l launch, streams []int, signals *json.Decoder) Exit {
	pid, exited, err := k.fork(l, streams)
	if err != nil {
		defer closeDescriptors(streams)
		_, _ = unix.Write(streams[2], []byte(err.Error()+"\n"))
		if errors.Is(err, errNotFound) {
			return Exit{ExitCode: exitNotFound}
		}
		return Exit{ExitCode: exitNotRun}
	}
	closeDescriptors(streams)
	target := -pid
	if l.Terminal {
		target = pid
	}
	go func() {
		var number unix.Signal
		for signals.Decode(&number) == nil {
			_ = unix.Kill(target, number)
		}
	}()
	status := <-exited
	exit := Exit{ExitCode: status.ExitStatus(), LeftRunning: unix.Kill(target, unix.SIGKILL) == nil}
	if status.Signaled() {
		exit.ExitCode = 128 + int(status.Signal())
	}
	return exit
}

var errNotFound = errors.New("command not found")

func (k *keeper) fork(l launch, streams []int) (pid int, exited chan unix.WaitStatus, err error) {
	if _, err := os.Stat(l.Dir); err != nil {
		return 0, nil, err
	}
	program, found := lookPath(l)
	if !found {
		return 0, nil, fmt.Errorf("%s: %w", l.Argv[0], errNotFound)
	}
	attr := &syscall.ProcAttr{
		Dir: l.Dir, Env: l.Env, Files: []uintptr{uintptr(streams[0]), uintptr(streams[1]), uintptr(streams[2])},
		// In a view of its own, a command that opens /dev/tty to prompt fails at once.
		Sys: &syscall.SysProcAttr{Setsid: !l.Terminal},
	}
	thread := k.offline
	if l.Network {
		thread = k.online
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	on(thread, func() { pid, err = syscall.ForkExec(program, l.Argv, attr) })
	if err != nil {
		return 0, nil, fmt.Errorf("%s: %w", l.Argv[0], err)
	}
	k.waiting[pid] = make(chan unix.WaitStatus, 1)
	return pid, k.waiting[pid], nil
}

// lookPath finds a command's program by the command's own PATH and folder.
func lookPath(l launch) (string, bool) {
	from := func(path string) string { return workspace.PathFrom(l.Dir, path) }
	if strings.Contains(l.Argv[0], "/") {
		return from(l.Argv[0]), exists(from(l.Argv[0]))
	}
	for _, dir := range filepath.SplitList(getenv(l.Env, "PATH")) {
		if program, err := exec.LookPath(from(filepath.Join(dir, l.Argv[0]))); err == nil {
			return program, true
		}
	}
	return "", false
}

// reap collects every process that exits, orphans included.
func (k *keeper) reap(exits <-chan os.Signal) {
	for range exits {
		k.mu.Lock()
		for {
			var status unix.WaitStatus
			pid, _ := unix.Wait4(-1, &status, unix.WNOHANG, nil)
			if pid <= 0 {
				break
			}
			if exited, ok := k.waiting[pid]; ok {
				exited <- status
				delete(k.waiting, pid)
			}
		}
		k.mu.Unlock()
	}
}

// connect returns a socket that is connected to a port on the commands' loopback.
func (k *keeper) connect(port int) (files []int, err error) {
	for _, to := range []struct {
		family  int
		address unix.Sockaddr
	}{
		{unix.AF_INET, &unix.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}},
		{unix.AF_INET6, &unix.SockaddrInet6{Port: port, Addr: [16]byte(net.IPv6loopback)}},
	} {
		var fd int
		on(k.offline, func() { fd, err = unix.Socket(to.family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0) })
		if err != nil {
			continue
		}
		if unix.Connect(fd, to.address) == nil {
			return []int{fd}, nil
		}
		unix.Close(fd)
	}
	return nil, fmt.Errorf("nothing in the shadow listens on port %d", port)
}
