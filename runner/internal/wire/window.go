package wire

const (
	// WindowSize is how many chunks of a stream may be on their way. Each end has room for that many,
	// so a slow consumer holds up its own stream and never the connection.
	WindowSize = 32
	// AckEvery is how many chunks one Ack answers for.
	AckEvery = WindowSize / 2
)

// Window is the sender's count of unacknowledged chunks. Sending on it takes a place, and blocks when none is left.
type Window chan struct{}

// NewWindow returns a window with every place free.
func NewWindow() Window { return make(Window, WindowSize) }

// Ack frees the places that one Ack frame stands for.
func (w Window) Ack() {
	for range AckEvery {
		select {
		case <-w:
		default:
		}
	}
}
