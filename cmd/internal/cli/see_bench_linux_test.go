package cli

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pillion/editors/testenv"
	vt "pillion/engines/vision/visiontest"
)

// instantProvider gives a user a provider that answers at once, after showing
// the request's body to received.
func instantProvider(b *testing.B, u *user, received func(body io.Reader)) (address string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		received(r.Body)
		_, _ = io.Copy(io.Discard, r.Body)
		fmt.Fprintf(w, `{"choices":[{"message":{"content":%q},"finish_reason":"stop"}]}`, vt.Answer)
	}))
	b.Cleanup(server.Close)
	u.configure("vision: {providers: {openai: {base-url: " + server.URL + "/v1, model: m}}}\n")
	return server.URL + "/v1/chat/completions"
}

// A whole process on a screenshot, against curl posting the same request.
func BenchmarkSeeScreenshot(b *testing.B) {
	curl := testenv.Need(b, "curl")
	shot := vt.Screenshot(1280, 800, "Report",
		strings.Split(strings.Repeat(strings.Repeat("The quick brown fox jumps over the lazy dog. ", 3)+"\n", 22), "\n")...)
	copy(shot.Pix[len(shot.Pix)-1280*4*60:], vt.Noise(1280, 60).Pix) // a photo's worth of bytes
	u := newUser(b, map[string]string{"shot.png": string(vt.PNG(shot))})
	var request atomic.Pointer[[]byte]
	address := instantProvider(b, u, func(body io.Reader) {
		if request.Load() == nil {
			data, _ := io.ReadAll(body)
			request.Store(&data)
		}
	})
	wantIn(b, u.run("see", "shot.png").ok().stdout, `"provider": "openai"`)
	testenv.WriteFiles(b, u.dir, map[string]string{"request.json": string(*request.Load())})
	baseline := *u
	baseline.bin = curl
	testenv.Versus(b, "curl",
		func() { u.run("see", "shot.png").ok() },
		func() { baseline.run("-sf", "-H", "Expect:", "--data-binary", "@request.json", address).ok() })
	b.ReportMetric(float64(len(*request.Load()))/1e3, "request-kB")
}

// A whole process on a 12-megapixel photo that has to be turned and scaled.
func BenchmarkSeePhoto(b *testing.B) {
	photo := vt.WithEXIF(vt.Photo(4032, 3024), 6)
	u := newUser(b, map[string]string{"photo.jpg": string(photo)})
	running := make(chan *exec.Cmd, 1)
	var uploaded, peakKiB atomic.Int64
	instantProvider(b, u, func(body io.Reader) {
		n, _ := io.Copy(io.Discard, body)
		uploaded.Store(n)
		// The figure that wait reports would include this process's own memory.
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", (<-running).Process.Pid))
		_, line, _ := bytes.Cut(status, []byte("VmHWM:"))
		var peak int64
		_, _ = fmt.Sscan(string(line), &peak)
		peakKiB.Store(max(peakKiB.Load(), peak))
	})
	var cpu time.Duration
	for b.Loop() {
		cmd := u.command("see", "-p", "openai", "photo.jpg")
		if err := cmd.Start(); err != nil {
			b.Fatal(err)
		}
		running <- cmd
		if err := cmd.Wait(); err != nil {
			b.Fatal(err)
		}
		cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "cpu-ms")
	b.ReportMetric(float64(len(photo))/1e6, "photo-MB")
	b.ReportMetric(float64(uploaded.Load())/float64(len(photo)), "uploaded/photo")
	b.ReportMetric(float64(peakKiB.Load())/1024, "peak-MiB")
}
