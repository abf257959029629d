package report_test

import (
	"bytes"
	"encoding/json"
	"testing"
	"time"

	"playhead/runner/event"
	"playhead/runner/report"
)

func TestAResultWithOnlyCommonFieldsIsWrittenAsAnyOther(t *testing.T) {
	full := event.Event{
		Type: event.TypeResult, Time: time.Unix(1, 0), Seq: 2, Step: "step", Row: 3, Task: "task", Host: "web1", Delegate: "lb",
		Item: &event.Item{Count: 1}, Route: &event.Route{Host: "web1"}, Status: event.Changed, Result: json.RawMessage(`{"a":1}`),
		Detail: &event.Detail{Show: true}, Duration: time.Second, Inputs: &event.Inputs{},
	}
	for _, e := range []event.Event{full, {Type: event.TypeResult}} {
		if _, hasMore := e.Common(); hasMore {
			t.Fatalf("%+v is said to have more than the common fields", e)
		}
		var got, want bytes.Buffer
		stream := report.NewJSON(&got)
		stream.Write(e)
		if err := stream.Flush(); err != nil {
			t.Fatal(err)
		}
		if err := report.WriteJSON(&want, &e); err != nil {
			t.Fatal(err)
		}
		if got.String() != want.String() {
			t.Errorf("got  %swant %s", &got, &want)
		}
	}
}
