package docker

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/docker/cli/cli/connhelper/commandconn"
	"github.com/docker/cli/cli/connhelper/ssh"
	"github.com/docker/go-connections/sockets"
	"github.com/docker/go-connections/tlsconfig"

	"github.com/gpumatrix/gpumatrix/matrix"
)

// A dialer opens one connection that speaks plain HTTP to an engine.
type dialer func(context.Context) (net.Conn, error)

func (at endpoint) dialer() (dialer, error) {
	scheme, path, _ := strings.Cut(at.address, "://")
	if at.isSocket() && path != "" {
		var transport http.Transport
		err := sockets.ConfigureTransport(&transport, scheme, path)
		return func(ctx context.Context) (net.Conn, error) { return transport.DialContext(ctx, scheme, path) }, err
	}
	parsed, err := url.Parse(at.address)
	switch {
	case err != nil:
		return nil, errors.Unwrap(err)
	case scheme == "ssh":
		return at.sshDialer(parsed)
	case scheme == "tcp" && parsed.Hostname() != "":
		return at.tcpDialer(parsed)
	}
	return nil, errors.New("write it as unix:///PATH, tcp://HOST:PORT, ssh://USER@HOST or npipe:////./pipe/NAME")
}

func (at endpoint) tcpDialer(address *url.URL) (dialer, error) {
	if at.certs == "" {
		hostPort := net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "2375"))
		return func(ctx context.Context) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", hostPort)
		}, nil
	}
	optional := func(name string) string {
		if path := filepath.Join(at.certs, name); exists(path) {
			return path
		}
		return ""
	}
	options := tlsconfig.Options{
		CAFile: optional("ca.pem"), CertFile: optional("cert.pem"), KeyFile: optional("key.pem"),
		InsecureSkipVerify: at.skipVerify, ExclusiveRootPools: true,
	}
	if options.CAFile == "" && options.CertFile == "" && !at.skipVerify {
		return nil, fmt.Errorf("TLS needs ca.pem, cert.pem and key.pem in %s", at.certs)
	}
	config, err := tlsconfig.Client(options)
	hostPort := net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "2376"))
	return func(ctx context.Context) (net.Conn, error) {
		return (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", hostPort)
	}, err
}

// sshFlags notice a single connection that a router has dropped, which the
// link's pings on other connections would not.
var sshFlags = []string{"-T", "-o", "ConnectTimeout=20", "-o", "ServerAliveInterval=15", "-o", "ServerAliveCountMax=4"}

func (at endpoint) sshDialer(address *url.URL) (dialer, error) {
	spec, err := ssh.NewSpec(address)
	if err != nil {
		return nil, err
	}
	remote := []string{string(at.kind)}
	if strings.Trim(spec.Path, "/") != "" {
		flag := map[matrix.Engine]string{matrix.Docker: "--host", matrix.Podman: "--url"}[at.kind]
		remote = append(remote, flag+"=unix://"+spec.Path)
	}
	args, err := spec.Command(sshFlags, append(remote, "system", "dial-stdio")...)
	return func(ctx context.Context) (net.Conn, error) {
		conn, err := commandconn.New(ctx, "ssh", args...)
		if err != nil {
			return nil, err
		}
		return sshConn{conn}, nil
	}, err
}

// An sshConn leaves it to Read to report that ssh has exited: only that error
// holds what ssh said.
type sshConn struct{ net.Conn }

func (c sshConn) Write(p []byte) (int, error) {
	_, _ = c.Conn.Write(p)
	return len(p), nil
}
