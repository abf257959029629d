package debug

import (
	"reflect"
	"slices"
	"testing"

	"playhead/runner/steer"
)

// Only a request that is listed can cross a run's socket.
func TestEveryRequestThatIsAnsweredIsListed(t *testing.T) {
	for _, h := range handlers {
		if !slices.ContainsFunc(steer.Requests, func(r steer.Request) bool { return reflect.TypeOf(r) == h.takes }) {
			t.Errorf("steer.Requests lacks %v", h.takes)
		}
	}
}
