package shadow

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pillion/editors/testenv"
	"pillion/workspace"
)

// TestMain lets the test binary play a server and a client inside a shadow.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "serve":
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err == nil {
			fmt.Println(listener.Addr().(*net.TCPAddr).Port)
			greet(listener)
		}
	case "call":
		conn, err := net.Dial(os.Args[1], os.Args[2])
		if err != nil {
			os.Exit(1)
		}
		_, _ = io.Copy(os.Stdout, conn)
	default:
		os.Exit(m.Run())
	}
}

func greet(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		fmt.Fprint(conn, "hello")
		conn.Close()
	}
}

// reaches reports whether a command in s is greeted at an address.
func (f *fixture) reaches(s *View, network, address string, granted bool) bool {
	f.Helper()
	var out strings.Builder
	_, err := s.Run(f.Context(), f.draft, Command{Argv: []string{"/proc/self/exe", network, address, "call"}, Network: granted, Output: &out})
	f.must(err)
	return out.String() == "hello"
}

func (f *fixture) listen(network, address string) string {
	listener, err := net.Listen(network, address)
	f.must(err)
	f.Cleanup(func() { listener.Close() })
	go greet(listener)
	return listener.Addr().String()
}

func TestASealedCommandReachesOnlyItsOwnServers(t *testing.T) {
	f := newFixture(t, Overlay, map[string]string{"a.txt": ""})
	tools, err := os.MkdirTemp("", "tools") // a socket's path must be short
	f.must(err)
	defer os.RemoveAll(tools)
	port, socket := f.listen("tcp", "127.0.0.1:0"), f.listen("unix", filepath.Join(tools, "daemon"))

	s := f.open(Options{Readable: []string{tools}})
	f.equal("sealed", s.Sealed(), "true")
	f.equal("the user's port", f.reaches(s, "tcp", port, false), "false")
	f.equal("the user's port, once granted", f.reaches(s, "tcp", port, true), "true")
	f.equal("the user's daemon", f.reaches(s, "unix", socket, true), "false")
	staged := f.open(Options{User: true})
	f.equal("the user's port from their own command", f.reaches(staged, "tcp", port, false), "true")
	f.equal("their daemon from their own command", f.reaches(staged, "unix", socket, false), "false")

	server, err := s.Start(Command{Argv: []string{"/proc/self/exe", "serve"}})
	f.must(err)
	var own int
	_, err = fmt.Fscan(bufio.NewReader(server.Stdout), &own)
	f.must(err)
	f.equal("its own server", f.reaches(s, "tcp", fmt.Sprint("127.0.0.1:", own), false), "true")
	conn, err := s.Dial(t.Context(), own)
	f.must(err)
	defer conn.Close()
	greeting, _ := io.ReadAll(conn)
	f.equal("dialled from outside", string(greeting), "hello")
}

func TestASealedCommandFindsOnlyToolchainsAndCachesAtHome(t *testing.T) {
	f := newFixture(t, Overlay, map[string]string{"go.mod": ""})
	home := getenv(f.env, "HOME")
	testenv.WriteFiles(t, home, map[string]string{
		".aws/credentials": "private", "Documents/letter": "private", ".cache/browser/cookies": "private", ".local/share/notes": "private",
		".cargo/credentials.toml": "private", ".cargo/bin/cargo": "", ".npmrc": "fund=false\n//example.com/:_authToken=private\n",
		"sdk/bin/tool": "#!/bin/sh\ncat \"$HOME/sdk/lib/data\"", "sdk/lib/data": "from the toolchain\n", ".cache/go-build/entry": "warm\n",
		".agent/history": "", "sdk/.env": "private",
		"other/bin/real": "#!/bin/sh\necho launched", ".local/bin/launcher": "#!/bin/sh\nexec \"$HOME/other/bin/real\"",
	})
	f.sh(`chmod +x ~/*/bin/* ~/.local/bin/*; ln -s ~/sdk/bin/tool ~/.local/bin/tool`)
	f.env = append(f.env, "PATH="+home+"/.local/bin:"+home+"/.cargo/bin:"+getenv(f.env, "PATH"))
	s := f.open(Options{Writable: []string{home + "/.agent"}})

	f.equal("through a launcher", f.in(s, "launcher").output, "launched\n")
	f.equal("found", f.in(s, "grep -rl private ~; tool; cat ~/.npmrc ~/.cache/go-build/entry").output,
		"from the toolchain\nfund=false\nwarm\n")
	f.equal("pillion's process", f.in(s, fmt.Sprintf("grep -c 'shadow.tes[t]' /proc/%d/cmdline 2>/dev/null", os.Getpid())).failed, "true")
	r := f.in(s, "set -e; for f in sdk/lib/data .cache/go-build/entry .agent/history new; do echo changed > ~/$f; done; mkdir -p ~/go/pkg/mod")
	f.equal("writes", r.output, "")
	s.Close()
	f.sh(`grep -q toolchain ~/sdk/lib/data; grep -q warm ~/.cache/go-build/entry; grep -q changed ~/.agent/history; test ! -e ~/new`)
	f.wantOutput("cat ~/sdk/lib/data ~/.cache/go-build/entry; ls ~/go/pkg; cat ~/new 2>/dev/null", "from the toolchain\nchanged\nmod\n")
}

func TestASealedCommandSeesTheRepositoryWithoutItsSecrets(t *testing.T) {
	f := newFixture(t, Overlay, map[string]string{
		"backend/a.txt": "a\n", "backend/.env.test": "TOKEN=made-up-123\n", ".gitignore": "/.env\ntarget/\naccount.json\n",
	})
	f.sh(commitAll + " && git config github.token made-up-456 && git remote add origin https://me:made-up-789@example.com/r")
	key := `{"private_key": "-----BEGIN PRIVATE KEY-----\n` + strings.Repeat("Zm9v", 16) + `", "id": "made-up"}`
	testenv.WriteFiles(t, f.root, map[string]string{".env": "TOKEN=made-up-000\n", "account.json": key})
	inner := fixtureAt(t, Overlay, f.path("backend"))
	r := inner.run("grep -rl made-up ..; cat .env.test; git remote get-url origin; mkdir ../target && echo built > ../target/out")
	f.equal("output", r.output, "../backend/.env.test\nTOKEN=[redacted]\nhttps://example.com/r\n")
	f.equal("hidden", r.Hidden, "[../.env ../account.json]")
	f.equal("left out", fmt.Sprint(r.Discarded, r.Lost), "[../target/] []")
}

func TestASealedCommandSeesAProjectThatItsManifestNames(t *testing.T) {
	f := newFixture(t, Overlay, map[string]string{
		"app/go.mod": "replace lib => ../lib\nreplace x => ../notes\n", "lib/go.mod": "module lib\n", "lib/.env": "private", "notes/n": "private",
	})
	fixtureAt(t, Overlay, f.path("app")).wantOutput("cat ../lib/go.mod; grep -rl private ..", "module lib\n")
}

func TestADaemonEndsWithItsView(t *testing.T) {
	testenv.Need(t, "setsid")
	f := newFixture(t, Overlay, map[string]string{"a.txt": ""})
	for _, user := range []bool{false, true} {
		s := f.open(Options{User: user})
		p, err := s.Start(Command{Script: "setsid sh -c 'echo started; exec sleep 600' & wait"})
		f.must(err)
		stdout := bufio.NewReader(p.Stdout)
		_, _ = stdout.ReadString('\n')
		s.Close()
		_, err = io.ReadAll(stdout) // it ends when the last process that holds it does
		f.must(err)
	}
}

func TestAnAgentsOwnSandboxStartsInAStagedCommand(t *testing.T) {
	f := newFixture(t, Overlay, map[string]string{"a.txt": ""})
	const script = "unshare -Urmpf --mount-proc sh -c 'mount -t tmpfs none /mnt && echo x > a.txt'"
	f.equal("output", f.runCommand(users(Command{Script: script, Harvest: true})).output, "")
	f.wantDraft(`a.txt "" "x\n"`)
}

func TestATrackedSecretFileIsHiddenOnceItHoldsASecretOfTheUsers(t *testing.T) {
	f := newFixture(t, Overlay, map[string]string{".env.test": "PORT=1\nTOKEN=made-up-123\n"})
	f.sh(commitAll + "; echo PORT=2 >> .env.test")
	f.equal("hidden with another port", f.run("true").Hidden, "[]")
	f.sh("echo API_KEY=made-up-456 >> .env.test")
	f.equal("hidden with a key", f.run("true").Hidden, "[.env.test]")
}

func TestAChangeToATrackedSecretFileLeavesTheDraftIncomplete(t *testing.T) {
	f := newFixture(t, Overlay, map[string]string{".env.test": "OLD=1\n", "a.txt": "OLD\n"})
	f.sh(commitAll)
	f.equal("lost though the same", f.run("sed -i s/NONE/NEW/ .env.test").Lost, "[]")
	f.equal("lost", f.run("sed -i s/OLD/NEW/ .env.test a.txt").Lost, "[.env.test "+workspace.ErrSecret.Error()+"]")
	f.wantDraft(`a.txt "OLD\n" "NEW\n"`)
}

func TestLinkedPackagesAreShownAndNothingBesideThem(t *testing.T) {
	f := newFixture(t, Overlay, map[string]string{".gitignore": "node_modules\n*venv\n"})
	other := testenv.TempDir(t)
	testenv.WriteFiles(t, other, map[string]string{"node_modules/p": "p\n", "py/pyvenv.cfg": "v\n", "notes/n": "n\n"})
	for link, target := range map[string]string{"node_modules": "node_modules", ".venv": "py", "venv": "notes"} {
		f.must(os.Symlink(filepath.Join(other, target), f.path(link)))
	}
	before := treeHash(t, other)
	f.wantOutput("cat node_modules/p .venv/pyvenv.cfg venv/n 2>/dev/null; echo x > node_modules/p", "p\nv\n")
	f.equal("the real packages", treeHash(t, other), before)
}

func TestACommandCannotUseWhatTheKeeperHasOpen(t *testing.T) {
	f := newFixture(t, Overlay, map[string]string{"a.txt": ""})
	s := f.open(Options{})
	const probe = `for n in $(seq 0 60); do ls -d /proc/1/fd/$n/. /proc/1/task/*/fd/$n/. /proc/self/fd/$n/. 2>/dev/null; done`
	f.equal("folders", f.in(s, probe).output, "")
}
