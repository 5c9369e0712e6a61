package browser

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"pillion/engines/proc"
	"pillion/engines/secret"
)

// process is a running browser.
type process struct {
	devtools *devtools
	profile  *profile
	kill     context.CancelFunc
	exited   chan struct{}
	err      error // why it ended; set before exited is closed
}

// flags returns the browser's command line.
func flags(profile string) []string {
	list := []string{
		"--headless", "--remote-debugging-pipe", "--user-data-dir=" + profile, "--no-startup-window",
		"--no-first-run", "--no-default-browser-check", "--disable-extensions", "--disable-default-apps",
		"--disable-component-extensions-with-background-pages", "--disable-breakpad", "--disable-crash-reporter",
		"--password-store=basic", "--use-mock-keychain", "--mute-audio", "--deny-permission-prompts",

		// The browser's own requests go to a proxy that does not exist. It can
		// resolve no name, and reach no address but that of the page's proxy.
		"--proxy-server=nowhere.invalid:1", "--proxy-bypass-list=<-loopback>",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE " + proxyHost,
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-domain-reliability", "--no-pings",
		// UDP would go around the proxy. Chrome reads the first policy, and its headless shell the second.
		"--disable-quic",
		"--webrtc-ip-handling-policy=disable_non_proxied_udp", "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
		"--disable-features=" + strings.Join([]string{
			"AutofillServerCommunication", "OptimizationHints", "Translate", "MediaRouter", "WebRtcHideLocalIpsWithMdns",
			"HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "SpareRendererForSitePerProcess",
		}, ","),

		// A page looks the same each time, and is drawn to its end.
		"--hide-scrollbars", "--force-color-profile=srgb", "--blink-settings=lazyLoadEnabled=false", "--disable-gpu",
		"--disable-background-timer-throttling", "--disable-renderer-backgrounding", "--disable-backgrounding-occluded-windows",
		"--disable-dev-shm-usage", // a container's is too small
	}
	if os.Geteuid() == 0 {
		list = append(list, "--no-sandbox") // as root it refuses to start with one
	}
	return list
}

// start runs the browser in a fresh profile.
func (b Browser) start(ctx context.Context) (*process, error) {
	profile, err := newProfile()
	if err != nil {
		return nil, fmt.Errorf("making the browser's profile: %w", err)
	}
	cmd := exec.Command(b.Program, flags(profile.dir)...)
	cmd.Dir = profile.dir
	// Its temporary files, crash reports and desktop settings would otherwise land outside the profile.
	cmd.Env = append(secret.Environ(), "TMPDIR="+profile.dir, "BREAKPAD_DUMP_LOCATION="+profile.dir, "GSETTINGS_BACKEND=memory")
	pipes, err := openPipes(cmd)
	if err != nil {
		profile.remove()
		return nil, fmt.Errorf("connecting to the browser: %w", err)
	}

	ctx, kill := context.WithCancel(ctx)
	p := &process{devtools: newDevtools(pipes.replies, pipes.commands), profile: profile, kill: kill, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		defer pipes.close()
		_, p.err = proc.Run(ctx, cmd, proc.Options{MaxOutput: 64 << 10, KillAtOnce: true})
	}()
	return p, nil
}

// stop ends the browser and removes its profile.
func (p *process) stop() {
	p.kill()
	<-p.exited
	p.profile.remove()
}

// whyItEnded explains a connection that was lost.
func (p *process) whyItEnded() error {
	select {
	case <-p.exited:
	case <-time.After(time.Second):
		return errors.New("the browser stopped answering")
	}
	if p.err == nil {
		return errors.New("the browser exited before the page was read; the browser setting must name Chrome or Chromium")
	}
	if strings.Contains(p.err.Error(), "No usable sandbox") {
		return errors.New("the browser cannot start its sandbox on this system, and pages are not opened without one; " +
			"install it from the system's packages, which set the sandbox up")
	}
	return fmt.Errorf("the browser ended before the page was read: %w", p.err)
}

// pipes are the two directions of the DevTools connection.
type pipes struct {
	commands, replies     *os.File // our ends
	browserIn, browserOut *os.File
}

// openPipes makes the pipes and has cmd inherit its ends.
func openPipes(cmd *exec.Cmd) (p pipes, err error) {
	p.browserIn, p.commands, err = os.Pipe()
	if err == nil {
		p.replies, p.browserOut, err = os.Pipe()
	}
	if err == nil {
		err = inherit(cmd, p.browserIn, p.browserOut)
	}
	if err != nil {
		p.close()
	}
	return p, err
}

func (p pipes) close() {
	for _, file := range []*os.File{p.browserIn, p.browserOut, p.commands, p.replies} {
		file.Close()
	}
}

// removeFolder removes a profile, in which a dying helper may still be writing.
func removeFolder(dir string) (removed bool) {
	for range 20 {
		if os.RemoveAll(dir) == nil {
			return true
		}
		time.Sleep(25 * time.Millisecond)
	}
	return false
}
