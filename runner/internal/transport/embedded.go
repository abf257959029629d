//go:build agents

package transport

import "embed"

//go:embed agents/*.gz agents/*.sha256
var embedded embed.FS
