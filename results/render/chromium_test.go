package render_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
)

// chromium is a tab of a headless Chromium, driven over the DevTools pipe.
type chromium struct {
	commands *os.File
	answers  *os.File
	reader   *bufio.Reader
	lastID   int
	session  string
	// events holds what the tab has reported, by method.
	events map[string][]json.RawMessage
}

func startChromium(t *testing.T) tab {
	t.Helper()
	testbed.Need(t, "chromium")
	// Chromium's helpers may outlive it by a moment, which t.TempDir would not forgive.
	profile, err := os.MkdirTemp("", "chromium") //nolint:usetesting // See above.
	must(t, err)
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND",
		"--remote-debugging-pipe", "--user-data-dir=" + profile, "--window-size=1400,900",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	theirIn, commands, err := os.Pipe()
	must(t, err)
	answers, theirOut, err := os.Pipe()
	must(t, err)
	cmd := exec.Command("chromium", args...)
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	must(t, cmd.Start())
	theirIn.Close()
	theirOut.Close()
	t.Cleanup(func() {
		commands.Close() // Chromium exits with its pipe.
		late := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
		_ = cmd.Wait()
		late.Stop()
		answers.Close()
		_ = os.RemoveAll(profile)
	})

	b := &chromium{commands: commands, answers: answers, reader: bufio.NewReader(answers), events: map[string][]json.RawMessage{}}
	var tab struct{ TargetID, SessionID string }
	b.call(t, "Target.createTarget", params{"url": "about:blank"}, &tab)
	b.call(t, "Target.attachToTarget", params{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	for _, domain := range []string{"Page", "Runtime", "Network", "Log"} {
		b.call(t, domain+".enable", params{}, nil)
	}
	return b
}

type message struct {
	ID                    int
	Method                string
	Params, Result, Error json.RawMessage
}

func (b *chromium) receive(t *testing.T) message {
	t.Helper()
	must(t, b.answers.SetReadDeadline(time.Now().Add(3*time.Minute)))
	text, err := b.reader.ReadBytes(0)
	must(t, err)
	var m message
	must(t, json.Unmarshal(text[:len(text)-1], &m))
	if m.Method == "Page.javascriptDialogOpening" {
		t.Fatalf("the page ran a script from the run: %s", m.Params)
	}
	b.events[m.Method] = append(b.events[m.Method], m.Params)
	return m
}

func (b *chromium) call(t *testing.T, method string, p params, result any) {
	t.Helper()
	b.lastID++
	command := params{"id": b.lastID, "method": method, "params": p}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	text, err := json.Marshal(command)
	must(t, err)
	_, err = b.commands.Write(append(text, 0))
	must(t, err)
	m := b.receive(t)
	for m.ID != b.lastID {
		m = b.receive(t)
	}
	if m.Error != nil {
		t.Fatalf("%s: %s", method, m.Error)
	}
	if result != nil {
		must(t, json.Unmarshal(m.Result, result))
	}
}

func (b *chromium) navigate(t *testing.T, url string) {
	t.Helper()
	clear(b.events)
	b.call(t, "Page.navigate", params{"url": url}, nil)
	for len(b.events["Page.loadEventFired"]) == 0 {
		b.receive(t)
	}
}

func (b *chromium) evaluate(t *testing.T, expression string) string {
	t.Helper()
	var answer struct {
		Result           struct{ Value string }
		ExceptionDetails json.RawMessage
	}
	b.call(t, "Runtime.evaluate", params{"expression": expression, "awaitPromise": true}, &answer)
	if answer.ExceptionDetails != nil {
		t.Fatalf("%s: %s", expression, answer.ExceptionDetails)
	}
	return answer.Result.Value
}

func (b *chromium) press(t *testing.T, key string) {
	t.Helper()
	codes := map[string]int{"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}
	event := params{"type": "keyDown", "key": key, "windowsVirtualKeyCode": codes[key]}
	if key == "Enter" {
		event["text"] = "\r"
	}
	b.call(t, "Input.dispatchKeyEvent", event, nil)
	event["type"] = "keyUp"
	b.call(t, "Input.dispatchKeyEvent", event, nil)
}

func (b *chromium) resize(t *testing.T, width, height int) {
	t.Helper()
	b.call(t, "Emulation.setDeviceMetricsOverride", params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}, nil)
}

func (b *chromium) setScheme(t *testing.T, name string) {
	t.Helper()
	b.call(t, "Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": name}}}, nil)
}

func (b *chromium) problems() (found []string) {
	if requests := b.events["Network.requestWillBeSent"]; len(requests) != 1 {
		found = append(found, fmt.Sprintf("the page made %d requests: %s", len(requests), requests))
	}
	for _, method := range []string{"Runtime.exceptionThrown", "Log.entryAdded"} {
		if events := b.events[method]; len(events) > 0 {
			found = append(found, fmt.Sprintf("%s: %s", method, events))
		}
	}
	return found
}
