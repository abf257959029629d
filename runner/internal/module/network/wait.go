package network

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/lib/pyregexp"
)

type waitOptions struct {
	Host           string   `opt:"host" default:"127.0.0.1" help:"The machine whose port is tried."`
	Port           int      `opt:"port" help:"The TCP port to wait for."`
	Path           string   `opt:"path,path" help:"The file to wait for."`
	State          string   `opt:"state" default:"started" choices:"absent drained present started stopped" help:"Wait until it is there, until it is gone, or until the port has no connections."`
	SearchRegex    *string  `opt:"search_regex" help:"A Python pattern that the file, or what the port sends, must hold."`
	Delay          int      `opt:"delay" default:"0" help:"The seconds to wait before the first try."`
	Sleep          int      `opt:"sleep" default:"1" help:"The seconds between tries."`
	Timeout        int      `opt:"timeout" default:"300" help:"The seconds after which to fail. With no port or path, the time to wait."`
	ConnectTimeout int      `opt:"connect_timeout" default:"5" help:"The seconds to allow for each connection."`
	ActiveStates   []string `opt:"active_connection_states" default:"ESTABLISHED,FIN_WAIT1,FIN_WAIT2,SYN_RECV,SYN_SENT,TIME_WAIT" help:"The TCP states that count, for drained."`
	ExcludeHosts   []string `opt:"exclude_hosts" help:"Peers whose connections do not count, for drained."`
	Msg            string   `opt:"msg" help:"The message for a timeout."`
}

type wait struct {
	*host.Call
	*waitOptions
	pattern  *pyregexp.Regexp
	match    *pyregexp.Match
	deadline time.Time
}

// tcpStates is in the order of the kernel's numbers, from 1.
var tcpStates = []string{"ESTABLISHED", "SYN_SENT", "SYN_RECV", "FIN_WAIT1", "FIN_WAIT2", "TIME_WAIT"}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }

var waitFor = host.Define(spec.Spec{
	Name: "wait_for", Summary: "Wait for a port, a file or some text in either.",
	Traits: spec.Waits | spec.OnlyReads,
}, func(c *host.Call, o *waitOptions) (err error) {
	start := time.Now()
	w := &wait{Call: c, waitOptions: o, deadline: start.Add(seconds(o.Timeout))}
	if err := w.prepare(); err != nil {
		return err
	}
	err = w.poll()
	c.Set("elapsed", int(time.Since(start).Seconds()))
	if err == nil {
		w.report()
	}
	return err
})

func (w *wait) prepare() (err error) {
	switch {
	case w.Path != "" && w.Port != 0:
		return errors.New("parameters are mutually exclusive: port|path")
	case w.Host == "" && w.Port != 0:
		return host.EmptyOption("host")
	case w.Path != "" && (w.State == "stopped" || w.State == "drained"):
		return fmt.Errorf("state: %s is for a port, not a path", w.State)
	case w.ExcludeHosts != nil && w.State != "drained":
		return errors.New("exclude_hosts needs state: drained")
	}
	for _, state := range w.ActiveStates {
		if !slices.Contains(tcpStates, state) {
			return fmt.Errorf("active_connection_states: %q is not one of %s", state, strings.Join(tcpStates, ", "))
		}
	}
	if w.SearchRegex != nil {
		w.pattern, err = pyregexp.Compile(*w.SearchRegex, pyregexp.Multiline)
	}
	return err
}

func (w *wait) poll() error {
	if err := w.Call.Sleep(seconds(w.Delay)); err != nil {
		return err
	}
	if w.Port == 0 && w.Path == "" && w.State != "drained" {
		return w.Call.Sleep(seconds(w.Timeout))
	}
	for {
		if done, err := w.reached(); done || err != nil {
			return err
		}
		if err := w.Call.Sleep(min(max(seconds(w.waitOptions.Sleep), 10*time.Millisecond), time.Until(w.deadline))); err != nil {
			return err
		}
		if time.Now().After(w.deadline) {
			return errors.New(cmp.Or(w.Msg, "Timeout when waiting for "+w.goal()))
		}
	}
}

func (w *wait) address() string { return net.JoinHostPort(w.Host, strconv.Itoa(w.Port)) }

func (w *wait) goal() string {
	subject := cmp.Or(w.Path, w.address())
	switch {
	case w.State != "started" && w.State != "present":
		return subject + " to be " + w.State
	case w.pattern != nil:
		return "search string " + *w.SearchRegex + " in " + subject
	case w.Path != "":
		return "file " + subject
	}
	return subject
}

func (w *wait) reached() (bool, error) {
	gone := w.State == "absent" || w.State == "stopped"
	switch {
	case w.State == "drained":
		return w.drained()
	case w.Path == "":
		return w.tryPort(gone)
	case gone:
		return !host.Exists(w.Path), nil
	}
	if _, err := os.Stat(w.Path); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, errors.New(cmp.Or(w.Msg, err.Error()))
	}
	if w.pattern == nil {
		return true, nil
	}
	return w.searchFile()
}

// A log is searched a piece at a time. Each piece starts with the last lines of the one before.
const (
	pieceSize    = 8 << 20
	pieceOverlap = 1 << 20
)

func (w *wait) searchFile() (bool, error) {
	f, err := host.OpenRegular(w.Path)
	if err != nil {
		return false, nil // it may become readable
	}
	defer f.Close()
	var piece bytes.Buffer
	for w.Context.Err() == nil {
		n, _ := piece.ReadFrom(io.LimitReader(f, pieceSize))
		atEnd := n < pieceSize
		text := piece.Bytes()
		if cut := bytes.LastIndexByte(text, '\n'); !atEnd && cut >= len(text)-pieceOverlap {
			text = text[:cut+1] // so that $ does not match in the middle of a line
		}
		if w.match, err = w.pattern.Search(string(text)); w.match != nil || err != nil || atEnd {
			return w.match != nil, err
		}
		piece.Next(piece.Len() - pieceOverlap)
		piece.Next(bytes.IndexByte(piece.Bytes(), '\n') + 1)
	}
	return false, context.Cause(w.Context)
}

func (w *wait) tryPort(gone bool) (bool, error) {
	dialer := net.Dialer{Timeout: max(min(seconds(w.ConnectTimeout), time.Until(w.deadline)), time.Second)}
	conn, err := dialer.DialContext(w.Context, "tcp", w.address())
	if err != nil {
		return gone, context.Cause(w.Context)
	}
	defer conn.Close()
	if gone || w.pattern == nil {
		return !gone, nil
	}
	stopWatching := context.AfterFunc(w.Context, func() { conn.Close() })
	defer stopWatching()
	_ = conn.SetDeadline(w.deadline)
	var heard []byte
	for chunk := make([]byte, 32<<10); len(heard) < 1<<20; {
		n, ended := conn.Read(chunk)
		heard = append(heard, chunk[:n]...)
		if match, err := w.pattern.Search(string(heard)); match != nil || err != nil || ended != nil {
			return match != nil, err
		}
	}
	return false, nil
}

func (w *wait) resolve(names ...string) (addresses []netip.Addr, err error) {
	for _, name := range names {
		found, err := net.DefaultResolver.LookupNetIP(w.Context, "ip", name)
		if err != nil {
			return nil, err
		}
		for _, address := range found {
			addresses = append(addresses, address.Unmap())
		}
	}
	return addresses, nil
}

func (w *wait) drained() (bool, error) {
	ours, err := w.resolve(w.Host)
	if err != nil {
		return false, err
	}
	ignored, err := w.resolve(w.ExcludeHosts...)
	if err != nil {
		return false, err
	}
	table, err := os.ReadFile(w.System("/proc/net/tcp"))
	if err != nil {
		return false, fmt.Errorf("state: drained needs Linux's table of connections: %w", err)
	}
	more, _ := os.ReadFile(w.System("/proc/net/tcp6"))
	for _, words := range host.Rows(string(table)+string(more), 4) {
		local, peer := socketAddress(words[1]), socketAddress(words[2])
		state, _ := strconv.ParseUint(words[3], 16, 8)
		active := state >= 1 && int(state) <= len(tcpStates) && slices.Contains(w.ActiveStates, tcpStates[state-1])
		if active && int(local.Port()) == w.Port && !slices.Contains(ignored, peer.Addr()) &&
			slices.ContainsFunc(ours, func(a netip.Addr) bool { return a.IsUnspecified() || a == local.Addr() }) {
			return false, nil
		}
	}
	return true, nil
}

// socketAddress reads the kernel's hexadecimal, in which each word of an address is in the machine's byte order.
func socketAddress(text string) netip.AddrPort {
	addressText, portText, _ := strings.Cut(text, ":")
	raw, _ := hex.DecodeString(addressText)
	for i := 0; i+4 <= len(raw); i += 4 {
		binary.NativeEndian.PutUint32(raw[i:], binary.BigEndian.Uint32(raw[i:]))
	}
	address, _ := netip.AddrFromSlice(raw)
	port, _ := strconv.ParseUint(portText, 16, 16)
	return netip.AddrPortFrom(address.Unmap(), uint16(port))
}

func (w *wait) report() {
	groups, named := []any{}, host.Fields{}
	if w.match != nil {
		for n := 1; n <= w.pattern.Groups(); n++ {
			groups = append(groups, nil)
			if text, took := w.match.Group(n); took {
				groups[n-1] = text
			}
		}
		for _, rest := range strings.Split(*w.SearchRegex, "(?P<")[1:] {
			name, _, _ := strings.Cut(rest, ">")
			if n, ok := w.pattern.GroupIndex(name); ok {
				named[name] = groups[n-1]
			}
		}
	}
	w.SetAll(host.Fields{
		"state": w.State, "port": host.OrNull(w.Port), "path": host.OrNull(w.Path),
		"search_regex": w.SearchRegex, "match_groups": groups, "match_groupdict": named,
	})
}
