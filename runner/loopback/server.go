// Package loopback is a small SSH server that runs inside the process and listens on 127.0.0.1 only.
// It gives the demo and the tests real SSH hosts without root or sshd.
package loopback

import (
	"context"
	"net"
	"strconv"
	"sync"

	"golang.org/x/crypto/ssh"
)

// Handler serves one channel. Its ctx ends with the connection.
type Handler func(context.Context, ssh.NewChannel)

// Server is a listening SSH server.
type Server struct {
	listener net.Listener
	stop     context.CancelFunc
	work     sync.WaitGroup
}

// Listen starts a server on a free port.
func Listen(config *ssh.ServerConfig, handle Handler) (*Server, error) {
	return ListenOn(0, config, handle)
}

// ListenOn is Listen for a given port.
func ListenOn(port int, config *ssh.ServerConfig, handle Handler) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	s := &Server{listener: listener, stop: stop}
	s.work.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			s.work.Go(func() { s.serve(ctx, conn, config, handle) })
		}
	})
	return s, nil
}

// Port is where the server listens.
func (s *Server) Port() int { return s.listener.Addr().(*net.TCPAddr).Port }

// Close drops every connection and waits for the handlers.
func (s *Server) Close() {
	s.listener.Close()
	s.stop()
	s.work.Wait()
}

func (s *Server) serve(ctx context.Context, conn net.Conn, config *ssh.ServerConfig, handle Handler) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.work.Go(func() {
		<-ctx.Done()
		conn.Close()
	})
	_, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	s.work.Go(func() { ssh.DiscardRequests(requests) })
	for channel := range channels {
		s.work.Go(func() { handle(ctx, channel) })
	}
}
