package templating

import (
	"playhead/templating/internal/value"
	"playhead/templating/internal/yaml"
)

// ToYAML writes a value as block YAML, with keys in their order and no folded lines.
func ToYAML(v any) string {
	return value.PrintSafely(func(v any) string { return yaml.Emit(v, yaml.Style{Width: -1, Flow: yaml.FlowNever}) }, v)
}
