//go:build !agents

package transport

import "embed"

// embedded is empty in a build that make did not prepare.
var embedded embed.FS
