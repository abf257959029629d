//go:build lean

package host

import "golang.org/x/text/encoding"

// otherEncoding finds none. The controller sends any task that names an encoding to the full agent.
func otherEncoding(string) encoding.Encoding { return nil }
