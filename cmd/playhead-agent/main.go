// Command playhead-agent is the small program that playhead uploads to hosts and runs there.
package main

import (
	"fmt"
	"os"

	"playhead/runner/agent"
)

func main() {
	agent.Main()
	fmt.Fprintln(os.Stderr, "This is playhead's agent. playhead starts it, and uploads it again if it is deleted.")
	os.Exit(2)
}
