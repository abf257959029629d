package filter

import (
	"encoding/base64"
	"strings"

	"playhead/templating/internal/jmespath"
	"playhead/templating/internal/python"
	"playhead/templating/internal/value"
	"playhead/templating/internal/yaml"
)

const (
	jsonOptions = " =separators =ensure_ascii =allow_nan =skipkeys =check_circular =vault_to_text =preprocess_unsafe =profile"
	yamlOptions = " =width =default_flow_style =default_style =sort_keys =explicit_start =explicit_end" +
		" =canonical =version =line_break =vault_behavior"
)

func formatFilters() table {
	return table{
		"to_json":       def("=indent =sort_keys"+jsonOptions, func(c *call) any { return toJSON(c, nil, false, c.Arg("separators")) }),
		"to_nice_json":  def("indent? sort_keys?"+jsonOptions, func(c *call) any { return toJSON(c, 4, true, value.Tuple{",", ": "}) }),
		"tojson":        def("indent?", toHTMLSafeJSON),
		"from_json":     def("", func(c *call) any { return value.Data{Value: value.Must(value.ParseJSON(c.SelfText()))} }),
		"to_yaml":       def("=indent"+yamlOptions, func(c *call) any { return toYAML(c, 2, nil) }),
		"to_nice_yaml":  def("indent?"+yamlOptions, func(c *call) any { return toYAML(c, 4, false) }),
		"from_yaml":     def("", fromYAML),
		"from_yaml_all": def("", fromYAMLAll),
		"json_query":    def("expr", func(c *call) any { return jmespath.Search(c.NeedText("expr"), c.Self) }),
		"b64encode":     def("encoding? urlsafe?", encodeBase64),
		"b64decode":     def("encoding? urlsafe?", decodeBase64),
	}
}

func toJSON(c *call, indent any, sorted bool, separators any) string {
	if profile := c.Text("profile", "tagless"); profile != "tagless" {
		value.FailLimit("%s: the profile '%s' is not supported: leave it out", c.Name, profile)
	}
	f := value.JSONFormat{Comma: ", ", Colon: ": ", Sort: c.Bool("sort_keys", sorted), ASCII: c.Bool("ensure_ascii", true)}
	f.KeysAsText = !strings.HasSuffix(c.Name, "tojson")
	f.FiniteOnly = !c.Bool("allow_nan", true)
	if indent = c.Or("indent", indent); indent != nil {
		f.Multiline, f.Comma = true, ","
		if width, ok := value.AsInt(indent); ok {
			indent = python.Repeat(" ", width)
		}
		f.Indent = c.AsText("indent", indent)
	}
	if separators != nil {
		pair := value.Items(separators)
		if len(pair) != 2 {
			c.Fail("'separators' must be a pair, such as (',', ':')")
		}
		f.Comma = c.AsText("separator", pair[0])
		f.Colon = c.AsText("separator", pair[1])
	}
	return string(value.AppendJSON(nil, c.Self, &f))
}

func toHTMLSafeJSON(c *call) any {
	escapes := strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`, "'", `\u0027`)
	return value.Markup(escapes.Replace(toJSON(c, nil, true, nil)))
}

func toYAML(c *call, indent int, flow any) any {
	style := yaml.Style{
		Indent: c.Int("indent", indent), Sort: c.Bool("sort_keys", true),
		ExplicitStart: c.Bool("explicit_start", false), ExplicitEnd: c.Bool("explicit_end", false), Aliases: true,
	}
	if width := c.Arg("width"); width != nil {
		style.Width = int(max(-1, min(c.AsNumber("width", width), value.MaxText)))
	}
	if flow = c.Or("default_flow_style", flow); value.Truth(flow) {
		style.Flow = yaml.FlowAlways
	} else if flow != nil {
		style.Flow = yaml.FlowNever
	}
	if scalar := c.Text("default_style", ""); len(scalar) == 1 && strings.Contains(`'"|>`, scalar) {
		style.Scalar = scalar[0]
	}
	style.Canonical = c.Bool("canonical", false)
	if version := c.Arg("version"); version != nil {
		style.Version = python.Join(value.Items(version), ".", value.Str)
	}
	style.Vaulted = vaultBehavior(c)
	text := yaml.Emit(c.Self, style)
	if lineBreak := c.Text("line_break", ""); lineBreak == "\r" || lineBreak == "\r\n" {
		return strings.ReplaceAll(text, "\n", lineBreak)
	}
	return text
}

// vaultBehavior returns what replaces a vault value in YAML. Nil keeps it encrypted.
func vaultBehavior(c *call) func(vaulted any) any {
	if c.Arg("vault_behavior") == nil {
		return nil
	}
	switch c.OneOf("vault_behavior", "keep_encrypted", "decrypt", "redact", "fail") {
	case "decrypt":
		return func(vaulted any) any { return value.Str(vaulted) }
	case "redact":
		return func(any) any { return "<redacted>" }
	case "fail":
		return func(any) any {
			panic(value.Errorf("%s: the input has a vault value, and vault_behavior is fail", c.Name))
		}
	}
	return nil
}

func yamlDocuments(c *call, text string) []any {
	documents, err := yaml.ParseData(text)
	if err != nil {
		c.Fail("in its input, at %v", err)
	}
	return documents
}

func fromYAML(c *call) any {
	text, ok := value.AsString(c.Self)
	if !ok {
		return c.Self
	}
	documents := yamlDocuments(c, text)
	if len(documents) == 0 {
		return nil
	} else if len(documents) > 1 {
		c.Fail("the text holds %d documents: use from_yaml_all", len(documents))
	}
	return value.Data{Value: documents[0]}
}

func fromYAMLAll(c *call) any {
	if text, ok := value.AsString(c.Self); ok {
		return value.Data{Value: yamlDocuments(c, text)}
	} else if c.Self == nil {
		return []any{}
	}
	return c.Self
}

func encodeBase64(c *call) any {
	encoding := base64.StdEncoding
	if c.Bool("urlsafe", false) {
		encoding = base64.URLEncoding
	}
	data := value.ToText(c.Self)
	if value.TypeName(c.Self) != "bytes" {
		data = python.Encode(data, c.Text("encoding", "utf-8"), "strict")
	}
	value.CheckText(encoding.EncodedLen(len(data)))
	return encoding.EncodeToString([]byte(data))
}

// decodeBase64 skips characters outside the alphabet, as Python does.
func decodeBase64(c *call) any {
	text := value.ToText(c.Self)
	urlSafe := c.Bool("urlsafe", false)
	digits := strings.Map(func(r rune) rune {
		if i := strings.IndexRune("-_", r); i >= 0 && urlSafe {
			return rune("+/"[i])
		} else if isASCIIAlnum(r) || r == '+' || r == '/' {
			return r
		}
		return -1
	}, text)
	data, err := base64.RawStdEncoding.DecodeString(digits)
	padding := (4 - len(digits)%4) % 4
	if err != nil || strings.Count(text, "=") < padding {
		c.Fail("the input is not base64, or lacks its final '='")
	}
	return python.Decode(string(data), c.Text("encoding", "utf-8"), python.KeepBytes)
}
