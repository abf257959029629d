// Package expandvars fills in variables of the environment, as Python's os.path.expandvars does.
package expandvars

import "strings"

// Expand replaces $NAME and ${NAME}. One that is not set stays as it is written, where os.Expand would drop it.
func Expand(text string, lookupEnv func(name string) (string, bool)) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "$")
		if !found && out.Len() == 0 {
			return text
		}
		out.WriteString(before)
		if !found {
			return out.String()
		}
		name, length := variableName(rest)
		value, set := lookupEnv(name)
		if !set {
			value = "$" + rest[:length]
		}
		out.WriteString(value)
		text = rest[length:]
	}
}

// variableName reads the name that follows a $, and says how many bytes it took.
func variableName(text string) (name string, length int) {
	if end := strings.IndexByte(text, '}'); end > 0 && text[0] == '{' {
		return text[1:end], end + 1
	}
	length = len(text) - len(strings.TrimLeft(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"))
	return text[:length], length
}
