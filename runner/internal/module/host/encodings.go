//go:build !lean

package host

import (
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
)

// pythonEncodings gives the registered names of encodings that playbooks spell Python's way.
var pythonEncodings = strings.NewReplacer(
	"latin-", "latin", "cp125", "windows-125", "iso8859", "iso-8859", "utf-16-", "utf-16", "shift-jis", "shift_jis", "us-ascii", "us-ascii", "ascii", "us-ascii",
)

func otherEncoding(spelling string) encoding.Encoding {
	found, _ := ianaindex.IANA.Encoding(pythonEncodings.Replace(spelling)) // nil says it all
	return found
}
