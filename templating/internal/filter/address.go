package filter

import (
	"math/big"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

// addressFilters are the common ones of ansible.utils. They answer false for what is not an address.
//
// They answer only where they are known to agree with that collection. Odd spellings, rare queries and the edges
// on which its own releases differ are left to the operator's copy.
func addressFilters() table {
	return table{
		"ipaddr":   def("query? version?", addressQuery("ipaddr", 0)),
		"ipv4":     def("query?", addressQuery("ipv4", 4)),
		"ipv6":     def("query?", addressQuery("ipv6", 6)),
		"ipwrap":   def("* =query", withFallback("ipwrap", wrapAddresses)),
		"ipsubnet": def("query? index?", withFallback("ipsubnet", subnet)),
		"ipmath":   def("amount", withFallback("ipmath", addressMath)),
		"nthhost":  def("query", withFallback("nthhost", nthHost)),
		"network_in_network": def("test", withFallback("network_in_network", func(c *call) any {
			outer := needNetwork(c.Self)
			inner := needNetwork(c.Arg("test"))
			// ansible.utils compares numbers, so to it the lowest IPv6 networks overlap IPv4.
			fallBackIf(outer.version() != inner.version() && numberOf(outer.first()).BitLen() <= 32 && numberOf(inner.first()).BitLen() <= 32)
			// It also takes a network of two addresses to end at the one that is written.
			fallBackIf(outer.Addr().BitLen()-outer.Bits() == 1 || inner.Addr().BitLen()-inner.Bits() == 1)
			return outer.holds(inner)
		})),
	}
}

// needsPlugin is the panic that abandons a built-in address filter, so that ansible.utils answers instead.
type needsPlugin struct{}

func fallBackIf(condition bool) {
	if condition {
		panic(needsPlugin{})
	}
}

func withFallback(name string, run func(*call) any) func(*call) any {
	return func(c *call) (result any) {
		defer func() {
			switch cause := recover(); cause {
			case nil:
			case needsPlugin{}:
				result = python.Fallback{Plugin: "ansible.utils." + name, Why: "the built-in " + name + " covers only the common cases"}
			default:
				panic(cause)
			}
		}()
		return run(c)
	}
}

// addressQuery makes ipaddr, or its form for one version. With no ansible.utils to ask, a range that only some of its
// releases take for public is not public.
func addressQuery(name string, version int) func(*call) any {
	exact := withFallback(name, func(c *call) any { return queryAll(c, version, false) })
	guessPrivate := withFallback(name, func(c *call) any { return queryAll(c, version, true) })
	return func(c *call) any {
		result := exact(c)
		if fallback, ok := result.(python.Fallback); ok {
			guess := guessPrivate(c)
			if _, unknown := guess.(python.Fallback); !unknown {
				fallback.Otherwise = &guess
			}
			return fallback
		}
		return result
	}
}

func queryAll(c *call, version int, guessPrivate bool) any {
	version = c.Int("version", version)
	query := value.Str(c.Or("query", ""))
	answer := func(item any) any {
		n, ok := parseNetwork(item)
		if !ok || version != 0 && n.version() != version {
			return false
		}
		return n.answer(query, guessPrivate)
	}
	if items, ok := value.AsSequence(c.Self); ok {
		return slices.DeleteFunc(value.Map(items, answer), func(v any) bool { return !value.Truth(v) })
	}
	return answer(c.Self)
}

func onlyIf(condition bool, answer any) any {
	if condition {
		return answer
	}
	return nil
}

func (n network) answer(query string, guessPrivate bool) any {
	addr, itself := n.Addr(), n.written(n.Addr(), n.Bits())
	first, last := n.usable()
	fallBackIf(strings.HasSuffix(query, "_usable") && n.hostBits() <= 1)
	fallBackIf(strings.HasSuffix(query, "_usable") && addr.Is6() && numberOf(n.first()).BitLen() <= 32) // netaddr writes those as IPv4
	fallBackIf(n.masked && slices.Contains([]string{"wrap", "private", "public", "loopback", "lo", "multicast", "unicast", "link-local"}, query))
	switch query {
	case "":
		return itself
	case "bool":
		return true
	case "address", "ip":
		return onlyIf(n.isHost() || addr.Is6(), addr.String())
	case "host":
		return onlyIf(n.isHost(), n.String())
	case "address/prefix", "host/prefix", "gateway", "hostnet", "router":
		fallBackIf(n.hostBits() > 1 && addr == n.last())
		if !n.isHost() {
			return false
		}
		return n.String()
	case "ip/prefix":
		fallBackIf(n.hostBits() <= 1)
		return onlyIf(n.isHost(), n.String())
	case "ip_netmask":
		fallBackIf(n.hostBits() <= 1)
		return onlyIf(n.isHost(), addr.String()+" "+n.netmask())
	case "cidr":
		return n.String()
	case "net":
		return onlyIf(n.hostBits() > 0 && addr == n.first(), n.String())
	case "subnet", "network/prefix":
		return n.Masked().String()
	case "network", "network_id":
		return n.first().String()
	case "network_netmask":
		return n.first().String() + " " + n.netmask()
	case "network_wildcard":
		return n.first().String() + " " + n.hostmask()
	case "netmask":
		return n.netmask()
	case "hostmask", "wildcard":
		return n.hostmask()
	case "prefix":
		return n.Bits()
	case "broadcast":
		return onlyIf(n.hostBits() > 1, n.last().String())
	case "size":
		return value.FromBig(n.size())
	case "size_usable":
		return value.FromBig(new(big.Int).Sub(n.size(), big.NewInt(2)))
	case "first_usable":
		return first.String()
	case "last_usable":
		return last.String()
	case "range_usable":
		return first.String() + "-" + last.String()
	case "next_usable":
		return onlyIf(addr.Less(last), addr.Next().String())
	case "previous_usable":
		return onlyIf(first.Less(addr), addr.Prev().String())
	case "int":
		if n.bare {
			return value.FromBig(numberOf(addr))
		}
		return numberOf(addr).String() + "/" + strconv.Itoa(n.Bits())
	case "version":
		return n.version()
	case "type":
		if n.hostBits() == 0 || addr != n.first() {
			return "address"
		}
		return "network"
	case "revdns":
		return n.reverseName()
	case "wrap":
		return bracketed(itself)
	case "private":
		return onlyIf(!addr.IsMulticast() && n.isReserved(guessPrivate), itself)
	case "public":
		return onlyIf(!n.isReserved(guessPrivate), itself)
	case "loopback", "lo":
		return onlyIf(addr.IsLoopback(), itself)
	case "multicast":
		return onlyIf(addr.IsMulticast(), itself)
	case "unicast":
		return onlyIf(!addr.IsMulticast(), itself)
	case "link-local":
		return onlyIf(addr.IsLinkLocalUnicast(), itself)
	}
	return n.locate(query)
}

// locate answers a query that is the index of an address, or a network to be inside of.
func (n network) locate(query string) any {
	if index, ok := new(big.Int).SetString(query, 10); ok {
		if n.hostBits() == 0 {
			return n.written(n.Addr(), n.Bits())
		} else if addr := n.nth(index); addr.IsValid() {
			return n.written(addr, n.Bits())
		}
		return false
	}
	fallBackIf(n.masked)
	return onlyIf(needNetwork(query).holds(n), n.written(n.Addr(), n.Bits()))
}

// wrapAddresses puts brackets around IPv6 addresses. ansible.utils accepts a query that has no name, and ignores it.
func wrapAddresses(c *call) any {
	fallBackIf(value.Truth(c.Arg("query")))
	if items, ok := value.AsSequence(c.Self); ok {
		return value.Map(items, bracketed)
	}
	return bracketed(c.Self)
}

func bracketed(v any) any {
	n, ok := parseNetwork(v)
	fallBackIf(n.masked)
	if !ok || n.Addr().Is4() {
		return v
	} else if n.bare {
		return "[" + n.Addr().String() + "]"
	}
	return "[" + n.Addr().String() + "]/" + strconv.Itoa(n.Bits())
}

// integer reads an argument that is a whole number, or the text of one.
func integer(c *call, name string) *big.Int {
	n, ok := new(big.Int).SetString(value.Str(c.Arg(name)), 10)
	if !ok {
		c.Fail("'%s' must be a whole number, not %s", name, value.Repr(c.Arg(name)))
	}
	return n
}

func addressMath(c *call) any {
	n, ok := parseNetwork(c.Self)
	if !ok {
		c.Fail("%s is not an IP address", value.Repr(c.Self))
	}
	addr := plus(n.Addr(), integer(c, "amount"))
	if !addr.IsValid() {
		c.Fail("the result lies outside the range of addresses")
	}
	return addr.String()
}

func nthHost(c *call) any {
	if n, ok := parseNetwork(c.Self); ok {
		index := integer(c, "query")
		if addr := n.nth(index); addr.IsValid() {
			return addr.String()
		}
		if index.Sign() < 0 {
			c.Fail("the network has fewer addresses than that")
		}
	}
	return false
}

// subnet divides a network, or finds the networks around an address.
func subnet(c *call) any {
	n, ok := parseNetwork(c.Self)
	if !ok {
		return false
	}
	query := value.Str(c.Or("query", ""))
	if query == "" {
		return n.Masked().String()
	}
	length, err := strconv.Atoi(query)
	if err != nil {
		return n.placeIn(query)
	}
	fallBackIf(length < 0 || length > n.Addr().BitLen())
	if n.hostBits() == 0 {
		fallBackIf(c.Arg("index") != nil)
		return netip.PrefixFrom(n.Addr(), length).Masked().String()
	}
	fallBackIf(length < n.Bits())
	if c.Arg("index") == nil {
		return powerOfTwo(length - n.Bits()).String()
	}
	index := integer(c, "index")
	if addr := n.nth(index.Lsh(index, uint(n.Addr().BitLen()-length))); addr.IsValid() {
		return netip.PrefixFrom(addr, length).String()
	}
	return false
}

// placeIn counts from 1 which of another network's subnets of its own size n is.
func (n network) placeIn(query string) string {
	outer := needNetwork(query)
	fallBackIf(!outer.holds(n))
	place := new(big.Int).Sub(numberOf(n.first()), numberOf(outer.first()))
	return place.Add(place.Rsh(place, uint(n.hostBits())), big.NewInt(1)).String()
}
