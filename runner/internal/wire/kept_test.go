package wire

import (
	"bytes"
	"testing"
)

func TestKeptNamesSurviveJSON(t *testing.T) {
	const name = "/a \"b\"\\\n\xff é"
	kept, rest, err := SplitKept(JoinKept(&Kept{Writes: []PathWrite{{Path: name}}}, []byte(`{"changed":true}`)))
	if err != nil || kept.Writes[0].Path != name || string(rest) != `{"changed":true}` {
		t.Errorf("got %+v, %s, %v", kept, rest, err)
	}
}

func FuzzSplitKept(f *testing.F) {
	f.Add([]byte(keptPrefix + `{"writes":[{"path":"\\x"}]},"changed":true}`))
	f.Add([]byte(keptPrefix + `null}`))
	f.Add([]byte(`{"msg":"x","_playhead_kept":{"problem":"y"}}`))
	f.Fuzz(func(t *testing.T, reply []byte) {
		kept, rest, err := SplitKept(reply)
		if err == nil && (kept == nil || !bytes.HasPrefix(reply, []byte(keptPrefix)) && !bytes.Equal(rest, reply)) {
			t.Errorf("%q gave %+v and %q", reply, kept, rest)
		}
	})
}
