package render_test

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
)

// firefox is a tab of a headless Firefox, driven over WebDriver BiDi.
type firefox struct {
	socket  *websocket.Conn
	lastID  int
	context string
	logged  []string
}

// offline keeps Firefox from contacting its makers, by a proxy that is not there.
const offline = `
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 1);
user_pref("network.proxy.socks", "127.0.0.1");
user_pref("network.proxy.socks_port", 1);
user_pref("network.proxy.failover_direct", false);
`

func startFirefox(t *testing.T) tab {
	t.Helper()
	testbed.Need(t, "firefox-esr")
	profile := testbed.ShortTempDir(t)
	must(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(offline), 0o600))
	cmd := exec.Command("firefox-esr", "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0")
	cmd.Env = append(os.Environ(), "HOME="+profile)
	printed, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // Its helpers end with it.
		_ = cmd.Wait()
	})
	address := ""
	for lines := bufio.NewScanner(printed); address == "" && lines.Scan(); {
		_, address, _ = strings.Cut(lines.Text(), "WebDriver BiDi listening on ")
	}
	go func() { _, _ = io.Copy(io.Discard, printed) }()
	socket, response, err := websocket.DefaultDialer.Dial(address+"/session", nil)
	must(t, err)
	response.Body.Close()
	t.Cleanup(func() { socket.Close() })

	f := &firefox{socket: socket}
	f.call(t, "session.new", params{"capabilities": params{}}, nil)
	f.call(t, "session.subscribe", params{"events": []string{"log.entryAdded", "browsingContext.userPromptOpened"}}, nil)
	return f
}

// newTab gives a test the focus, which an earlier one may have tabbed out of the page.
func (f *firefox) newTab(t *testing.T) {
	t.Helper()
	var created struct{ Context string }
	f.call(t, "browsingContext.create", params{"type": "tab"}, &created)
	f.context = created.Context
	f.call(t, "browsingContext.activate", params{"context": f.context}, nil)
}

func (f *firefox) call(t *testing.T, method string, p params, result any) {
	t.Helper()
	f.lastID++
	must(t, f.socket.WriteJSON(params{"id": f.lastID, "method": method, "params": p}))
	for {
		var m struct {
			ID                     int
			Method, Error, Message string
			Params, Result         json.RawMessage
		}
		must(t, f.socket.SetReadDeadline(time.Now().Add(3*time.Minute)))
		must(t, f.socket.ReadJSON(&m))
		switch {
		case m.ID != f.lastID:
			f.logged = append(f.logged, m.Method+": "+string(m.Params))
			continue
		case m.Error != "":
			t.Fatalf("%s: %s: %s", method, m.Error, m.Message)
		case result != nil:
			must(t, json.Unmarshal(m.Result, result))
		}
		return
	}
}

func (f *firefox) navigate(t *testing.T, url string) {
	t.Helper()
	f.logged = nil
	f.call(t, "browsingContext.navigate", params{"context": f.context, "url": url, "wait": "complete"}, nil)
}

func (f *firefox) evaluate(t *testing.T, expression string) string {
	t.Helper()
	var answer struct {
		Result           struct{ Value string }
		ExceptionDetails json.RawMessage
	}
	f.call(t, "script.evaluate", params{"expression": expression, "target": params{"context": f.context}, "awaitPromise": true}, &answer)
	if answer.ExceptionDetails != nil {
		t.Fatalf("%s: %s", expression, answer.ExceptionDetails)
	}
	return answer.Result.Value
}

func (f *firefox) press(t *testing.T, key string) {
	t.Helper()
	// WebDriver names keys by characters of Unicode's private use area.
	code := map[string]string{
		"Tab": "\uE004", "Enter": "\uE007", "Escape": "\uE00C", "End": "\uE010",
		"ArrowLeft": "\uE012", "ArrowUp": "\uE013", "ArrowRight": "\uE014", "ArrowDown": "\uE015",
	}[key]
	strokes := []params{{"type": "keyDown", "value": code}, {"type": "keyUp", "value": code}}
	f.call(t, "input.performActions", params{"context": f.context, "actions": []params{{"type": "key", "id": "keys", "actions": strokes}}}, nil)
}

func (f *firefox) resize(t *testing.T, width, height int) {
	t.Helper()
	f.call(t, "browsingContext.setViewport", params{"context": f.context, "viewport": params{"width": width, "height": height}}, nil)
}

func (f *firefox) problems() []string { return f.logged }
