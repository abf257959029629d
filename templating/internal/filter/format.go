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
	jsonOptions = " =separators =ensure_ascii =allow_nan =skipkeys =check_circular =vault_to_text =preprocess_unsafe"
	yamlOptions = " =width =default_flow_style =default_style =sort_keys =allow_unicode =explicit_start =explicit_end"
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
	f := value.JSONFormat{Comma: ", ", Colon: ": ", Sort: c.Bool("sort_keys", sorted), ASCII: c.Bool("ensure_ascii", true)}
	f.KeysAsText, f.FiniteOnly = !strings.HasSuffix(c.Name, "tojson"), !c.Bool("allow_nan", true)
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
		f.Comma, f.Colon = c.AsText("separator", pair[0]), c.AsText("separator", pair[1])
	}
	return string(value.AppendJSON(nil, c.Self, &f))
}

func toHTMLSafeJSON(c *call) any {
	return strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`, "'", `\u0027`).Replace(toJSON(c, nil, true, nil))
}

func toYAML(c *call, indent int, flow any) any {
	style := yaml.Style{
		Indent: c.Int("indent", indent), Sort: c.Bool("sort_keys", true), ASCII: !c.Bool("allow_unicode", true),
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
	return yaml.Emit(c.Self, style)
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
		return value.Data{Value: append([]any{}, yamlDocuments(c, text)...)}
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
	data := python.Encode(value.Str(c.Self), c.Text("encoding", "utf-8"))
	value.CheckText(encoding.EncodedLen(len(data)))
	return encoding.EncodeToString([]byte(data))
}

// decodeBase64 passes over characters outside the alphabet, as Python does.
func decodeBase64(c *call) any {
	text, urlSafe := value.Str(c.Self), c.Bool("urlsafe", false)
	digits := strings.Map(func(r rune) rune {
		if i := strings.IndexRune("-_", r); i >= 0 && urlSafe {
			return rune("+/"[i])
		} else if isASCIIAlnum(r) || r == '+' || r == '/' {
			return r
		}
		return -1
	}, text)
	data, err := base64.RawStdEncoding.DecodeString(digits)
	if err != nil || strings.Count(text, "=") < -len(digits)&3 {
		c.Fail("the input is not base64, or lacks its final '='")
	}
	return python.Decode(string(data), c.Text("encoding", "utf-8"))
}
