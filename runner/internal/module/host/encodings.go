//go:build !lean

package host

import (
	"golang.org/x/text/encoding"

	"playhead/runner/lib/pycodecs"
)

func otherEncoding(spelling string) encoding.Encoding { return pycodecs.Lookup(spelling) }
