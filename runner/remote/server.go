package remote

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"playhead/runner/event"
	"playhead/runner/lib/peer"
	"playhead/runner/steer"
)

// Server answers the clients of one run.
type Server struct {
	listener *net.UnixListener
	connect  func(steer.Role) steer.Handle
	ctx      context.Context
	cancel   context.CancelFunc
	serving  sync.WaitGroup

	mu       sync.Mutex // guards the rest
	changed  sync.Cond
	clients  map[int]*joined
	numbered int
	streams  int // subscriptions that have events yet to send
	hadOwner bool
}

type joined struct {
	steer.Handle
	role     steer.Role
	detached atomic.Bool
}

// Serve takes clients until Close.
func Serve(listener *net.UnixListener, connect func(steer.Role) steer.Handle) *Server {
	s := &Server{listener: listener, connect: connect, clients: map[int]*joined{}}
	s.changed.L = &s.mu
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.serving.Go(s.accept)
	return s
}

func (s *Server) accept() {
	for {
		conn, err := s.listener.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(100 * time.Millisecond) // such as too many open files, which may pass
			continue
		}
		s.serving.Go(func() { s.serve(conn) })
	}
}

func (s *Server) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
	s.changed.Broadcast()
}

// await waits until done, which is called under the lock, or for so long. A limit of 0 is none.
func (s *Server) await(limit time.Duration, done func() bool) {
	late := false
	if limit > 0 {
		defer time.AfterFunc(limit, func() { s.change(func() { late = true }) }).Stop()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for !done() && !late {
		s.changed.Wait()
	}
}

// Linger waits until the client that started the run has come, and every client that steers has left.
func (s *Server) Linger() {
	s.await(time.Minute, func() bool { return s.hadOwner })
	s.await(0, func() bool {
		for _, client := range s.clients {
			if client.role >= steer.Steers {
				return false
			}
		}
		return true
	})
}

// Close ends every connection, once the subscribers of a run that has ended have had a moment to hear so.
func (s *Server) Close() {
	s.await(3*time.Second, func() bool { return s.streams == 0 && len(s.clients) == 0 })
	s.listener.Close()
	s.cancel()
	s.serving.Wait()
}

func (s *Server) serve(conn *net.UnixConn) {
	defer conn.Close()
	if !peer.IsOurs(conn) {
		return
	}
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	stopWatching := context.AfterFunc(ctx, func() { conn.Close() })
	defer stopWatching()
	bounded := &io.LimitedReader{R: conn, N: largestHello}
	in, out := gob.NewDecoder(bounded), gob.NewEncoder(conn)
	var h hello
	if in.Decode(&h) != nil {
		return
	}
	if h.Purpose != shelling {
		s.serving.Go(func() {
			_, _ = io.Copy(io.Discard, conn) // until the client closes it
			cancel()
		})
	}
	s.mu.Lock()
	client := s.clients[h.Client]
	s.mu.Unlock()
	switch {
	case h.Protocol != protocol:
		_ = out.Encode(answer{Problem: &event.Problem{Message: "the run was started by another release of playhead; attach with that one"}})
	case h.Purpose == joining:
		s.join(ctx, h.Role, out)
	case client == nil:
	case h.Purpose == subscribing:
		s.subscribe(ctx, client, conn)
	case h.Purpose == doing:
		reply, err := client.Do(ctx, h.Asked)
		if _, detaches := h.Asked.(steer.Detach); detaches {
			client.detached.Store(true)
		}
		_ = out.Encode(answer{Reply: reply, Problem: problemOf(err)}) // the client may have gone
	case h.Purpose == shelling:
		s.shell(ctx, client, h, func(k *keys) error {
			bounded.N = largestHello
			return in.Decode(k)
		}, out)
	}
}

func problemOf(err error) *event.Problem {
	if problem, ok := errors.AsType[*event.Problem](err); ok || err == nil {
		return problem
	}
	return &event.Problem{Message: err.Error()}
}

func (s *Server) join(ctx context.Context, role steer.Role, out *gob.Encoder) {
	client, number := &joined{Handle: s.connect(role), role: role}, 0
	s.change(func() {
		s.numbered++
		number = s.numbered
		s.clients[number], s.hadOwner = client, s.hadOwner || role == steer.Owns
	})
	_ = out.Encode(answer{Client: number}) // if the client has gone, ctx ends
	<-ctx.Done()
	if role == steer.Owns && !client.detached.Load() {
		_, _ = client.Do(s.ctx, steer.Pause{}) // it may have ended
	}
	client.Close()
	s.change(func() { delete(s.clients, number) })
}

func (s *Server) subscribe(ctx context.Context, client steer.Handle, conn net.Conn) {
	s.change(func() { s.streams++ })
	defer s.change(func() { s.streams-- })
	buffer := bufio.NewWriterSize(conn, 64<<10)
	out, events := gob.NewEncoder(buffer), client.Subscribe(ctx)
	if out.Encode(answer{}) != nil || buffer.Flush() != nil {
		return
	}
	for e := range events {
		e.Unmasked = nil
		if out.Encode(&e) != nil || len(events) == 0 && buffer.Flush() != nil {
			return
		}
	}
}

func (s *Server) shell(ctx context.Context, client steer.Handle, h hello, next func(*keys) error, out *gob.Encoder) {
	typed, typing := io.Pipe()
	defer typed.Close()
	resizes := make(chan steer.Size, 16)
	s.serving.Go(func() {
		defer typing.Close()
		for {
			var k keys
			if next(&k) != nil {
				return
			}
			if k.Typed != nil {
				_, _ = typing.Write(k.Typed) // the shell may have ended
			} else if len(resizes) < cap(resizes) {
				resizes <- k.Size
			}
		}
	})
	status, err := client.Shell(ctx, h.Cell, steer.Terminal{In: typed, Out: printed{out}, Name: h.Terminal, Size: h.Size, Resizes: resizes})
	_ = out.Encode(answer{Status: status, Problem: problemOf(err)})
}

// printed sends what a shell prints.
type printed struct{ out *gob.Encoder }

func (p printed) Write(text []byte) (int, error) {
	if len(text) == 0 {
		return 0, nil
	}
	return len(text), p.out.Encode(answer{Output: text})
}
