// Package askpass gives the ssh program a login password or a key's passphrase, which it takes only from a terminal or
// from the program that SSH_ASKPASS names. playhead is that program, and fetches the answer over a private socket, so that
// it is in no file, command line or environment.
package askpass

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"
)

const socketVariable = "PLAYHEAD_ASKPASS"

// Main returns at once, unless ssh has started this process to answer a prompt.
func Main() {
	socket := os.Getenv(socketVariable)
	if socket == "" || len(os.Args) != 2 {
		return
	}
	answer := ask(socket, os.Args[1])
	if answer == "" {
		os.Exit(1)
	}
	fmt.Println(answer)
	os.Exit(0)
}

// ask gives "" for a prompt that gets no answer.
func ask(socket, prompt string) string {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		return ""
	}
	defer conn.Close()
	_, _ = io.WriteString(conn, prompt) // after a failure there is no answer to read
	_ = conn.CloseWrite()
	answer, _ := io.ReadAll(conn)
	return string(answer)
}

// Serve answers prompts until ctx ends, on goroutines of work. It returns the variables to set for ssh.
func Serve(ctx context.Context, work *sync.WaitGroup, answer func(prompt string) string) (env []string, err error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "playhead-")
	if err != nil {
		return nil, err
	}
	socket := filepath.Join(dir, "askpass")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		os.Remove(dir)
		return nil, err
	}
	context.AfterFunc(ctx, func() { listener.Close() })
	work.Go(func() {
		defer os.RemoveAll(dir)
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_ = conn.SetReadDeadline(time.Now().Add(10 * time.Second)) // so that one stuck process holds up no other
			prompt, _ := io.ReadAll(io.LimitReader(conn, 4096))
			_, _ = io.WriteString(conn, answer(string(prompt))) // if it is lost, the login fails and ssh says so
			conn.Close()
		}
	})
	return []string{"SSH_ASKPASS=" + program, "SSH_ASKPASS_REQUIRE=force", socketVariable + "=" + socket}, nil
}
