package cli

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"pillion/editors/testenv"
	"pillion/engines/llm/llmtest"
	"pillion/workspace/proposal"
)

// A toolchainCase is a project whose check passes as long as its file says "2 + 3" or "3 + 2".
type toolchainCase struct {
	programs []string
	files    map[string]string
	dir      string // where pillion runs, if not at the top
	file     string // relative to dir
	install  string // what the user did once
	check    string
	cleanUp  string
	// more is a further command to stage, which must leave the real files alone too.
	more string
}

const (
	javaCalc = "class Calc {\n  public static void main(String[] a) { System.exit(2 + 3 == 5 ? 0 : 1); }\n}\n"
	jsCalc   = "process.exit(require('five') === 2 + 3 ? 0 : 1)\n"
	// pyBackend is a build backend that needs nothing from a registry, and installs a pointer to the lib folder.
	pyBackend = `import os, zipfile
def build_editable(out, *args, **more):
    name = "calc-1-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(out, name), "w") as wheel:
        wheel.writestr("calc.pth", os.path.abspath("lib") + "\n")
        wheel.writestr("calc-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: calc\nVersion: 1\n")
        wheel.writestr("calc-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("calc-1.dist-info/RECORD", "")
    return name
build_wheel = build_editable
`
	pyProject = "[project]\nname = 'calc'\nversion = '1'\n[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n"
)

// jsProject has versions 1 and 2 of a package beside it, of which the second breaks it.
var jsProject = map[string]string{
	"package.json": `{"name": "calc", "version": "1.0.0", "scripts": {"test": "node calc.js"}}` + "\n", "calc.js": jsCalc,
	"five1/package.json": `{"name": "five", "version": "1.0.0"}`, "five1/index.js": "module.exports = 5\n",
	"five2/package.json": `{"name": "five", "version": "2.0.0"}`, "five2/index.js": "module.exports = 'five'\n",
}

const packFives = "tar czf five1.tgz five1 && tar czf five2.tgz five2 && "

var toolchainCases = map[string]toolchainCase{
	"Go": {
		programs: []string{"go"}, file: "main.go", check: "go run .",
		files: map[string]string{
			"go.mod": "module calc\n\ngo 1.22\n", "main.go": "package main\n\nfunc main() {\n\tif 2 + 3 != 5 {\n\t\tpanic(0)\n\t}\n}\n",
		},
	},
	"Cargo in a member of a workspace": {
		programs: []string{"cargo"}, dir: "calc", file: "src/main.rs", check: "cargo run -q --offline",
		files: map[string]string{
			"Cargo.toml": "[workspace]\nmembers = ['calc']\nresolver = '2'\n", "calc/Cargo.toml": "[package]\nname = 'calc'\nversion = '1.0.0'\n",
			"calc/src/main.rs": "fn main() { assert_eq!(2 + 3, 5) }\n",
		},
	},
	"Cargo with its target in the home folder": {
		programs: []string{"cargo"}, file: "src/main.rs", check: "cargo run -q --offline", more: "cargo clean -p calc",
		install: `mkdir .cargo && printf '[build]\ntarget-dir = "%s/.cache/target"\n' "$HOME" > .cargo/config.toml`,
		files: map[string]string{
			"Cargo.toml": "[package]\nname = 'calc'\nversion = '1.0.0'\n", "src/main.rs": "fn main() { assert_eq!(2 + 3, 5) }\n",
		},
	},
	"npm":  {programs: []string{"npm"}, files: jsProject, file: "calc.js", install: packFives + "npm i ./five1.tgz", check: "npm test"},
	"pnpm": {programs: []string{"pnpm"}, files: jsProject, file: "calc.js", install: packFives + "pnpm add ./five1.tgz", check: "pnpm test"},
	"a Python venv with an editable install": {
		programs: []string{"python3"}, file: "api/lib/calc.py", check: ".venv/bin/python -c 'import calc'",
		install: "python3 -m venv --without-pip .venv && python3 -m pip --python .venv install --no-index -e ./api",
		files:   map[string]string{"api/pyproject.toml": pyProject, "api/backend.py": pyBackend, "api/lib/calc.py": "assert 2 + 3 == 5\n"},
	},
	"uv": {
		programs: []string{"uv", "python3"}, file: "lib/calc.py", check: "uv run --offline python -c 'import calc'",
		files: map[string]string{"pyproject.toml": pyProject, "backend.py": pyBackend, "lib/calc.py": "assert 2 + 3 == 5\n"},
	},
	"CMake": {
		programs: []string{"cmake", "make", "cc"}, file: "calc.c", install: "cmake -B build", check: "cmake --build build && build/calc",
		files: map[string]string{
			"CMakeLists.txt": "cmake_minimum_required(VERSION 3.10)\nproject(calc C)\nadd_executable(calc calc.c)\n",
			"calc.c":         "int main(void) { return 2 + 3 != 5; }\n",
		},
	},
	"Maven": {
		programs: []string{"mvn", "javac"}, file: "src/main/java/Calc.java", check: "mvn -q -o compile && java -cp target/classes Calc",
	},
	"Gradle with its daemon up": {
		programs: []string{"gradle", "javac"}, file: "src/main/java/Calc.java", more: "gradle -q --offline clean", cleanUp: "gradle --stop",
		check: "gradle -q --offline classes && java -cp build/classes/java/main Calc",
		files: map[string]string{
			"settings.gradle": "", "build.gradle": "plugins { id 'java' }\ncompileJava.options.release = 11\n", "src/main/java/Calc.java": javaCalc,
			"gradle.properties": "org.gradle.jvmargs=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC\norg.gradle.daemon.idletimeout=600000\n",
		},
	},
}

// developer is a user with a project and its toolchain.
type developer struct {
	*user
	top        string
	credential *syscall.Credential // nil for the user who runs the tests
}

// newDeveloper sets a project up. An ordinary one has each toolchain that is no part of the system under their home folder.
func newDeveloper(t *testing.T, c toolchainCase, ordinary bool) *developer {
	const nobody = 65534
	if ordinary && os.Geteuid() != 0 {
		t.Skip("the other case already runs as an ordinary user")
	}
	for _, program := range append(c.programs, "git") {
		testenv.Need(t, program)
	}
	d := &developer{user: newUser(t, c.files)}
	d.top = d.dir
	d.needSeal()
	testenv.WriteFiles(t, d.top, map[string]string{".gitignore": "node_modules/\n.venv/\ntarget/\nbuild/\n.gradle/\n__pycache__/\n.env*\n"})
	if c.programs[0] == "mvn" {
		d.addMavenProject()
	}
	d.configure(fmt.Sprintf("check: %q\n", c.check))
	d.env = append(d.env, "CGO_ENABLED=0", "GOTOOLCHAIN=local", "GOPROXY=off", "npm_config_offline=true", "npm_config_audit=false",
		"npm_config_update_notifier=false", "pnpm_config_offline=true", "pnpm_config_update_notifier=false", "PIP_NO_INDEX=1",
		"PIP_DISABLE_PIP_VERSION_CHECK=1", "UV_OFFLINE=1", "GRADLE_USER_HOME="+d.home+"/.gradle", "JAVA_OPTS=-XX:TieredStopAtLevel=1",
		"MAVEN_OPTS=-XX:TieredStopAtLevel=1 -Duser.home="+d.home)
	if ordinary {
		d.credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		d.prepare("cp", d.bin, filepath.Join(d.home, "pillion"))
		d.bin = filepath.Join(d.home, "pillion")
		d.prepare("chown", "-R", fmt.Sprint(nobody, ":", nobody), filepath.Dir(d.home))
	} else if c.programs[0] == "go" {
		d.env = append(d.env, testenv.GoEnv(t)...)
	}
	path := "/usr/bin:/bin"
	for _, program := range c.programs {
		path = d.installation(program) + "/bin:" + path
	}
	d.env = append(d.env, "GOROOT=", "PATH="+path)
	d.dir = filepath.Join(d.top, c.dir)
	if c.cleanUp != "" {
		t.Cleanup(func() {
			d.shell(c.cleanUp)
			// A daemon that was told to stop still writes its caches, which would keep the home folder from being removed.
			awaitProcesses(t, d.home, func(names string) bool { return names == "" })
		})
	}
	d.shell("git init -q '" + d.top + "' && " + cmp.Or(c.install, "true") + " && " + c.check)
	return d
}

func (d *developer) addMavenProject() {
	repository := filepath.Join(testenv.Root(), ".tools", "conda", "maven-repository")
	if _, err := os.Stat(repository); err != nil {
		testenv.Need(d.t, "Maven's plugins, from .ci/toolchains,")
	}
	d.prepare("cp", "-r", filepath.Join(testenv.Root(), "cmd/internal/cli/testdata/toolchains/maven")+"/.", d.top)
	d.prepare("mkdir", filepath.Join(d.home, ".m2"))
	d.prepare("cp", "-r", repository, filepath.Join(d.home, ".m2", "repository"))
}

// prepare runs a program as the user who runs the tests.
func (d *developer) prepare(argv ...string) string {
	d.t.Helper()
	out, err := exec.Command(argv[0], argv[1:]...).CombinedOutput()
	if err != nil {
		d.t.Fatalf("%s: %v\n%s", argv, err, out)
	}
	return strings.TrimSpace(string(out))
}

// installation returns the folder in which the developer has a program installed.
func (d *developer) installation(program string) string {
	file := testenv.Need(d.t, program)
	prefix := filepath.Dir(filepath.Dir(file))
	launcher, _ := exec.Command("head", "-c", "500", file).Output()
	switch match := regexp.MustCompile(`exec "(/.*)/bin/` + program).FindSubmatch(launcher); {
	case program == "go":
		prefix = d.prepare("go", "env", "GOROOT")
	case program == "python3":
		prefix = d.prepare("python3", "-c", "import sys; print(sys.base_prefix)")
	case match != nil:
		prefix = string(match[1])
	case program == "cargo":
		prefix = d.prepare("rustc", "--print", "sysroot")
	}
	if d.credential == nil || prefix == "/usr" || prefix == "/" {
		return prefix
	}
	own := filepath.Join(d.home, "sdk", program)
	const link = `mkdir -p "$1" && cd "$0" && for f in *; do [ "$f" = share ] && [ -d share/doc/rust ] && continue
		cp -al "$f" "$1" 2>/dev/null || cp -an "$f" "$1"; done`
	d.prepare("sh", "-c", link, prefix, own)
	if program == "python3" { // it may name its library by the path that it was built for
		d.env = append(d.env, "LD_LIBRARY_PATH="+own+"/lib")
	}
	return own
}

// as runs a program as the developer.
func (d *developer) as(cmd *exec.Cmd) outcome {
	d.t.Helper()
	var stdout, stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = d.dir, d.env, &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: d.credential}
	err := cmd.Run()
	if cmd.ProcessState == nil {
		d.t.Fatal(err)
	}
	return outcome{d.t, stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func (d *developer) shell(script string) {
	d.t.Helper()
	if o := d.as(exec.Command("/bin/sh", "-c", script)); o.code != 0 {
		d.t.Fatalf("%s\n%s%s", script, o.stdout, o.stderr)
	}
}

// stage stages a script, and wants the outcome of its check.
func (d *developer) stage(script string, want proposal.Outcome) *proposal.Proposal {
	d.t.Helper()
	var result struct{ Proposal *proposal.Proposal }
	d.as(exec.Command(d.bin, "stage", "--json", script)).ok().decode(&result)
	if p := result.Proposal; p == nil || p.Check == nil || p.Check.Outcome != want {
		d.t.Fatalf("%s: got %+v, want a check that has %s", script, p.Check, want)
	}
	return result.Proposal
}

// digests covers the project with its ignored folders, and Cargo's folder in the home folder.
func (d *developer) digests() map[string][sha256.Size]byte {
	sums := map[string][sha256.Size]byte{}
	for _, top := range []string{d.top, filepath.Join(d.home, ".cache", "target")} {
		_ = filepath.WalkDir(top, func(path string, _ fs.DirEntry, _ error) error {
			data, _ := os.ReadFile(path) // a folder counts by its name
			sums[path] = sha256.Sum256(data)
			return nil
		})
	}
	return sums
}

func TestVerdictsWithRealToolchains(t *testing.T) {
	for name, c := range toolchainCases {
		for who, ordinary := range map[string]bool{"as oneself": false, "as an ordinary user": true} {
			t.Run(name+"/"+who, func(t *testing.T) {
				d := newDeveloper(t, c, ordinary)
				before := d.digests()
				d.stage("sed -i 's/2 + 3/3 + 2/' "+c.file, proposal.Passed)
				wrong := d.stage("sed -i 's/2 + 3/2 + 4/' "+c.file, proposal.Failed)
				if wrong.Check.Before != proposal.Passed {
					t.Errorf("without the edit, the check has %q", wrong.Check.Before)
				}
				if c.more != "" {
					d.as(exec.Command(d.bin, "stage", c.more)).ok()
				}
				if after := d.digests(); !maps.Equal(before, after) {
					maps.DeleteFunc(after, func(path string, sum [sha256.Size]byte) bool { return before[path] == sum })
					t.Errorf("of %d files, these differ: %v", len(before), after)
				}
				d.shell(c.check)
			})
		}
	}
}

func TestAStagedInstallIsWhatIsChecked(t *testing.T) {
	for name, commands := range map[string][2]string{"npm": {"npm i", "npm rm"}, "pnpm": {"pnpm add", "pnpm rm"}} {
		t.Run(name, func(t *testing.T) {
			add, remove := commands[0], commands[1]
			d := newDeveloper(t, toolchainCases[name], false)
			breaking := d.stage(add+" ./five2.tgz", proposal.Failed)
			d.run("proposal", "check", breaking.ID).exits(1, "check failed") // in another process, against the same install
			d.stage(remove+" five", proposal.Failed)
			edited := d.stage("sed -i s/five1.tgz/five2.tgz/ package.json", proposal.NotRun)
			wantIn(t, edited.Check.Output, "package.json now asks for other packages")
			d.shell(name + " test && " + remove + " five")

			missing := d.stage(add+" ./five1.tgz", proposal.Passed)
			d.run("proposal", "check", missing.ID).ok("check passed")
			wantIn(t, d.run("proposal", "accept", missing.ID).ok().stdout, name+" install")
			d.shell("test ! -e node_modules/five")
		})
	}
}

func TestAMirrorTestsTheEditOrSaysThatItCannot(t *testing.T) {
	for name, want := range map[string]proposal.Outcome{"a Python venv with an editable install": proposal.Failed, "CMake": proposal.NotRun} {
		t.Run(name, func(t *testing.T) {
			c := toolchainCases[name]
			d := newDeveloper(t, c, false)
			d.env = append(d.env, "PILLION_SHADOW=mirror")
			d.stage("sed -i 's/2 + 3/2 + 4/' "+c.file, want)
		})
	}
}

func TestTheCheckUsesWhatTheAgentInstalledWithPip(t *testing.T) {
	c := toolchainCases["a Python venv with an editable install"]
	c.install, c.check = "python3 -m venv --without-pip .venv && echo pass > app.py", ".venv/bin/python app.py"
	d := newDeveloper(t, c, false)
	const install = "python3 -m pip --python .venv install --no-index ./api"
	d.model("check: "+c.check, runs(install+" | tail -1"), llmtest.Calls(replaceCall("app.py", "pass", "import calc", "done")))
	if check := d.proposes("ask", "--propose", "--json", "use calc").Check; check.Outcome != proposal.Passed {
		t.Errorf("got %+v", check)
	}
	wantIn(t, d.run("proposal", "accept").ok().stdout, "`"+install+"`")
	d.shell("! " + c.check)
}
