package inventory

import (
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

func isIPv6(text string) bool {
	address, err := netip.ParseAddr(text)
	return err == nil && address.Is6()
}

var (
	bracketedWithPort = regexp.MustCompile(`^\[(.+)\]:(\d+)$`)
	nameWithPort      = regexp.MustCompile(`^(.+):(\d+)$`)
	rangeInName       = regexp.MustCompile(`(?i)\[([a-z]:[a-z]|\d+:\d+)(:\d+)?\]`)
	rangeInIPv6       = regexp.MustCompile(`(?i)\[[\da-f]+:[\da-f]+(:\d+)?\]`)
	nameLabel         = regexp.MustCompile(`^([\pL\pN_][\pL\pN_-]*)?[\pL\pN]$`)
)

// isHostName reports whether a text is a DNS name or an IPv4 address, with or without ranges.
func isHostName(text string) bool {
	for label := range strings.SplitSeq(rangeInName.ReplaceAllString(text, "0"), ".") {
		if !nameLabel.MatchString(label) {
			return false
		}
	}
	return true
}

// splitPort reads host:port or [address]:port. The port is 0 if there is none.
// As in Ansible, what looks like a port is part of any name that is not an address, such as web*:22.
func splitPort(text string) (name string, port int) {
	if !strings.Contains(text, ":") {
		return text, 0
	}
	var isAddress bool
	parts := bracketedWithPort.FindStringSubmatch(text)
	if parts != nil {
		isAddress = isHostName(parts[1]) || isIPv6(rangeInIPv6.ReplaceAllString(parts[1], "0"))
	} else if parts = nameWithPort.FindStringSubmatch(text); parts != nil {
		isAddress = isHostName(parts[1])
	}
	if !isAddress {
		return text, 0
	}
	port, err := strconv.Atoi(parts[2])
	if err != nil {
		return text, 0
	}
	return parts[1], port
}

// splitOutsideBrackets splits at colons and white space.
func splitOutsideBrackets(text string) []string {
	inside := false
	return strings.FieldsFunc(text, func(r rune) bool {
		inside = r == '[' || inside && r != ']'
		return !inside && strings.ContainsRune(": \t\r\n", r)
	})
}

// expandRanges turns web[1:2] into web1 and web2, and fails if that gives more than limit names.
func expandRanges(pattern string, limit int) ([]string, error) {
	names := []string{""}
	for rest := pattern; rest != ""; {
		text, after, isRange := strings.Cut(rest, "[")
		values := []string{""}
		rest = ""
		if isRange {
			inside, following, closed := strings.Cut(after, "]")
			if !closed {
				return nil, fmt.Errorf("the range in '%s' has no closing ]", pattern)
			}
			var err error
			if values, err = rangeValues(inside, limit/len(names)); err != nil {
				return nil, fmt.Errorf("'%s': %w", pattern, err)
			}
			rest = following
		}
		longer := make([]string, 0, len(names)*len(values))
		for _, name := range names {
			for _, v := range values {
				longer = append(longer, name+text+v)
			}
		}
		if names = longer; len(names) == 0 {
			break
		}
	}
	return names, nil
}

var errTooManyHosts = fmt.Errorf("an inventory can have at most %d hosts", maxHosts)

func rangeValues(text string, limit int) ([]string, error) {
	malformed := fmt.Errorf("[%s] is not a range such as [1:9], [01:20:2] or [a:f]", text)
	bounds := strings.Split(text, ":")
	if len(bounds) == 2 {
		bounds = append(bounds, "1")
	}
	if len(bounds) != 3 || bounds[1] == "" {
		return nil, malformed
	}
	first := bounds[0]
	last := bounds[1]
	width := 0
	if len(first) > 1 && first[0] == '0' {
		if width = len(first); len(last) != width {
			return nil, fmt.Errorf("both ends of [%s] must have the same number of digits", text)
		}
	}
	spell := func(n int64) string { return fmt.Sprintf("%0*d", width, n) }
	from, fromErr := strconv.ParseInt("0"+first, 10, 62)
	to, toErr := strconv.ParseInt(last, 10, 62)
	step, stepErr := strconv.ParseInt(bounds[2], 10, 62)
	if len(first) == 1 && len(last) == 1 && fromErr != nil && toErr != nil {
		from = int64(strings.Index(letters, first))
		to = int64(strings.Index(letters, last))
		spell = func(n int64) string { return letters[n : n+1] }
		if from < 0 || to < from {
			return nil, malformed
		}
	} else if fromErr != nil || toErr != nil {
		return nil, malformed
	}
	if stepErr != nil || step < 1 {
		return nil, malformed
	}
	if (to-from)/step >= int64(limit) {
		return nil, errTooManyHosts
	}
	var values []string
	for n := from; n <= to; n += step {
		values = append(values, spell(n))
	}
	return values, nil
}
