package testbed

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A Proxy is a Unix socket in front of a real engine.
type Proxy struct {
	// Host is its address, as DOCKER_HOST takes it.
	Host string
	*Link
	mu    sync.Mutex
	calls []string
}

// ProxyOptions edit the JSON that passes through a Proxy.
type ProxyOptions struct {
	// Info edits the answer to /info. An engine whose "Name" or "KernelVersion"
	// is not this machine's counts as remote, and gets its mounts by copying.
	Info func(info map[string]any)
	// Create edits a request to create a container.
	Create func(request map[string]any)
	// CreateVolume edits a request to create a volume.
	CreateVolume func(request map[string]any)
}

// ReadOnlyRoot is a ProxyOptions.Create that gives every container a read-only root.
func ReadOnlyRoot(request map[string]any) {
	request["HostConfig"].(map[string]any)["ReadonlyRootfs"] = true
}

// Proxy starts a proxy that ends with the test.
func (d *Docker) Proxy(t testing.TB, options ProxyOptions) *Proxy {
	t.Helper()
	socket := filepath.Join(ShortTempDir(t), "sock")
	p := &Proxy{Host: "unix://" + socket, Link: listen(t, "unix", socket)}
	quiet := log.New(io.Discard, "", 0)
	forward := &httputil.ReverseProxy{
		Transport: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", strings.TrimPrefix(d.Host, "unix://"))
		}},
		FlushInterval: -1,
		ErrorLog:      quiet,
		Rewrite: func(r *httputil.ProxyRequest) {
			p.record(r.In)
			r.Out.URL.Scheme, r.Out.URL.Host = "http", "engine"
			if options.Create != nil && strings.HasSuffix(r.In.URL.Path, "/containers/create") {
				r.Out.Body, r.Out.ContentLength = editJSON(r.Out.Body, options.Create), -1
			}
			if options.CreateVolume != nil && strings.HasSuffix(r.In.URL.Path, "/volumes/create") {
				r.Out.Body, r.Out.ContentLength = editJSON(r.Out.Body, options.CreateVolume), -1
			}
		},
		ModifyResponse: func(r *http.Response) error {
			if options.Info != nil && strings.HasSuffix(r.Request.URL.Path, "/info") {
				r.Body, r.ContentLength = editJSON(r.Body, options.Info), -1
				r.Header.Del("Content-Length")
			}
			return nil
		},
	}
	go func() { _ = (&http.Server{Handler: forward, ErrorLog: quiet}).Serve(p.Link) }() // It ends with the link.
	return p
}

func (p *Proxy) record(r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls = append(p.calls, r.Method+" "+r.URL.Path)
}

// Calls lists the requests so far, such as "POST /v1.41/containers/create".
func (p *Proxy) Calls() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.calls)
}

// editJSON passes on anything that is not a JSON object as it is.
func editJSON(body io.ReadCloser, edit func(map[string]any)) io.ReadCloser {
	defer body.Close()
	data, _ := io.ReadAll(body)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var object map[string]any
	if decoder.Decode(&object) == nil {
		edit(object)
		data, _ = json.Marshal(object)
	}
	return io.NopCloser(bytes.NewReader(data))
}
