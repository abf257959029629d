package filter

import (
	"math/big"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"playhead/templating/internal/value"
)

// network is an address with a prefix length, whose host bits are kept.
type network struct {
	netip.Prefix
	bare bool // it was written without a prefix
}

// parseNetwork reads an address or an integer, with an optional prefix length or netmask.
func parseNetwork(v any, version int) (network, bool) {
	if kind := value.TypeName(v); kind != "str" && kind != "int" {
		return network{}, false
	}
	text, suffix, hasPrefix := strings.Cut(value.Str(v), "/")
	addr, err := netip.ParseAddr(text)
	if n, isNumber := new(big.Int).SetString(text, 10); isNumber {
		if addr = addressOf(n, 32); !addr.IsValid() || version == 6 {
			addr = addressOf(n, 128)
		}
	} else if err != nil || addr.Zone() != "" {
		return network{}, false
	}
	length := addr.BitLen()
	if mask, err := netip.ParseAddr(suffix); err == nil && mask.BitLen() == length {
		if ones, size := net.IPMask(mask.AsSlice()).Size(); size > 0 {
			suffix = strconv.Itoa(ones)
		}
	}
	if hasPrefix {
		if length, err = strconv.Atoi(suffix); err != nil {
			return network{}, false
		}
	}
	n := network{netip.PrefixFrom(addr, length), !hasPrefix}
	return n, n.IsValid()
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
	if n.hostBits() <= 1 {
		return n.first(), n.last()
	}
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

func (n network) isPrivate() bool {
	shared := netip.PrefixFrom(netip.AddrFrom4([4]byte{100, 64}), 10)
	return n.Addr().IsPrivate() || n.Addr().IsLinkLocalUnicast() || shared.Contains(n.Addr())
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
