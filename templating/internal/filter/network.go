package filter

import (
	"math/big"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"playhead/templating/internal/value"
)

// network is an address with a prefix length, whose host bits are kept.
type network struct {
	netip.Prefix
	bare   bool // it was written without a prefix
	masked bool // it was written with a netmask
}

// parseNetwork reads an address in its usual spelling, with an optional prefix length or netmask. It reports false
// for what is plainly no address, such as a host's name, and leaves anything else to ansible.utils.
func parseNetwork(v any) (network, bool) {
	written, isText := value.AsString(v)
	if isText && (written == "" || strings.ContainsFunc(written, unicode.IsLetter) && !strings.Contains(written, ":")) {
		return network{}, false
	}
	text, suffix, hasPrefix := strings.Cut(written, "/")
	addr, err := netip.ParseAddr(text)
	fallBackIf(err != nil || addr.String() != text || addr.Zone() != "" || addr.Is4In6())
	length := addr.BitLen()
	if mask, err := netip.ParseAddr(suffix); err == nil && mask.BitLen() == length {
		length, _ = net.IPMask(mask.AsSlice()).Size()
	} else if hasPrefix {
		length, _ = strconv.Atoi(suffix)
		fallBackIf(strconv.Itoa(length) != suffix)
	}
	fallBackIf(length <= 0 || length > addr.BitLen())
	return network{netip.PrefixFrom(addr, length), !hasPrefix, strings.ContainsAny(suffix, ".:")}, true
}

func needNetwork(v any) network {
	n, ok := parseNetwork(v)
	fallBackIf(!ok)
	return n
}

func numberOf(addr netip.Addr) *big.Int { return new(big.Int).SetBytes(addr.AsSlice()) }

// addressOf returns the zero Addr for a number that does not fit.
func addressOf(n *big.Int, size int) (addr netip.Addr) {
	if n.Sign() >= 0 && n.BitLen() <= size {
		addr, _ = netip.AddrFromSlice(n.FillBytes(make([]byte, size/8)))
	}
	return addr
}

func plus(addr netip.Addr, offset *big.Int) netip.Addr {
	return addressOf(new(big.Int).Add(numberOf(addr), offset), addr.BitLen())
}

func powerOfTwo(n int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(n)) }

func (n network) hostBits() int { return n.Addr().BitLen() - n.Bits() }

func (n network) size() *big.Int { return powerOfTwo(n.hostBits()) }

func (n network) first() netip.Addr { return n.Masked().Addr() }

func (n network) last() netip.Addr { return n.nth(big.NewInt(-1)) }

// nth counts from the end for a negative index, and returns the zero Addr for one out of range.
func (n network) nth(index *big.Int) netip.Addr {
	if index.Sign() < 0 {
		index = new(big.Int).Add(index, n.size())
	}
	if addr := plus(n.first(), index); n.Contains(addr) {
		return addr
	}
	return netip.Addr{}
}

func (n network) usable() (first, last netip.Addr) {
	return n.first().Next(), n.last().Prev()
}

func (n network) isHost() bool { return n.hostBits() <= 1 || n.Addr() != n.first() }

func (n network) holds(other network) bool {
	return n.Bits() <= other.Bits() && n.Contains(other.Addr())
}

func (n network) version() int {
	if n.Addr().Is4() {
		return 4
	}
	return 6
}

func (n network) netmask() string {
	addr, _ := netip.AddrFromSlice(net.CIDRMask(n.Bits(), n.Addr().BitLen()))
	return addr.String()
}

func (n network) hostmask() string {
	return addressOf(new(big.Int).Sub(n.size(), big.NewInt(1)), n.Addr().BitLen()).String()
}

// The releases of netaddr, which ansible.utils asks, agree that these ranges are not public, and differ on those.
const (
	reservedRanges = "10.0.0.0/8 100.64.0.0/10 169.254.0.0/16 172.16.0.0/12 192.168.0.0/16 198.18.0.0/15 224.0.0.0/4 fc00::/7 fe80::/10 ff00::/8"
	disputedRanges = "0.0.0.0/8 127.0.0.0/8 192.0.0.0/24 192.0.2.0/24 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 ::/3 2001::/23 " +
		"2001:db8::/32 2002::/16 3fff::/20 fec0::/10"
)

func (n network) within(ranges string) bool {
	return slices.ContainsFunc(strings.Fields(ranges), func(text string) bool { return network{Prefix: netip.MustParsePrefix(text)}.holds(n) })
}

func (n network) isReserved(guessPrivate bool) bool {
	if n.within(reservedRanges) {
		return true
	}
	disputed := n.within(disputedRanges)
	fallBackIf(disputed && !guessPrivate || !disputed && n.Bits() < 16)
	return disputed
}

func (n network) reverseName() string {
	var labels []string
	for _, b := range slices.Backward(n.Addr().AsSlice()) {
		if n.Addr().Is4() {
			labels = append(labels, strconv.Itoa(int(b)))
		} else {
			labels = append(labels, strconv.FormatInt(int64(b&15), 16), strconv.FormatInt(int64(b>>4), 16))
		}
	}
	if n.Addr().Is4() {
		return strings.Join(labels, ".") + ".in-addr.arpa."
	}
	return strings.Join(labels, ".") + ".ip6.arpa."
}

// written gives another address in the form that n was written in.
func (n network) written(addr netip.Addr, length int) string {
	if n.bare {
		return addr.String()
	}
	return netip.PrefixFrom(addr, length).String()
}
