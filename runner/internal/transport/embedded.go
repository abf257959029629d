//go:build agents

package transport

import "embed"

//go:embed agents/linux-*
var embedded embed.FS
