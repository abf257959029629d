package templating

import (
	"playhead/templating/internal/value"
	"playhead/templating/internal/yaml"
)

// ResultYAML writes a task's result for reading: sorted, with no folded lines, and text of several lines as a block.
func ResultYAML(v any) string {
	style := yaml.Style{Indent: 4, Width: -1, Flow: yaml.FlowNever, Sort: true, Blocks: true}
	return value.PrintSafely(func(v any) string { return yaml.Emit(v, style) }, v)
}
