package transport

import (
	"encoding/json"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/ssh/agent"

	"playhead/runner/internal/wire"
)

// serve calls handle for each connection, and ends them all with the test.
func serve(t testing.TB, listener net.Listener, handle func(net.Conn)) {
	var work sync.WaitGroup
	work.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			work.Go(func() { handle(conn); conn.Close() })
			work.Go(func() { <-t.Context().Done(); conn.Close() })
		}
	})
	t.Cleanup(func() { listener.Close(); work.Wait() })
}

func listen(t testing.TB, handle func(net.Conn)) (port int) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	serve(t, listener, handle)
	return listener.Addr().(*net.TCPAddr).Port
}

// serveAgent starts an ssh-agent that holds key, and returns its socket.
func serveAgent(t testing.TB, key testKey) string {
	dir := must(os.MkdirTemp("", "agent")) // a test's own directory can be too long for a socket
	t.Cleanup(func() { os.RemoveAll(dir) })
	keys := agent.NewKeyring()
	check(t, keys.Add(agent.AddedKey{PrivateKey: key.private}))
	socket := filepath.Join(dir, "socket")
	serve(t, must(net.Listen("unix", socket)), func(conn net.Conn) { _ = agent.ServeAgent(keys, conn) })
	return socket
}

// relay is the network between the controller and a test host.
type relay struct {
	silent atomic.Bool  // drop everything
	stale  atomic.Bool  // end the connection on which the controller next speaks, as a firewall that forgot it does
	turns  atomic.Int32 // how often the host has answered after the controller spoke
	asked  atomic.Bool
	conns  sync.Map
}

func (h *testHost) behindRelay() *relay {
	r, target := &relay{}, h.address()
	h.endpoint.Port = listen(h.t, func(near net.Conn) {
		far, err := net.Dial("tcp", target)
		if err != nil {
			return
		}
		r.conns.Store(far, nil)
		var back sync.WaitGroup
		back.Go(func() { r.carry(near, far, false) })
		r.carry(far, near, true)
		back.Wait()
	})
	return r
}

func (r *relay) carry(to, from net.Conn, fromController bool) {
	defer to.Close()
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil || fromController && r.stale.Swap(false) {
			return
		}
		if r.asked.Swap(fromController) && !fromController {
			r.turns.Add(1)
		}
		if !r.silent.Load() {
			_, _ = to.Write(buffer[:n])
		}
	}
}

func (r *relay) cut() {
	for conn := range r.conns.Range {
		conn.(net.Conn).Close()
	}
}

func startController(t testing.TB, order controllerOrder) *exec.Cmd {
	cmd := exec.Command(must(os.Executable()))
	cmd.Env = append(os.Environ(), controllerVariable+"="+string(must(json.Marshal(order))))
	cmd.Stdout = os.Stdout
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	return cmd
}

func fetchRequest(src string) wire.Request {
	return wire.Request{Module: "fetch", Args: must(json.Marshal(map[string]string{"src": src, "dest": "unused"}))}
}

func copyRequest(dest string, content []byte) wire.Request {
	return wire.Request{Module: "copy", Args: must(json.Marshal(map[string]string{"dest": dest})), Files: []wire.File{offer("file", content)}}
}

func sending(r io.Reader) Streams {
	return Streams{Open: func(int) (io.ReadCloser, error) { return io.NopCloser(r), nil }}
}

type counter int

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}
