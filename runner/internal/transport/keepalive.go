package transport

import (
	"context"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"time"
)

// watchedConn is the byte stream under an SSH connection. It notes when the other end was last heard from.
type watchedConn struct {
	io.ReadWriteCloser
	heard atomic.Int64 // by the wall clock, which runs on while the controller sleeps
}

func (p *watchedConn) Read(b []byte) (int, error) {
	n, err := p.ReadWriteCloser.Read(b)
	if n > 0 {
		p.heard.Store(time.Now().UnixNano())
	}
	return n, err
}

// The rest of net.Conn, which the ssh package asks for. A pipe to a proxy has no address or deadline.
func (*watchedConn) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (*watchedConn) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (*watchedConn) SetDeadline(time.Time) error      { return nil }
func (*watchedConn) SetReadDeadline(time.Time) error  { return nil }
func (*watchedConn) SetWriteDeadline(time.Time) error { return nil }

// keepAlive probes a quiet connection, and ends one that stays silent for limit. It counts ticks
// instead of reading the clock, so that suspending the controller does not look like silence.
func (s *sshShell) keepAlive(limit time.Duration) {
	const probeAt, giveUpAt = 3, 10
	ticker := time.NewTicker(max(limit/giveUpAt, time.Millisecond))
	defer ticker.Stop()
	var last int64
	for silent := 0; silent < giveUpAt; {
		select {
		case <-s.conn.ctx.Done():
			return
		case <-ticker.C:
		}
		if heard := s.watchedConn.heard.Load(); heard != last {
			last, silent = heard, 0
		}
		silent++
		if silent == probeAt {
			s.probe()
		}
	}
	s.conn.cancel(&UnreachableError{Reason: fmt.Sprintf("the host has been silent for %v", limit)})
}

func (s *sshShell) probe() *attempt[bool] {
	return begin(s.conn.pool, func() (bool, error) {
		ok, _, err := s.client.SendRequest("keepalive@openssh.com", true, nil)
		if err != nil {
			s.conn.cancel(errConnectionLost)
		}
		return ok, err
	})
}

// confirm probes a connection that has been quiet for longer than keepAlive allows, as after the
// controller slept. Finding it dead now costs a new login; finding it dead later would cost the task.
func (s *sshShell) confirm(ctx context.Context) {
	if time.Since(time.Unix(0, s.watchedConn.heard.Load())) < s.conn.timeout/2 {
		return
	}
	select {
	case <-s.probe().done:
	case <-s.conn.ctx.Done():
	case <-ctx.Done():
	}
}
