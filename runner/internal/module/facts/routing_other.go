//go:build !linux

package facts

import (
	"net"
	"net/netip"
)

// readRouting finds the addresses, but no default route: that needs netlink.
func readRouting() routing {
	var r routing
	r.links, _ = net.Interfaces()
	for _, link := range r.links {
		addresses, _ := link.Addrs()
		for _, a := range addresses {
			if prefix, err := netip.ParsePrefix(a.String()); err == nil {
				r.addresses = append(r.addresses, address{Prefix: prefix, index: link.Index})
			}
		}
	}
	return r
}
