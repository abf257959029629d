package emit

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"playhead/runner/internal/playbook"
	"playhead/templating"
)

// Diff lays out a result's diff, which is one dictionary or a list of them, with some lines of context.
func Diff(v any, context int) string {
	var out strings.Builder
	for _, part := range playbook.List(v) {
		d, _ := part.(*templating.Dict)
		for key, value := range d.All() {
			switch side, why, _ := strings.Cut(templating.Str(key), "_"); {
			case side != "src" && side != "dst":
			case why == "binary":
				fmt.Fprintf(&out, "diff skipped: the %s file is binary\n", sides[side])
			case why == "larger":
				fmt.Fprintf(&out, "diff skipped: the %s file is larger than %s bytes\n", sides[side], templating.Str(value))
			}
		}
		before, hasBefore := d.Get("before")
		after, hasAfter := d.Get("after")
		if hasBefore && hasAfter {
			old, fresh := diffText(before), diffText(after)
			text, _ := udiff.ToUnified(diffHeader(d, "before"), diffHeader(d, "after"), old, udiff.Lines(old, fresh), context)
			if out.Len() > 0 && text != "" {
				out.WriteByte('\n')
			}
			out.WriteString(text)
		}
		if prepared, _ := d.Get("prepared"); prepared != nil {
			out.WriteString(strings.TrimSuffix(templating.Str(prepared), "\n") + "\n")
		}
	}
	return out.String()
}

var sides = map[string]string{"src": "source", "dst": "destination"}

func diffText(v any) string {
	switch v.(type) {
	case nil:
		return ""
	case *templating.Dict:
		return string(templating.JSON(v, templating.JSONStyle{Indent: 4, Sort: true})) + "\n"
	}
	return templating.Str(v)
}

func diffHeader(d *templating.Dict, side string) string {
	if header, _ := d.Get(side + "_header"); header != nil {
		return side + ": " + templating.Str(header)
	}
	return side
}
