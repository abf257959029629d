package filter

import (
	"encoding/hex"
	"html"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
)

func webFilters() table {
	return withAliases(table{
		"escape": def("", func(c *call) any {
			if done, ok := c.Self.(value.Markup); ok {
				return done
			}
			return value.Markup(escapeHTML(value.Str(c.Self)))
		}),
		"forceescape": def("", func(c *call) any { return value.Markup(escapeHTML(value.Str(c.Self))) }),
		"safe":        def("", func(c *call) any { return value.Markup(value.Str(c.Self)) }),
		"striptags":   onText(stripTags),
		"xmlattr":     def("autospace?", xmlAttributes),
		"urlize":      def("trim_url_limit? nofollow? target? rel?", urlize),
		"urlencode":   def("", urlEncode),
		"urldecode":   onText(urlDecode),
		"urlsplit":    def("query?", urlSplit),
	}, "escape e")
}

func webTests() table {
	return table{
		"uri": def("schemes?", func(c *call) any { return hasScheme(c, splitURL(c.SelfText())) }),
		"url": def("schemes?", func(c *call) any {
			parts := splitURL(c.SelfText())
			return hasScheme(c, parts) && (member(parts, "netloc") != "" || member(parts, "scheme") == "file")
		}),
		"urn": def("", func(c *call) any { return member(splitURL(c.SelfText()), "scheme") == "urn" }),
	}
}

func hasScheme(c *call, parts *value.Dict) bool {
	scheme, schemes := member(parts, "scheme"), c.Arg("schemes")
	return !value.Truth(schemes) || python.Contains(schemes, scheme)
}

func escapeHTML(text string) string {
	text = html.EscapeString(text)
	value.CheckText(len(text))
	return text
}

var webPatterns = sync.OnceValue(func() (p struct{ tag, word, link, mail, url *regexp.Regexp }) {
	p.tag = regexp.MustCompile(`(?s)<!--.*?-->|<.*?>`)
	p.word = regexp.MustCompile(`\S+`)
	p.link = regexp.MustCompile(`(?i)^((https?://|www\.)[\w%.:\[\]-]+|([\w%-]{2,}\.)+(com|net|int|edu|gov|org|info|mil)(:\d+)?)([/?#]\S*)?$`)
	p.mail = regexp.MustCompile(`^(mailto:)?[^\s:@]+@\w[\w.-]*\.\w+$`)
	p.url = regexp.MustCompile(`(?s)^(?:([A-Za-z][A-Za-z\d+.-]*):)?(?://([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$`)
	return p
})

func stripTags(text string) string {
	return html.UnescapeString(strings.Join(strings.Fields(webPatterns().tag.ReplaceAllString(text, "")), " "))
}

func xmlAttributes(c *call) any {
	text := ""
	for key, v := range c.AsDict("input", c.Self).All() {
		if v == nil || value.IsUndefined(v) {
			continue
		}
		if strings.ContainsAny(value.Str(key), " \t\r\n\f\v/>=") {
			c.Fail("%s cannot be the name of an attribute", value.Repr(key))
		}
		text = python.Concat(text, " "+escapeHTML(value.Str(key))+`="`+escapeHTML(value.Str(v))+`"`)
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
	sorted := python.Sorted(value.Strings(relations), func(v any) any { return v }, false)
	attributes := ` rel="` + escapeHTML(python.Join(sorted, " ", value.Str)) + `"`
	if target := c.Text("target", ""); target != "" {
		attributes += ` target="` + escapeHTML(target) + `"`
	}
	p, limit, size := webPatterns(), c.Int("trim_url_limit", -1), 0
	return p.word.ReplaceAllStringFunc(escapeHTML(value.Str(c.Self)), func(word string) string {
		size += len(attributes)
		value.CheckText(size)
		link := strings.TrimRight(strings.TrimLeft(word, "("), ").,")
		before, after, _ := strings.Cut(word, link)
		href, shown := link, link
		switch {
		case p.mail.MatchString(link):
			link = strings.TrimPrefix(link, "mailto:")
			return before + `<a href="mailto:` + link + `">` + link + "</a>" + after
		case !p.link.MatchString(link):
			return word
		case !strings.HasPrefix(link, "http://") && !strings.HasPrefix(link, "https://"):
			href = "https://" + link
		}
		if letters := []rune(link); limit >= 0 && len(letters) > limit {
			shown = string(letters[:limit]) + "..."
		}
		return before + `<a href="` + href + `"` + attributes + ">" + shown + "</a>" + after
	})
}

func urlEncode(c *call) any {
	pairs, ok := value.AsSequence(c.Self)
	if d, isDict := c.Self.(*value.Dict); isDict {
		pairs = python.Pairs(d)
	} else if !ok {
		text := strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(value.Str(c.Self)))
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

// splitURL accepts any text and unescapes nothing, unlike net/url.
func splitURL(text string) *value.Dict {
	g := webPatterns().url.FindStringSubmatch(text)
	var username, password, hostname, port any
	host := g[2]
	if at := strings.LastIndexByte(host, '@'); at >= 0 {
		name, secret, hasPassword := strings.Cut(host[:at], ":")
		username, host = name, host[at+1:]
		if hasPassword {
			password = secret
		}
	}
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		if n, err := strconv.ParseUint(host[colon+1:], 10, 16); err == nil {
			port = int(n)
		}
		host = host[:colon]
	}
	if host != "" {
		hostname = strings.ToLower(strings.Trim(host, "[]"))
	}
	return value.DictOf("fragment", g[5], "hostname", hostname, "netloc", g[2], "password", password, "path", g[3],
		"port", port, "query", g[4], "scheme", strings.ToLower(g[1]), "username", username)
}

func urlSplit(c *call) any {
	parts, name := splitURL(c.SelfText()), c.Text("query", "")
	if name == "" {
		return parts
	} else if !value.Has(parts, name) {
		c.Fail("a URL has no part named '%s'", name)
	}
	return member(parts, name)
}
