// Package wait has the waits that end early, with a context or after a time limit.
package wait

import (
	"context"
	"sync"
	"time"
)

// Sleep waits for a time. If ctx ends first, it returns the cause.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Acquire takes a place in a semaphore. If ctx ends first, it returns the cause.
func Acquire(ctx context.Context, places chan<- struct{}) error {
	select {
	case places <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// IsClosed does not wait.
func IsClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// For waits until done is closed, and reports false if the limit came first.
func For(done <-chan struct{}, limit time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

// ForGroup is group.Wait with a time limit.
func ForGroup(group *sync.WaitGroup, limit time.Duration) {
	done := make(chan struct{})
	go func() {
		group.Wait()
		close(done)
	}()
	For(done, limit)
}
