package facts

import (
	"cmp"
	"encoding/binary"
	"net"
	"net/netip"
	"strconv"
	"syscall"
)

func readRouting() routing {
	// The addresses are those that Ansible asks the routing table about. Nothing is sent to them.
	r := routing{ipv4: routeTo(netip.MustParseAddr("8.8.8.8")), ipv6: routeTo(netip.MustParseAddr("2404:6800:400a:800::1012"))}
	r.links, _ = net.Interfaces()
	dump, _ := syscall.NetlinkRIB(syscall.RTM_GETADDR, syscall.AF_UNSPEC)
	messages, _ := syscall.ParseNetlinkMessage(dump)
	for _, message := range messages {
		if message.Header.Type == syscall.RTM_NEWADDR && len(message.Data) >= syscall.SizeofIfAddrmsg {
			if a := parseAddress(&message); a.IsValid() {
				r.addresses = append(r.addresses, a)
			}
		}
	}
	return r
}

func attributesOf(message *syscall.NetlinkMessage) map[uint16][]byte {
	list, _ := syscall.ParseNetlinkRouteAttr(message)
	attributes := make(map[uint16][]byte, len(list))
	for _, attribute := range list {
		attributes[attribute.Attr.Type] = attribute.Value
	}
	return attributes
}

func addr(raw []byte) netip.Addr {
	a, _ := netip.AddrFromSlice(raw)
	return a
}

// parseAddress reads an ifaddrmsg: family, prefix length, flags, scope and index.
func parseAddress(message *syscall.NetlinkMessage) address {
	header, attributes := message.Data, attributesOf(message)
	scopes := map[byte]string{syscall.RT_SCOPE_UNIVERSE: "global", syscall.RT_SCOPE_SITE: "site", syscall.RT_SCOPE_LINK: "link", syscall.RT_SCOPE_HOST: "host"}
	a := address{
		Prefix:    netip.PrefixFrom(cmp.Or(addr(attributes[syscall.IFA_LOCAL]), addr(attributes[syscall.IFA_ADDRESS])), int(header[1])),
		secondary: header[2]&syscall.IFA_F_SECONDARY != 0,
		scope:     cmp.Or(scopes[header[3]], strconv.Itoa(int(header[3]))),
		index:     int(binary.NativeEndian.Uint32(header[4:])),
	}
	if label := attributes[syscall.IFA_LABEL]; len(label) > 0 {
		a.label = string(label[:len(label)-1])
	}
	if broadcast := addr(attributes[syscall.IFA_BROADCAST]); broadcast.IsValid() {
		a.broadcast = broadcast.String()
	}
	return a
}

// routeTo is "ip route get", which unlike a dump of the main table heeds routing rules.
func routeTo(to netip.Addr) route {
	fd, err := syscall.Socket(syscall.AF_NETLINK, syscall.SOCK_RAW|syscall.SOCK_CLOEXEC, syscall.NETLINK_ROUTE)
	if err != nil {
		return route{}
	}
	defer func() { _ = syscall.Close(fd) }()
	question := struct {
		syscall.NlMsghdr
		syscall.RtMsg
		syscall.RtAttr
	}{RtMsg: syscall.RtMsg{Family: syscall.AF_INET6, Dst_len: uint8(to.BitLen())}}
	if to.Is4() {
		question.Family = syscall.AF_INET
	}
	question.RtAttr = syscall.RtAttr{Len: uint16(syscall.SizeofRtAttr + to.BitLen()/8), Type: syscall.RTA_DST}
	question.NlMsghdr = syscall.NlMsghdr{Len: uint32(binary.Size(question) + to.BitLen()/8), Type: syscall.RTM_GETROUTE, Flags: syscall.NLM_F_REQUEST}
	request, err := binary.Append(nil, binary.NativeEndian, question)
	if err != nil || syscall.Sendto(fd, append(request, to.AsSlice()...), 0, &syscall.SockaddrNetlink{Family: syscall.AF_NETLINK}) != nil {
		return route{}
	}
	reply := make([]byte, 4096)
	n, _, err := syscall.Recvfrom(fd, reply, 0)
	if err != nil {
		return route{}
	}
	messages, _ := syscall.ParseNetlinkMessage(reply[:n])
	if len(messages) == 0 || messages[0].Header.Type != syscall.RTM_NEWROUTE {
		return route{}
	}
	attributes := attributesOf(&messages[0])
	way := route{source: addr(attributes[syscall.RTA_PREFSRC]), gateway: addr(attributes[syscall.RTA_GATEWAY])}
	if index := attributes[syscall.RTA_OIF]; len(index) == 4 {
		way.index = int(binary.NativeEndian.Uint32(index))
	}
	return way
}
