//go:build linux || darwin

package txn

import (
	"maps"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// canReplaceByRename gives fresh the owner of old, and reports whether renaming it over
// old would then change nothing but the content: no hard link would be left
// behind, and no owner, ACL or extended attribute.
func canReplaceByRename(fresh, old *os.File) bool {
	var st unix.Stat_t
	return unix.Fstat(int(old.Fd()), &st) == nil && fresh.Chown(int(st.Uid), int(st.Gid)) == nil &&
		st.Nlink == 1 && maps.Equal(attributes(fresh), attributes(old))
}

// attributes returns the extended attributes of f that this user can see.
func attributes(f *os.File) map[string]string {
	read := func(get func([]byte) (int, error)) string {
		size, _ := get(nil) // a file system without attributes has none to keep
		if size <= 0 {
			return ""
		}
		data := make([]byte, size)
		size, _ = get(data)
		return string(data[:max(size, 0)])
	}
	fd, all := int(f.Fd()), map[string]string{}
	names := read(func(to []byte) (int, error) { return unix.Flistxattr(fd, to) })
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == 0 }) {
		all[name] = read(func(to []byte) (int, error) { return unix.Fgetxattr(fd, name, to) })
	}
	return all
}
