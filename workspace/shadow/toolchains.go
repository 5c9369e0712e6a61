package shadow

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pillion/workspace"
)

// systemFolders hold the operating system and what is installed for all users.
var systemFolders = strings.Fields(`/usr /etc /opt /bin /sbin /lib /lib32 /lib64 /libx32 /sys /nix /gnu /snap /run/current-system
	/var/lib/dpkg /var/lib/ca-certificates /var/lib/snapd/snap /var/cache/fontconfig /home/linuxbrew`)

// toolchainVariables name a toolchain, or files that one reads. Some hold a list.
var toolchainVariables = strings.Fields(`GOROOT RUSTUP_HOME JAVA_HOME JDK_HOME M2_HOME MAVEN_HOME GRADLE_HOME KOTLIN_HOME ANDROID_HOME
	ANDROID_SDK_ROOT ANDROID_NDK_HOME DOTNET_ROOT VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYTHONHOME PYTHONPATH UV_PYTHON_INSTALL_DIR
	UV_PROJECT_ENVIRONMENT NVM_DIR FNM_DIR VOLTA_HOME PNPM_HOME BUN_INSTALL NODE_PATH COREPACK_HOME RBENV_ROOT GEM_HOME GEM_PATH
	ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR SDKMAN_DIR VCPKG_ROOT CMAKE_PREFIX_PATH PKG_CONFIG_PATH LD_LIBRARY_PATH LIBRARY_PATH CPATH
	CLASSPATH PERL5LIB PLAYWRIGHT_BROWSERS_PATH PIP_FIND_LINKS UV_FIND_LINKS SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS
	REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO PIP_CERT CARGO_HTTP_CAINFO`)

// managers are the folders of the home folder in which version managers keep
// toolchains. A shim on PATH may start any of those.
var managers = strings.Fields(`.rustup .pyenv .nvm .volta .fnm .bun .deno .rbenv .rvm .nodenv .goenv .jenv .asdf .sdkman .ghcup .opam
	.local/lib .local/share/uv/python .local/share/mise .local/share/fnm .local/share/virtualenvs .local/share/gem`)

// toolchains returns the folders and files outside the repository that the
// environment's programs need, as it spells them. Some may not exist.
func (p places) toolchains(programs []string) []string {
	f := toolchainFinder{places: p, seen: map[string]bool{}}
	for _, dir := range []string{p.top, p.home, p.inData(""), p.inConfig(""), p.inCache(""), "/tmp"} {
		if dir != "" {
			f.private = append(f.private, workspace.RealPath(dir))
		}
	}
	for _, rel := range managers {
		f.add(p.inHome(rel))
	}
	for _, variable := range toolchainVariables {
		for _, path := range filepath.SplitList(getenv(p.env, variable)) {
			f.add(path)
		}
	}
	folders := filepath.SplitList(getenv(p.env, "PATH"))
	for _, dir := range folders {
		f.addPrograms(dir)
	}
	for _, dir := range []string{p.root, p.top} {
		f.addInterpreter(filepath.Join(dir, ".venv"))
		f.addInterpreter(filepath.Join(dir, "venv"))
		f.addLinkedPackages(dir)
	}
	for _, program := range programs {
		if filepath.IsAbs(program) {
			f.addPrograms(filepath.Dir(program))
		}
	}
	return f.found
}

type toolchainFinder struct {
	places
	seen    map[string]bool // folders of programs
	found   []string
	private []string // folders that no toolchain holds
}

// add takes a path unless it would show far more than a toolchain.
func (f *toolchainFinder) add(path string) {
	if filepath.IsAbs(path) && !slices.Contains(f.found, path) && !f.tooWide(path) {
		f.found = append(f.found, path)
	}
}

func (f *toolchainFinder) tooWide(path string) bool {
	real := workspace.RealPath(path)
	return slices.ContainsFunc(f.private, func(inner string) bool { return workspace.Within(real, inner) })
}

// addPrograms adds a folder of programs, what they were installed with, and the
// same for each program that is a link or a launcher for one elsewhere.
func (f *toolchainFinder) addPrograms(dir string) {
	if !filepath.IsAbs(dir) || f.seen[dir] {
		return
	}
	f.seen[dir] = true
	real := workspace.RealPath(dir)
	if slices.Contains([]string{"/usr/bin", "/usr/sbin", "/bin", "/sbin"}, real) || strings.HasPrefix(real, "/nix/") {
		f.add(dir)
		return
	}
	f.add(dir)
	f.add(installation(real))
	f.addInterpreter(filepath.Dir(real))
	mixed := installation(real) == real || f.tooWide(installation(real)) || real == "/usr/local/bin"
	for _, e := range readDir(real) {
		if e.Type()&fs.ModeSymlink != 0 {
			f.addTarget(filepath.Join(real, e.Name()))
		} else if mixed {
			f.addLaunched(filepath.Join(real, e.Name()), e)
		}
	}
}

// addLaunched adds the installations whose programs a short script starts by their full path.
func (f *toolchainFinder) addLaunched(file string, e fs.DirEntry) {
	const longestLauncher = 2000
	if info, err := e.Info(); err != nil || !info.Mode().IsRegular() || info.Size() > longestLauncher {
		return
	}
	script, _ := os.ReadFile(file)
	text := strings.NewReplacer("$HOME", f.home, "${HOME}", f.home, " ~/", " "+f.home+"/").Replace(string(script))
	for _, match := range launched().FindAllStringSubmatch(text, -1) {
		f.addPrograms(match[1])
	}
}

var launched = pattern(`(?:^#!|[\s"'=])(/[^\s"':]+/bin)/`)

// addTarget adds the installation that a link leads into.
func (f *toolchainFinder) addTarget(link string) {
	target, err := os.Readlink(link)
	if err != nil || !strings.Contains(target, "/") {
		return
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(link), target)
	}
	dir := filepath.Dir(target)
	if installation(dir) != dir || filepath.Base(dir) == "bin" {
		f.addPrograms(dir)
	} else {
		f.add(target) // a lone program, among files that are none of its business
	}
}

// addInterpreter adds the Python that a virtual environment was made from.
func (f *toolchainFinder) addInterpreter(venv string) {
	if exists(filepath.Join(venv, "pyvenv.cfg")) && exists(filepath.Join(venv, "bin", "python")) {
		f.addTarget(filepath.Join(venv, "bin", "python"))
		f.addTarget(filepath.Join(venv, "bin", "python3"))
	}
}

// addLinkedPackages adds the packages that a project links to, as a worktree may to those of the main checkout.
func (f *toolchainFinder) addLinkedPackages(project string) {
	for _, name := range []string{"node_modules", ".venv", "venv"} {
		real := workspace.RealPath(filepath.Join(project, name))
		holdsPackages := filepath.Base(real) == "node_modules" || exists(filepath.Join(real, "pyvenv.cfg"))
		if holdsPackages && !workspace.Within(workspace.RealPath(f.top), real) {
			f.add(real)
		}
	}
}

// installation returns the folder that the programs in dir were installed in.
func installation(dir string) string {
	if before, _, ok := strings.Cut(dir, "/node_modules/"); ok {
		return before + "/node_modules"
	}
	parent := filepath.Dir(dir)
	beside := func(name string) bool { return exists(filepath.Join(parent, name)) }
	isPrograms := slices.Contains([]string{"bin", "sbin", "shims", "condabin"}, filepath.Base(dir))
	if isPrograms && slices.ContainsFunc([]string{"lib", "lib64", "libexec", "versions", "share", "conda-meta"}, beside) {
		return parent
	}
	return dir
}

// toolSettings returns the user's settings for build tools, which may hold logins.
func (p places) toolSettings() []string {
	files := []string{
		p.inHome(".gitconfig"), p.inConfig("git/config"), p.inConfig("git/ignore"), p.inConfig("git/attributes"),
		p.inConfig("go/env"), p.inHome(".npmrc"), p.inHome(".yarnrc"), p.inHome(".yarnrc.yml"), p.inConfig("pnpm/rc"),
		p.inConfig("pip/pip.conf"), p.inHome(".pip/pip.conf"), p.inConfig("uv/uv.toml"), p.inHome(".condarc"),
		p.inHome(".m2/settings.xml"), p.inHome(".m2/toolchains.xml"), p.inGradle("gradle.properties"), p.inGradle("init.gradle"),
		p.inHome(".tool-versions"), p.inConfig("mise/config.toml"), getenv(p.env, "PIP_CONFIG_FILE"),
	}
	for _, e := range readDir(p.inGradle("init.d")) {
		files = append(files, p.inGradle("init.d/"+e.Name()))
	}
	return append(files, p.cargoSettings()...)
}
