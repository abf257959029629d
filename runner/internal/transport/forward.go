package transport

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"

	"golang.org/x/crypto/ssh"
)

// forwardAgent connects each channel that a host opens to the operator's ssh-agent, until the connection ends.
func (p *Pool) forwardAgent(requests <-chan ssh.NewChannel, socket string) {
	for request := range requests {
		agent, err := net.Dial("unix", socket)
		if err != nil {
			p.warn("ssh-agent is not forwarded: " + err.Error())
			_ = request.Reject(ssh.ConnectionFailed, "no agent") // the connection may have ended
			continue
		}
		channel, others, err := request.Accept()
		if err != nil {
			agent.Close()
			continue
		}
		p.work.Go(func() {
			ssh.DiscardRequests(others)
			agent.Close() // which also ends a wait for the operator to confirm a key
		})
		p.work.Go(func() {
			defer channel.Close()
			relayToAgent(channel, agent)
		})
	}
}

// relayToAgent passes on every request but one to bind the session. ssh tells the agent that a connection is forwarded,
// which x/crypto cannot do. A host that bound the session itself would pass for the controller, and could use the keys
// that ssh-add -h limits to logins from there.
func relayToAgent(host, agent io.ReadWriter) {
	const extension, failure = 27, 5
	for {
		request, err := readAgentMessage(host)
		if err != nil {
			return
		}
		reply := []byte{0, 0, 0, 1, failure}
		binds := len(request) > 4 && request[4] == extension && bytes.Contains(request, []byte("session-bind@"))
		if !binds {
			if _, err := agent.Write(request); err != nil {
				return
			}
			if reply, err = readAgentMessage(agent); err != nil {
				return
			}
		}
		if _, err := host.Write(reply); err != nil {
			return
		}
	}
}

// readAgentMessage gives a message with the four bytes of its length.
func readAgentMessage(r io.Reader) ([]byte, error) {
	const longest = 256 << 10 // as in ssh-agent
	message := make([]byte, 4)
	if _, err := io.ReadFull(r, message); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(message)
	if size > longest {
		return nil, errors.New("the message is too long")
	}
	message = append(message, make([]byte, size)...)
	_, err := io.ReadFull(r, message[4:])
	return message, err
}
