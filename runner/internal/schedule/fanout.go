package schedule

import (
	"sync/atomic"
)

// permit is a host's right to work: one of the run's forks, and a place in a task's throttle.
type permit [2]chan struct{}

func (p *permit) take() {
	for _, places := range p {
		if places != nil {
			places <- struct{}{}
		}
	}
}

func (p *permit) give() {
	for _, places := range p {
		if places != nil {
			<-places
		}
	}
}

// fanOut works on hosts side by side, starting them in order, and waits for all. With fork, each holds one.
func (b *batch) fanOut(hosts []*host, fork bool, throttle chan struct{}, work func(*host, *permit)) {
	held := &permit{1: throttle}
	if fork {
		held[0] = b.forks
	}
	if len(hosts) == 1 {
		held.take()
		defer held.give()
		work(hosts[0], held)
		return
	}
	// The last to end stays busy on the caller's behalf, so that no stop is announced in between.
	var left atomic.Int64
	left.Store(int64(len(hosts)) + 1)
	finished := make(chan struct{})
	end := func() {
		if left.Add(-1) == 0 {
			close(finished)
		} else {
			b.Session.Idle()
		}
	}
	for _, h := range hosts {
		held.take()
		b.Session.Busy()
		go func() {
			defer end()
			defer held.give()
			defer b.survive(nil)
			work(h, held)
		}()
	}
	end()
	<-finished
}
