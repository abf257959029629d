package filter

import (
	"encoding/hex"
	"errors"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

func webFilters() table {
	return withAliases(table{
		"escape":      def("", func(c *call) any { return python.EscapeHTML(c.Self) }),
		"forceescape": def("", func(c *call) any { return python.EscapeHTML(value.Str(c.Self)) }),
		"safe":        def("", func(c *call) any { return value.Markup(value.Str(c.Self)) }),
		"striptags":   onPrinted(stripTags),
		"xmlattr":     def("autospace?", xmlAttributes),
		"urlize":      def("trim_url_limit? nofollow? target? rel? extra_schemes?", urlize),
		"urlencode":   def("", urlEncode),
		"urldecode":   def("", func(c *call) any { return urlDecode(c.SelfText()) }),
		"urlsplit":    def("query?", urlSplit),
	}, "escape e")
}

func webTests() table {
	return table{
		"uri": urlTest(func(*value.Dict) bool { return true }),
		"url": urlTest(func(parts *value.Dict) bool { return parts.Value("netloc") != "" || parts.Value("scheme") == "file" }),
		"urn": urlTest(func(parts *value.Dict) bool { return parts.Value("scheme") == "urn" }),
	}
}

func urlTest(holds func(parts *value.Dict) bool) *python.Builtin {
	return def("schemes?", func(c *call) any {
		text, isText := value.AsString(c.Self)
		if !isText && value.Truth(c.Self) {
			return false
		}
		parts, _ := splitURL(text)
		if parts == nil {
			return false
		}
		schemes := c.Arg("schemes")
		return holds(parts) && (!value.Truth(schemes) || python.Contains(schemes, parts.Value("scheme")))
	})
}

func escapeHTML(v any) string { return string(python.EscapeHTML(v)) }

var webPatterns = sync.OnceValue(func() (p struct{ tag, word, link, mail, around, url *regexp.Regexp }) {
	p.tag = regexp.MustCompile(`(?s)<!--.*?-->|<.*?>`)
	p.word = regexp.MustCompile(`\S+`)
	const label = `[\pL\pN_%-]`
	hosts := []string{
		`(https?://|www\.)(` + label + `+\.)*([a-z]{2,63}|xn--[\w%]{2,59})`,
		`(` + label + `{2,63}\.)+(com|net|int|edu|gov|org|info|mil)`,
		`https?://(\d{1,3}(\.\d{1,3}){3}|\[[\da-f]*:[\da-f]*:[\da-f:]*\])`,
	}
	p.link = regexp.MustCompile(`(?i)^(` + strings.Join(hosts, "|") + `)(:\d{1,5})?([/?#]\S*)?$`)
	p.mail = regexp.MustCompile(`^\S+@[\pL\pN_][\pL\pN_.-]*\.[\pL\pN_]+$`)
	p.around = regexp.MustCompile(`^((?:[(<]|&lt;)*)(.*?)((?:[)>.,]|&gt;)*)$`)
	p.url = regexp.MustCompile(`(?s)^(?:([A-Za-z][A-Za-z\d+.-]*):)?(?://([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$`)
	return p
})

func stripTags(text string) string {
	return html.UnescapeString(strings.Join(strings.Fields(webPatterns().tag.ReplaceAllString(text, "")), " "))
}

func xmlAttributes(c *call) any {
	text := ""
	for key, v := range c.AsDict("input", c.Self).All() {
		if value.Defined(v) == nil {
			continue
		}
		if value.TypeName(key) != "str" || strings.ContainsAny(value.Str(key), " \t\r\n\f\v/>=") {
			c.Fail("%s cannot be the name of an attribute", value.Repr(key))
		}
		text = python.Concat(text, " "+escapeHTML(key)+`="`+escapeHTML(v)+`"`)
	}
	if !c.Bool("autospace", true) {
		return strings.TrimPrefix(text, " ")
	}
	return text
}

func urlize(c *call) any {
	relations := append(strings.Fields(c.Text("rel", "")), "noopener")
	if c.Bool("nofollow", false) {
		relations = append(relations, "nofollow")
	}
	slices.Sort(relations)
	attributes := ` rel="` + escapeHTML(strings.Join(slices.Compact(relations), " ")) + `"`
	if target := c.Text("target", ""); target != "" {
		attributes += ` target="` + escapeHTML(target) + `"`
	}
	size := 0
	return webPatterns().word.ReplaceAllStringFunc(escapeHTML(c.Self), func(word string) string {
		size += len(attributes)
		value.CheckText(size)
		before, link, after := cutPunctuation(word)
		return before + anchor(c, link, attributes) + after
	})
}

// cutPunctuation separates a word from the punctuation around it. A bracket that closes one inside the word stays in it.
func cutPunctuation(word string) (before, middle, after string) {
	groups := webPatterns().around.FindStringSubmatch(word)
	before = groups[1]
	middle = groups[2]
	after = groups[3]
	for _, pair := range [][2]string{{"(", ")"}, {"<", ">"}, {"&lt;", "&gt;"}} {
		opened := strings.Count(middle, pair[0])
		if opened <= strings.Count(middle, pair[1]) {
			continue
		}
		for range opened {
			if inside, rest, found := strings.Cut(after, pair[1]); found {
				middle += inside + pair[1]
				after = rest
			}
		}
	}
	return before, middle, after
}

// anchor returns a link to a word, or the word itself if it is no address.
func anchor(c *call, word, attributes string) string {
	patterns := webPatterns()
	if patterns.link.MatchString(word) {
		href, shown := word, word
		if !strings.HasPrefix(word, "http://") && !strings.HasPrefix(word, "https://") {
			href = "https://" + word
		}
		if limit := c.Int("trim_url_limit", -1); limit >= 0 && value.Len(word) > limit {
			shown = string([]rune(word)[:limit]) + "..."
		}
		return `<a href="` + href + `"` + attributes + ">" + shown + "</a>"
	}
	address, isMailto := strings.CutPrefix(word, "mailto:")
	mayBeMail := isMailto || !strings.HasPrefix(word, "www.") && !strings.HasPrefix(word, "@") && !strings.Contains(word, ":")
	if mayBeMail && patterns.mail.MatchString(address) {
		return `<a href="mailto:` + address + `">` + address + "</a>"
	}
	for _, scheme := range itemsIfAny(c.Arg("extra_schemes")) {
		if rest, found := strings.CutPrefix(word, c.AsText("scheme", scheme)); found && rest != "" {
			return `<a href="` + word + `"` + attributes + ">" + word + "</a>"
		}
	}
	return word
}

func urlEncode(c *call) any {
	pairs, ok := value.AsSequence(c.Self)
	if d, isDict := c.Self.(*value.Dict); isDict {
		pairs = python.Pairs(d)
	} else if !ok {
		text := strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(value.ToText(c.Self)))
		value.CheckText(len(text))
		return text
	}
	return python.Join(pairs, "&", func(item any) string {
		pair := value.Items(item)
		if len(pair) != 2 {
			c.Fail("each element must be a pair of a name and a value")
		}
		return url.QueryEscape(value.Str(pair[0])) + "=" + url.QueryEscape(value.Str(pair[1]))
	})
}

// urlDecode leaves a stray percent sign as it is, where net/url would fail.
func urlDecode(text string) string {
	pieces := strings.Split(strings.ReplaceAll(text, "+", " "), "%")
	for i, piece := range pieces[1:] {
		if decoded, err := hex.DecodeString(piece[:min(2, len(piece))]); err == nil && len(decoded) == 1 {
			pieces[i+1] = string(decoded) + piece[2:]
		} else {
			pieces[i+1] = "%" + piece
		}
	}
	return strings.ToValidUTF8(strings.Join(pieces, ""), "\uFFFD")
}

var lineEndsAndTabs = strings.NewReplacer("\t", "", "\r", "", "\n", "")

// splitURL accepts nearly any text and unescapes nothing, unlike net/url. If only the port is bad, it gives
// the other parts along with the error.
func splitURL(text string) (parts *value.Dict, err error) {
	text = strings.TrimLeftFunc(lineEndsAndTabs.Replace(text), func(r rune) bool { return r <= ' ' })
	g := webPatterns().url.FindStringSubmatch(text)
	var username, password, hostname, port any
	host := g[2]
	if strings.Contains(host, "[") != strings.Contains(host, "]") {
		return nil, errors.New("the URL's host has an unmatched square bracket")
	}
	if at := strings.LastIndexByte(host, '@'); at >= 0 {
		name, secret, hasPassword := strings.Cut(host[:at], ":")
		username, host = name, host[at+1:]
		if hasPassword {
			password = secret
		}
	}
	var digits string
	if inside, after, bracketed := strings.Cut(strings.TrimPrefix(host, "["), "]"); bracketed {
		host, digits = inside, strings.TrimPrefix(after, ":")
	} else {
		host, digits, _ = strings.Cut(host, ":")
	}
	if n, portErr := strconv.ParseUint(digits, 10, 16); portErr == nil {
		port = int(n)
	} else if digits != "" {
		err = errors.New("the URL's port is not a number from 0 to 65535")
	}
	if host != "" {
		name, _, _ := strings.Cut(host, "%") // the zone of an IPv6 address keeps its case
		hostname = python.Lower(name) + host[len(name):]
	}
	return value.DictOf("fragment", g[5], "hostname", hostname, "netloc", g[2], "password", password, "path", g[3],
		"port", port, "query", g[4], "scheme", strings.ToLower(g[1]), "username", username), err
}

func urlSplit(c *call) any {
	parts, err := splitURL(c.SelfText())
	if err != nil {
		c.Fail("%w", err)
	}
	name := c.Text("query", "")
	if name == "" {
		return parts
	} else if !value.Has(parts, name) {
		c.Fail("a URL has no part named '%s'", name)
	}
	return parts.Value(name)
}
