//go:build !lean

package web

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"time"

	"playhead/runner/internal/module/host"
)

func (r *Request) transport(c *host.Call, target *url.URL) (*http.Transport, error) {
	config, err := r.tlsConfig(c, target)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{TLSClientConfig: config, DisableCompression: true, DisableKeepAlives: true}
	if r.UseProxy && r.UnixSocket == "" {
		proxy, err := proxyFor(c, target)
		if err != nil {
			return nil, err
		}
		if proxy != nil {
			transport.Proxy = http.ProxyURL(proxy)
		}
	}
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if r.UnixSocket != "" {
			network, address = "unix", r.UnixSocket
		}
		conn, err := (&net.Dialer{Timeout: r.Timeout}).DialContext(ctx, network, address)
		if err != nil || r.Timeout <= 0 {
			return conn, err
		}
		return idleConn{conn, r.Timeout}, nil
	}
	return transport, nil
}

// idleConn gives up after a silence, so that a long download may take as long as it needs.
type idleConn struct {
	net.Conn
	timeout time.Duration
}

func (c idleConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout))
	return c.Conn.Read(p)
}

func (c idleConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout))
	return c.Conn.Write(p)
}
