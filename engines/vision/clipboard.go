package vision

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
)

var errEmptyClipboard = errors.New("it holds no image")

// readClipboard asks the platform's own tool, since the libraries need cgo.
func readClipboard(ctx context.Context) ([]byte, error) {
	switch {
	case runtime.GOOS == "darwin":
		return macClipboard(ctx)
	case runtime.GOOS == "windows", os.Getenv("WSL_DISTRO_NAME") != "" && onPath("powershell.exe"):
		return windowsClipboard(ctx)
	case os.Getenv("WAYLAND_DISPLAY") != "" && onPath("wl-paste"), onPath("wl-paste") && !onPath("xclip"):
		return typedClipboard(ctx, []string{"wl-paste", "--list-types"}, func(mediaType string) []string {
			return []string{"wl-paste", "--no-newline", "--type", mediaType}
		})
	case onPath("xclip"):
		read := func(target string) []string { return []string{"xclip", "-selection", "clipboard", "-t", target, "-o"} }
		return typedClipboard(ctx, read("TARGETS"), read)
	}
	return nil, errors.New("reading it needs wl-paste (from wl-clipboard) or xclip on PATH")
}

func onPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// typedClipboard asks which types are on offer first: asked for a PNG, some
// programs hand over whatever text they hold.
func typedClipboard(ctx context.Context, list []string, read func(mediaType string) []string) ([]byte, error) {
	offered, err := filter(ctx, nil, list...)
	if err != nil {
		return nil, fmt.Errorf("it is empty or out of reach: %w", err)
	}
	for _, mediaType := range []string{"image/png", "image/jpeg", "image/webp", "image/gif", "image/bmp", "image/tiff"} {
		if bytes.Contains(offered, []byte(mediaType)) {
			return filter(ctx, nil, read(mediaType)...)
		}
	}
	return nil, errEmptyClipboard
}

func macClipboard(ctx context.Context) ([]byte, error) {
	out, err := filter(ctx, nil, "osascript", "-e", "try", "-e", "the clipboard as «class PNGf»", "-e", "end try")
	if err != nil {
		return nil, err
	}
	digits, ok := strings.CutPrefix(strings.TrimSpace(string(out)), "«data PNGf")
	if !ok {
		return nil, errEmptyClipboard
	}
	return hex.DecodeString(strings.TrimSuffix(digits, "»"))
}

func windowsClipboard(ctx context.Context) ([]byte, error) {
	const script = `Add-Type -AssemblyName System.Windows.Forms, System.Drawing; $i = [Windows.Forms.Clipboard]::GetImage(); ` +
		`if ($i) { $m = New-Object IO.MemoryStream; $i.Save($m, [Drawing.Imaging.ImageFormat]::Png); [Convert]::ToBase64String($m.ToArray()) }`
	out, err := filter(ctx, nil, "powershell.exe", "-NoProfile", "-NonInteractive", "-STA", "-Command", script)
	if err != nil {
		return nil, err
	}
	out = bytes.TrimSpace(out)
	if len(out) == 0 {
		return nil, errEmptyClipboard
	}
	return base64.StdEncoding.AppendDecode(nil, out)
}
