package facts

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"playhead/runner/internal/module/host"
)

// address is one address of an interface.
type address struct {
	netip.Prefix
	index            int
	label, broadcast string
	scope            string
	secondary        bool
}

// route is the way that the kernel would send a packet to the internet.
type route struct {
	index           int
	source, gateway netip.Addr
}

// routing is what the kernel says of the network.
type routing struct {
	links      []net.Interface
	addresses  []address
	ipv4, ipv6 route
}

func network(m machine) host.Fields { return networkFacts(m, readRouting()) }

func networkFacts(m machine, r routing) host.Fields {
	facts := host.Fields{"default_ipv4": host.Fields{}, "default_ipv6": host.Fields{}}
	names := []string{}
	all := map[string][]string{"ipv4": {}, "ipv6": {}}
	reachable := map[string][]string{"ipv4": {}, "ipv6": {}}
	for _, link := range r.links {
		card := linkFacts(m, link)
		maps.Copy(card, cardFeatures(m, link.Name))
		names = append(names, link.Name)
		facts[link.Name] = card
		for _, a := range r.addresses {
			if a.index != link.Index {
				continue
			}
			family, way, owner := "ipv6", r.ipv6, card
			if a.Addr().Is4() {
				family, way = "ipv4", r.ipv4
			}
			// An alias such as eth0:1 is an interface of its own.
			alias := strings.ReplaceAll(a.label, ":", "_")
			if a.label != "" && a.label != link.Name {
				owner = host.Fields{}
				facts[alias], names = owner, append(names, alias)
			}
			a.addTo(owner)
			if !a.Addr().IsLoopback() {
				all[family] = append(all[family], a.Addr().String())
			} else if a.Addr().Is4() {
				reachable[family] = append(reachable[family], a.Masked().String())
			}
			reachable[family] = append(reachable[family], a.Addr().String())
			if way.source == a.Addr() {
				facts["default_"+family] = a.asDefault(way, r.links, card)
			}
		}
	}
	facts["interfaces"], facts["locally_reachable_ips"] = names, reachable
	facts["all_ipv4_addresses"], facts["all_ipv6_addresses"] = all["ipv4"], all["ipv6"]
	return facts
}

func (a address) fields() host.Fields {
	fields := host.Fields{"address": a.Addr().String(), "prefix": strconv.Itoa(a.Bits())}
	if a.Addr().Is4() {
		fields["netmask"], fields["network"], fields["broadcast"] = net.IP(net.CIDRMask(a.Bits(), 32)).String(), a.Masked().Addr().String(), a.broadcast
	} else {
		fields["scope"] = a.scope
	}
	return fields
}

func (a address) addTo(card host.Fields) {
	key := "ipv6"
	if a.Addr().Is4() {
		key = "ipv4_secondaries"
		if card["ipv4"] == nil && (!a.secondary || len(card) == 0) {
			card["ipv4"] = a.fields()
			return
		}
	}
	earlier, _ := card[key].([]host.Fields)
	card[key] = append(earlier, a.fields())
}

func (a address) asDefault(way route, links []net.Interface, card host.Fields) host.Fields {
	fields := a.fields()
	maps.Copy(fields, host.Fields{"macaddress": card["macaddress"], "mtu": card["mtu"], "type": card["type"]})
	for _, link := range links {
		if link.Index == way.index {
			fields["interface"] = link.Name
		}
	}
	if a.Addr().Is4() {
		fields["alias"] = a.label
	}
	if way.gateway.IsValid() {
		fields["gateway"] = way.gateway.String()
	}
	return fields
}

func linkFacts(m machine, link net.Interface) host.Fields {
	dir := "/sys/class/net/" + link.Name
	kinds := map[string]string{"1": "ether", "32": "infiniband", "512": "ppp", "772": "loopback", "65534": "tunnel"}
	var flags int
	_, _ = fmt.Sscanf(m.read(dir+"/flags"), "0x%x", &flags) // without it, no flag is set
	card := host.Fields{
		"device": link.Name, "mtu": link.MTU, "active": m.read(dir+"/operstate") != "down",
		"type": cmp.Or(kinds[m.read(dir+"/type")], "unknown"), "promisc": flags&0x100 != 0,
	}
	if len(link.HardwareAddr) > 0 {
		card["macaddress"] = link.HardwareAddr.String()
	}
	if speed := m.read(dir + "/speed"); speed != "" {
		card["speed"] = number(speed)
	}
	for fact, file := range map[string]string{"module": "/device/driver/module", "pciid": "/device"} {
		if target, err := os.Readlink(m.System(dir + file)); err == nil {
			card[fact] = filepath.Base(target)
		}
	}
	if m.has(dir + "/bridge") {
		card["type"], card["interfaces"] = "bridge", m.list(dir+"/brif")
		card["id"], card["stp"] = m.read(dir+"/bridge/bridge_id"), m.read(dir+"/bridge/stp_state") == "1"
	}
	if m.has(dir + "/bonding") {
		card["type"], card["slaves"] = "bonding", strings.Fields(m.read(dir+"/bonding/slaves"))
		for _, setting := range []string{"mode", "miimon", "lacp_rate"} {
			card[setting], _, _ = strings.Cut(m.read(dir+"/bonding/"+setting), " ")
		}
	}
	return card
}
