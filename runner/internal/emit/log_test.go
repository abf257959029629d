package emit

import (
	"context"
	"crypto/sha256"
	"math/rand/v2"
	"os"
	"reflect"
	"runtime"
	"strconv"
	"testing"
	"time"

	"playhead/runner/event"
)

func TestALateSubscriberGetsAllAndAStalledOneHoldsNothingUp(t *testing.T) {
	stream := New("", nil, false)
	stalled, leave := context.WithCancel(t.Context())
	defer leave()
	stream.Log.Subscribe(stalled, 1)
	stream.Log.NameRow(1, "key.1")
	const count = (stalePages + 3) * pageSize
	for i := range count {
		stream.Send(event.Event{Type: event.TypeProgress, Row: 1, Text: strconv.Itoa(i)})
	}
	for packed := 0; packed == 0; {
		stream.Log.mu.Lock()
		packed = stream.Log.packed
		stream.Log.mu.Unlock()
	}
	stream.Log.Close()
	got := 0
	for e := range stream.Log.Subscribe(t.Context(), 2) {
		if e.Text != strconv.Itoa(got) || e.Seq != got+1 || e.Step != "key.1" {
			t.Fatalf("event %d is %+v", got, e)
		}
		got++
	}
	if got != count {
		t.Errorf("%d of %d events", got, count)
	}
}

func TestAQuestionIsAnsweredOnceAndOnlyByWhoMay(t *testing.T) {
	stream, answers := New("", nil, true), make(chan string)
	go func() {
		answer, _ := stream.Ask(t.Context(), "sure?", false)
		answers <- answer
	}()
	question := <-stream.Log.Subscribe(t.Context(), 1)
	if stream.Answer(1, false, question.Seq, "a watcher's") || stream.Answer(1, true, question.Seq+1, "to another") {
		t.Error("a wrong answer was taken")
	}
	if !stream.Answer(1, true, question.Seq, "yes") || stream.Answer(2, true, question.Seq, "no") || <-answers != "yes" {
		t.Error("the first answer did not count")
	}
}

func TestLargeResultsLeaveMemoryAndComeBackWhole(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	stream := New("", nil, false)
	random := rand.NewChaCha8([32]byte{})
	var sums [][sha256.Size]byte
	for range 4 * looseWeight / pageWeight {
		result := make([]byte, pageWeight+1)
		_, _ = random.Read(result) // it never fails
		sums = append(sums, sha256.Sum256(result))
		stream.Send(event.Event{Type: event.TypeResult, Result: result})
	}
	for packing := true; packing; runtime.Gosched() {
		stream.Log.mu.Lock()
		packing = stream.Log.packing
		stream.Log.mu.Unlock()
	}
	stream.Log.Close()
	if l := stream.Log; l.weight > looseWeight {
		t.Errorf("%d bytes are loose", l.weight)
	}
	if left, _ := os.ReadDir(os.TempDir()); len(left) > 0 {
		t.Errorf("the file has a name: %v", left)
	}
	for e := range stream.Log.Subscribe(t.Context(), 1) {
		if sha256.Sum256(e.Result) != sums[0] {
			t.Fatalf("event %d has another result", e.Seq)
		}
		sums = sums[1:]
	}
	if len(sums) > 0 {
		t.Errorf("%d events are missing", len(sums))
	}
}

func TestEveryFieldOfAnEventComesBackFromTheLogsForm(t *testing.T) {
	var secrets Secrets
	for _, field := range reflect.VisibleFields(reflect.TypeFor[event.Event]()) {
		var want event.Event
		v := reflect.ValueOf(&want).Elem().FieldByIndex(field.Index)
		switch v.Kind() {
		case reflect.String:
			v.SetString("x")
		case reflect.Bool:
			v.SetBool(true)
		case reflect.Int, reflect.Int64:
			v.SetInt(1)
		case reflect.Pointer:
			v.Set(reflect.New(field.Type.Elem()))
		case reflect.Slice:
			v.Set(reflect.MakeSlice(field.Type, 1, 1))
		default:
			want.Time, want.Pos = time.Unix(1, 0), event.Pos{Line: 1}
		}
		if got := secrets.Mask(want).Event(); !reflect.DeepEqual(got, want) {
			t.Errorf("%s is lost", field.Name)
		}
	}
}
