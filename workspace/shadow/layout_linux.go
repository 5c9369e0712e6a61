package shadow

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"pillion/workspace"
)

// layout decides what an overlay's commands see, and prepares the folders for it.
type layout struct {
	*overlay
	places
	tree
	err error // the first failure to prepare something
}

// layOut returns the tree for a view, but for what only a survey can tell.
func (o *overlay) layOut(ctx context.Context) *layout {
	l := &layout{overlay: o, places: o.places()}
	l.tree = tree{Root: l.folder("root"), Top: o.shadow.top, Sealed: !o.options.User, Links: map[string]string{}}
	l.file("empty-file", "")
	if o.options.User {
		l.showAll()
	} else {
		l.showToolchains(ctx)
	}
	l.Mounts = append(l.Mounts, mount{Kind: processes, Path: "/proc", Required: true})
	l.layerCaches()
	if !o.options.User {
		l.hide(filepath.Join(l.at("npm_config_cache", ".npm"), "_logs")) // they quote the command lines of other projects
	}
	for _, path := range o.options.Writable {
		if real := l.follow(path); exists(real) && !overlap(l.Top, real) {
			l.Mounts = append(l.Mounts, mount{Path: real, Source: real, Writable: true, Required: true})
		}
	}
	l.layerRepository()
	l.hideSockets()
	return l
}

// showAll shows the whole disk, read-only but for temporary folders and programs' own state.
func (l *layout) showAll() {
	l.Mounts = append(l.Mounts, mount{Path: "/", Source: "/"})
	for _, path := range l.outside(slices.Concat(l.temporary(), l.userState(), []string{"/dev"})) {
		l.Mounts = append(l.Mounts, mount{Path: path, Source: path, Writable: true})
	}
	// These tell clients on which port a daemon waits, which would work on the real files.
	l.hide(l.inGradle("daemon"), l.inHome(".m2/mvnd/registry"), l.inData("kotlin/daemon"), l.inHome(".kotlin/daemon"))
	l.hide(l.inCache("rubocop_cache/server"), l.inHome(".eslint_d"), l.inHome(".prettierd"))
	l.hide(glob(getenv(l.env, "XDG_RUNTIME_DIR"), ".eslint_d")...)
	l.hide(glob(getenv(l.env, "XDG_RUNTIME_DIR"), "*prettierd")...)
}

// showToolchains starts from nothing, and adds the system, toolchains, and a home folder and /tmp of the view's own.
func (l *layout) showToolchains(ctx context.Context) {
	l.Mounts = append(l.Mounts, mount{Kind: memory, Path: "/"})
	l.showDevices()
	for i, dir := range l.temporary() {
		if filepath.IsAbs(dir) && !workspace.Within(l.Top, workspace.RealPath(dir)) {
			private := l.folder(fmt.Sprint("tmp/", i))
			l.fail(os.Chmod(private, 0o777|fs.ModeSticky))
			l.Mounts = append(l.Mounts, mount{Path: l.follow(dir), Source: private, Writable: true})
		}
	}
	if filepath.IsAbs(l.home) && l.home != "/" && !workspace.Within(l.Top, workspace.RealPath(l.home)) {
		home := l.layered(l.follow(l.home), "")
		l.elsewhere = append(l.elsewhere, filepath.Join(home.Layer, "upper"))
		l.Mounts = append(l.Mounts, home)
	}

	neighbours := localDependencies(l.places.root, l.Top)
	var shown []string
	for _, path := range slices.Concat(systemFolders, []string{"/etc/resolv.conf"}, l.toolchains(l.options.Programs), neighbours) {
		shown = append(shown, l.follow(path))
	}
	for _, path := range outermost(l.outside(shown)) {
		l.show(path)
	}
	for _, path := range l.options.Readable {
		if real := l.follow(path); exists(real) && !workspace.Within(l.Top, real) {
			l.Mounts = append(l.Mounts, mount{Path: real, Source: real})
			neighbours = append(neighbours, real)
		}
	}
	for _, dir := range neighbours {
		l.hideSecretsIn(ctx, dir)
	}
	l.showSettings()
	// Root may read and write these without any capability.
	if os.Geteuid() == 0 {
		l.hide("/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssl/private")
		l.hide(glob("/etc/ssh", "*_key")...)
		for _, path := range []string{"/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus"} {
			l.Mounts = append(l.Mounts, mount{Kind: frozen, Path: path, Required: exists(path)})
		}
	}
}

func (l *layout) showDevices() {
	l.Mounts = append(l.Mounts, mount{Kind: terminals, Path: "/dev/pts"}, mount{Kind: memory, Path: "/dev/shm"})
	for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		l.Mounts = append(l.Mounts, mount{Path: "/dev/" + name, Source: "/dev/" + name})
	}
	l.Links["/dev/ptmx"] = "pts/ptmx"
	l.Links["/dev/fd"] = "/proc/self/fd"
	for i, name := range []string{"stdin", "stdout", "stderr"} {
		l.Links["/dev/"+name] = fmt.Sprint("/proc/self/fd/", i)
	}
}

// show adds a toolchain. If the user can install into it, so can a command, for as long as the view lasts.
func (l *layout) show(path string) {
	defer l.hideSecretsAtTopOf(path)
	info, err := os.Stat(path)
	installable := err == nil && info.IsDir() && path != "/etc" && path != "/sys" && unix.Access(path, unix.W_OK) == nil
	if installable {
		l.Mounts = append(l.Mounts, l.layered(path, path))
	} else {
		l.Mounts = append(l.Mounts, mount{Path: path, Source: path})
	}
}

// hideSecretsAtTopOf hides the likes of .env, since a folder on PATH may belong to another of the user's projects.
func (l *layout) hideSecretsAtTopOf(dir string) {
	if slices.Contains(systemFolders, dir) {
		return
	}
	for _, e := range readDir(dir) {
		if file := filepath.Join(dir, e.Name()); e.Type().IsRegular() && l.ws.SecretName(relative(l.ws.Root(), file)) {
			l.hide(file)
		}
	}
	l.hide(filepath.Join(dir, ".git", "config"), filepath.Join(dir, "credentials")) // the second is RubyGems'
}

// showSettings adds copies of the settings of build tools, without their logins.
func (l *layout) showSettings() {
	for i, path := range l.toolSettings() {
		data, err := os.ReadFile(path)
		if err == nil && filepath.IsAbs(path) && !workspace.Within(l.Top, workspace.RealPath(path)) {
			l.Mounts = append(l.Mounts, mount{Path: l.follow(path), Source: l.file(fmt.Sprint("settings-", i), withoutLogins(string(data)))})
		}
	}
	l.hide(l.inCargo("credentials.toml"), l.inCargo("credentials"))
}

// hideSecretsIn hides the secret files of a folder outside the repository.
func (l *layout) hideSecretsIn(ctx context.Context, dir string) {
	ws, err := workspace.Open(dir, workspace.Options{})
	if err != nil {
		return // it is a file
	}
	survey := surveyor{ws: ws, top: dir, secrets: true}
	found, err := survey.run(ctx)
	l.fail(err)
	for _, rel := range found.secrets {
		l.hide(filepath.Join(dir, rel))
	}
	for _, rel := range found.repositories {
		l.hide(filepath.Join(dir, rel, "config"))
	}
}

// hide puts something empty over each of the paths that the tree shows.
func (l *layout) hide(paths ...string) {
	for _, path := range l.outside(paths) {
		if !l.shows(path) {
			continue
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			l.Mounts = append(l.Mounts, mount{Kind: memory, Path: path, Required: true})
		} else {
			l.Mounts = append(l.Mounts, mount{Path: path, Source: filepath.Join(l.dir, "empty-file"), Required: true})
		}
	}
}

// shows reports whether the tree has the real file at path.
func (l *layout) shows(path string) bool {
	var innermost mount
	for _, m := range l.Mounts {
		if len(m.Path) >= len(innermost.Path) && workspace.Within(m.Path, path) {
			innermost = m
		}
	}
	return innermost.Source == innermost.Path && innermost.Path != ""
}

// hideSockets covers the sockets of running daemons, which even a read-only mount
// lets a command connect to. The user's own command keeps those for logins and the
// desktop, and a view with the network gets those of local databases.
func (l *layout) hideSockets() {
	const pathColumn = 7
	table, _ := os.ReadFile("/proc/net/unix")
	seen := map[string]bool{}
	for line := range strings.Lines(string(table)) {
		columns := strings.Fields(line)
		if len(columns) <= pathColumn || !filepath.IsAbs(columns[pathColumn]) {
			continue
		}
		path := strings.Join(columns[pathColumn:], " ")
		if seen[path] || l.options.User && (path == getenv(l.env, "SSH_AUTH_SOCK") || sessionSocket().MatchString(path)) {
			continue
		}
		seen[path] = true
		// Neither mount is required, since the socket may be gone by then.
		switch real := workspace.RealPath(path); {
		case l.options.Network && databaseSocket().MatchString(path):
			l.follow(path)
			l.follow("/var/run")
			l.Mounts = append(l.Mounts, mount{Path: real, Source: real})
		case l.shows(real) && exists(real):
			l.Mounts = append(l.Mounts, mount{Path: real, Source: filepath.Join(l.dir, "empty-file")})
		}
	}
}

// These match the sockets of servers that never work on a project's files.
var (
	sessionSocket  = pattern(`gnupg|keyring|ssh|1password|credential|/bus$|dbus|X11-unix|wayland|pulse|pipewire|/systemd/|nscd|/sss/|avahi`)
	databaseSocket = pattern(`/(\.s\.PGSQL\.\d+|(mysql|mariadb|redis|valkey|mongodb)[^/]*\.sock)$`)
)

// layerCaches lays an overlay on each cache, so that commands find it warm and leave it as it is.
func (l *layout) layerCaches() {
	seen := map[string]bool{}
	for _, cache := range l.caches() {
		path := l.follow(cache.dir)
		if seen[path] {
			continue
		}
		seen[path] = true
		if l.options.User {
			_ = os.MkdirAll(path, 0o755) // on the real disk, there must be a folder to mount on
		}
		lower := path
		if !exists(path) {
			lower = ""
		}
		layer := layerFor(l.layers(), path)
		if cache.lasting && l.lasting != "" {
			layer = layerFor(l.lasting, path)
			reconcile(layer, cache, lower)
		}
		l.Mounts = append(l.Mounts, l.layeredIn(layer, path, lower))
	}
}

// layerRepository lays the overlay that holds the draft, and keeps git's history from changing.
func (l *layout) layerRepository() {
	repository := l.layered(l.Top, l.Top)
	repository.Required = true
	l.upper = filepath.Join(repository.Layer, "upper")
	l.Mounts = append(l.Mounts, repository)
	for _, history := range histories(l.Top)[1:] {
		if workspace.Within(l.Top, history) {
			continue
		}
		m := l.layered(history, history)
		m.Required = true
		l.Mounts = append(l.Mounts, m)
		l.freezeHistory(m, ".")
	}
	if outer := enclosing(l.Top, ".git"); l.options.User && outer != "" && outer != l.Top {
		l.Mounts = append(l.Mounts, mount{Kind: frozen, Path: filepath.Join(outer, ".git")})
	}
	if !l.options.User {
		l.follow(filepath.Dir(l.ws.Abs("file"))) // the root as the user spells it
	}
}

// freezeHistory makes a .git inside an overlay read-only, and takes the logins out of its settings.
func (l *layout) freezeHistory(in mount, rel string) {
	history := filepath.Join(in.Path, rel)
	if info, err := os.Lstat(history); err != nil || info.Mode()&fs.ModeSymlink != 0 {
		return
	}
	l.Mounts = append(l.Mounts, mount{Kind: frozen, Path: history, Required: true})
	if l.options.User {
		return
	}
	for _, file := range append(glob(history, "modules", "*", "config"), filepath.Join(history, "config")) {
		data, _ := os.ReadFile(file)
		if clean := withoutLogins(string(data)); clean != string(data) {
			copied := filepath.Join(in.Layer, "upper", relative(in.Path, file))
			l.fail(errors.Join(os.MkdirAll(filepath.Dir(copied), 0o755), os.WriteFile(copied, []byte(clean), 0o600)))
		}
	}
}

// finish freezes the repositories that a survey found, and puts the mounts in order.
func (l *layout) finish(repositories []string) (tree, error) {
	for _, rel := range repositories {
		l.freezeHistory(mount{Path: l.Top, Layer: filepath.Dir(l.upper)}, rel)
		l.histories[rel] = true
	}
	slices.SortStableFunc(l.Mounts, func(a, b mount) int { return cmp.Compare(len(a.Path), len(b.Path)) })
	return l.tree, l.err
}

// layered prepares an overlay at path over the folder lower, which may be "" for none.
func (l *layout) layered(path, lower string) mount {
	return l.layeredIn(layerFor(l.layers(), path), path, lower)
}

// layerFor returns the folder in parent that holds the layer over path.
func layerFor(parent, path string) string {
	name := sha256.Sum256([]byte(path))
	return filepath.Join(parent, fmt.Sprintf("%x", name[:6]))
}

// layeredIn is layered with the folder that takes the changes.
func (l *layout) layeredIn(layer, path, lower string) mount {
	m := mount{Kind: layered, Path: path, Source: lower, Layer: layer}
	if _, prepared := l.uppers[path]; !prepared {
		l.fail(os.MkdirAll(filepath.Join(m.Layer, "work"), 0o700))
		if upper := filepath.Join(m.Layer, "upper"); !exists(upper) {
			l.fail(mkdirLike(upper, lower))
		}
	}
	l.uppers[path] = filepath.Join(m.Layer, "upper")
	if inherited, ok := l.inherited[path]; ok {
		m.Lower = append(m.Lower, inherited)
	}
	m.Lower = append(m.Lower, cmp.Or(lower, l.folder("empty")))
	return m
}

// follow returns a path without links, and has the tree repeat the links on the way. It need not exist.
func (l *layout) follow(path string) string {
	const mostLinks = 40
	real := "/"
	rest := strings.Split(path, "/")
	for links := 0; len(rest) > 0 && links < mostLinks; {
		next := filepath.Join(real, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(next)
		if err != nil {
			real = next
			continue
		}
		links++
		if l.Sealed && !workspace.Within(l.Top, next) {
			l.Links[next] = target
		}
		if filepath.IsAbs(target) {
			real = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return real
}

// outermost returns those of the paths that lie in no other.
func outermost(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return slices.ContainsFunc(paths, func(other string) bool { return strings.HasPrefix(path, other+"/") })
	})
}

// folder makes a folder in the view's scratch space.
func (l *layout) folder(name string) string {
	dir := filepath.Join(l.dir, name)
	l.fail(os.MkdirAll(dir, 0o755))
	return dir
}

// file writes a file in the view's scratch space.
func (l *layout) file(name, text string) string {
	file := filepath.Join(l.dir, name)
	l.fail(os.WriteFile(file, []byte(text), 0o600))
	return file
}

func (l *layout) fail(err error) { l.err = cmp.Or(l.err, err) }
