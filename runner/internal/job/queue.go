package job

import (
	"cmp"
	"context"
	"slices"
	"time"

	"playhead/runner/internal/execute"
	"playhead/runner/internal/playbook"
	"playhead/runner/internal/transport"
	"playhead/runner/internal/turn"
)

// This file sends the later items of a loop together with the current one, so that the loop costs one round trip. The host then
// works ahead of the job, which takes each result in its turn. A stop takes back the items that have not begun, and the job
// stops only once it has caught up.

// mostQueued bounds the items that are rendered ahead, and that the operator is asked about after a kill.
const mostQueued = 64

// queuedItem is a later item of the loop, already rendered.
type queuedItem struct {
	id    string
	turn  *turn.Prepared
	call  *execute.Call    // nil if the item is skipped
	place *transport.Place // likewise
	after int              // see undo.Attempt
}

// queueLaterItems has the items after the current one follow its call. It gives the function to call once that has ended.
func (j *job) queueLaterItems(ctx context.Context, first *execute.Call) (ended func()) {
	ended = func() {}
	if j.hostIsAhead() || j.oneByOne || j.task.Last() || !j.task.ItemsAreIndependent() || !j.runner.Executor.MayQueue(first) {
		return ended
	}
	wanted, stopsAtFailure := j.runner.Session.Undisturbed()
	stopsAtFailure = stopsAtFailure || j.keyword.When != ""
	if wanted.Err() != nil || j.keyword.StopsWithoutTrouble() || stopsAtFailure && j.judgesResults() {
		return ended
	}
	j.emptyQueue()
	j.queue = j.renderLaterItems(first)
	if len(j.queue) == 0 {
		return ended
	}

	wanted, j.withdraw = context.WithCancel(wanted)
	firstPlace := transport.NewPlace(wanted, stopsAtFailure)
	first.Lead(firstPlace)
	place := firstPlace
	for _, item := range j.queue {
		if item.call != nil {
			place = place.Next()
			item.place = place
		}
	}
	for _, item := range j.queue {
		if item.call != nil {
			j.sendAhead(ctx, item)
		}
	}
	return firstPlace.End
}

// judgesResults reports whether an item may fail although its host says that it went well.
func (j *job) judgesResults() bool {
	conditions := slices.Concat(j.task.Node.Values(playbook.FailedWhen), j.task.Node.Values(playbook.ChangedWhen))
	return slices.ContainsFunc(conditions, func(condition any) bool { return condition != false })
}

// renderLaterItems goes as far as the first item that must wait for its turn.
func (j *job) renderLaterItems(first *execute.Call) (items []*queuedItem) {
	book, executor := j.runner.Ledger, j.runner.Executor
	if book.Replaces(j.cell) != nil {
		return nil
	}
	sent := 0
	for last := false; !last && len(items) < mostQueued; {
		later, settled := j.task.Later(j.task.Index + len(items) + 1)
		item := &queuedItem{id: later.ItemID()}
		if book.RecallTurn(j.cell, item.id) != nil || book.InFlight(j.cell, item.id) {
			break
		}
		item.turn = later.Prepare()
		if item.turn.Ready == nil {
			item.call = executor.Build(later, item.turn)
		}
		if !settled() || item.turn.Err() != nil {
			j.oneByOne = true // the others are likely to be the same, and would all be rendered twice
			break
		}
		if item.call != nil && (!item.call.MayFollow(first) || !executor.MayQueue(item.call)) {
			break
		}
		items = append(items, item)
		if item.call != nil {
			sent = len(items)
		}
		last = later.Last()
	}
	return items[:sent]
}

func (j *job) sendAhead(ctx context.Context, item *queuedItem) {
	if item.turn.MayChange() {
		j.runner.Ledger.Sending(j.cell, item.id)
	}
	item.after = j.runner.Changes.Latest()
	item.call.Task = j.task
	send := item.call.Queue(ctx, item.place)
	go func() {
		defer j.runner.Life.Survive(j.cell.Node)
		send()
	}()
}

// hostIsAhead reports whether the host has begun an item that the job has yet to come to. If not, the queue is empty afterwards.
// No call of the job's own may be under way.
func (j *job) hostIsAhead() bool {
	next := slices.IndexFunc(j.queue, func(item *queuedItem) bool { return item.call != nil })
	if next < 0 {
		return false
	}
	if j.queue[next].place.Began() {
		return true
	}
	j.oneByOne = true
	j.emptyQueue()
	return false
}

// emptyQueue takes back the items that have not begun, and waits for the others, whose outcome is then unknown.
func (j *job) emptyQueue() {
	if j.withdraw != nil {
		j.withdraw()
	}
	for _, item := range j.queue {
		if item.call == nil {
			continue
		}
		item.call.Discard()
		if item.turn.MayChange() && !item.place.Began() {
			j.runner.Ledger.Answered(j.cell, item.id)
		}
	}
	j.queue = nil
}

// takeQueued makes the first item of the queue the current turn.
func (j *job) takeQueued() phase {
	item := j.queue[0]
	j.queue = j.queue[1:]
	j.current = current{turn: item.turn, call: item.call, queued: item}
	return executing
}

// takeQueuedResult waits for the current turn's call, which a cancel or a kill ends through the context that it was sent with.
func (j *job) takeQueuedResult() *result {
	ctx := j.runner.Life.Work()
	j.task.Within(ctx)
	r := &result{sent: j.turn.MayChange(), outcome: j.runner.Executor.Run(ctx, j.call)}
	r.outcome.Duration = time.Since(j.firstTry)
	return r
}

// onceCaughtUp holds the operator's cancel or drop back until the item that it ended, so that the results before that one count.
func (j *job) onceCaughtUp(interrupted error) error {
	j.pending = cmp.Or(interrupted, j.pending)
	if j.pending == nil || j.hostIsAhead() {
		return nil
	}
	interrupted, j.pending = j.pending, nil
	return interrupted
}
