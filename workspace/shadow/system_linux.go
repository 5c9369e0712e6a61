package shadow

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"pillion/workspace"
)

const guardName = "Landlock"

// canConfine wants Landlock's second version (Linux 5.19): the first forbids
// moving a file between folders, which build tools need.
func canConfine() bool {
	version, err := ll.LandlockGetABIVersion()
	return err == nil && version >= 2
}

// self still names this program after an upgrade has replaced its file.
func self() (string, error) { return "/proc/self/exe", nil }

func enter(p plan) error {
	if !p.Confine {
		return nil
	}
	if err := confine(p); err != nil {
		return fmt.Errorf("applying Landlock: %w", err)
	}
	return nil
}

func become(_ plan, program string, argv []string) error {
	return syscall.Exec(program, argv, os.Environ())
}

func confine(p plan) error {
	onFiles := landlock.AccessFSSet(ll.AccessFSWriteFile)
	if version, _ := ll.LandlockGetABIVersion(); version >= 3 {
		onFiles |= ll.AccessFSTruncate
	}
	onFolders := onFiles | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile | ll.AccessFSMakeChar | ll.AccessFSMakeDir |
		ll.AccessFSMakeReg | ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeBlock | ll.AccessFSMakeSym | ll.AccessFSRefer

	if err := allowOnly(p.Writable, p.Protected, onFiles, onFolders); err != nil || !p.Guest {
		return err
	}

	readable, denied := slices.Concat([]string{"/"}, p.Readable, p.Writable), p.Secrets
	// A home folder inside a temporary one stays open, or new temporary files could not be read back.
	if p.Private != "" && !slices.ContainsFunc(p.Writable, func(dir string) bool { return workspace.Within(dir, p.Private) }) {
		denied = append(denied, p.Private)
	}
	return allowOnly(readable, denied, ll.AccessFSReadFile, ll.AccessFSReadFile|ll.AccessFSRefer)
}

// allowOnly denies some kinds of access, but for under the allowed paths. Where
// an allowed and a denied path lie one in the other, the inner one decides.
func allowOnly(allowed, denied []string, onFiles, onFolders landlock.AccessFSSet) error {
	var rules []landlock.Rule
	// Landlock can only grant whole trees. Around a denied path, it is given
	// the neighbours instead of the folder that holds them.
	var grant func(path string)
	grant = func(path string) {
		info, err := os.Lstat(path)
		switch {
		case err != nil || info.Mode()&fs.ModeSymlink != 0 || slices.Contains(denied, path):
		case !info.IsDir():
			rules = append(rules, landlock.PathAccess(onFiles, path).IgnoreIfMissing())
		case slices.ContainsFunc(denied, func(inner string) bool { return workspace.Within(path, inner) }):
			for _, e := range readDir(path) {
				grant(filepath.Join(path, e.Name()))
			}
		default:
			rules = append(rules, landlock.PathAccess(onFolders, path).IgnoreIfMissing())
		}
	}
	for _, path := range allowed {
		grant(path)
	}
	return landlock.Config{HandledAccessFS: onFolders}.RestrictPaths(rules...)
}

func identity(info fs.FileInfo) (changed int64, inode uint64) {
	st := info.Sys().(*syscall.Stat_t)
	return st.Ctim.Nano(), st.Ino
}

// clone leaves it to io.Copy, whose copy_file_range shares the data where the
// file system can.
func clone(_, _ string) bool { return false }
