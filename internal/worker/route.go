package worker

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"hookonce/internal/actions"
	"hookonce/internal/dispatch"
)

// route serves one route in one worker.
type route struct {
	*Rules
	worker  *Worker
	action  actions.Action
	log     zerolog.Logger
	metrics routeMetrics

	// freed gets a token whenever an attempt gives up its slot.
	freed    chan struct{}
	attempts sync.WaitGroup
	recorder recorder
	// brisk is set while attempts succeed within briskAttempt.
	brisk atomic.Bool
}

// held is a message and the number of its jobs that are not yet taken up.
type held struct {
	*dispatch.Message
	left int
}

type queuedJob struct {
	id      int64
	message *held
}

// serve takes up the route's jobs until ctx ends, and returns once all that it started are recorded.
// It asks NATS only for as many as it will have room to run, and starts them in the order of their arrival.
func (r *route) serve(ctx context.Context) {
	limit := r.config.concurrency()
	r.freed, r.recorder.added = make(chan struct{}, limit), make(chan struct{}, 1)
	var recording sync.WaitGroup
	recording.Go(r.record)
	wants, messages := make(chan int, 1), make(chan *dispatch.Message, limit+1)
	go r.pull(ctx, wants, messages)

	var queue []queuedJob
	free, pulling, perMessage := limit, false, 1
	receive := func(message *dispatch.Message) {
		switch {
		case message == nil:
			pulling = false
		case len(queue) >= r.wanted(limit):
			message.GiveBack() // the messages held more jobs than the last ones did
		default:
			perMessage = len(message.Jobs)
			h := &held{Message: message, left: perMessage}
			for _, id := range message.Jobs {
				queue = append(queue, queuedJob{id, h})
			}
		}
	}
	for ctx.Err() == nil {
		for range len(r.freed) {
			<-r.freed
			free++
		}
		for range len(messages) {
			receive(<-messages)
		}
		if r.brisk.Load() && free > 0 {
			free = r.awaitSlots(free, min(len(queue), limit))
		}
		room := r.room(free)
		if wanted := r.wanted(free) - len(queue); !pulling && wanted > 0 {
			pulling = true
			wants <- (wanted + perMessage - 1) / perMessage
		}
		if count := min(room, len(queue)); count > 0 {
			r.recorder.busy.Store(len(queue) >= free)
			if started, settled := r.takeUp(ctx, queue[:count]); settled {
				free -= started
				acknowledge(queue[:count])
				queue = queue[count:]
			}
			continue
		}
		select {
		case <-r.freed:
			free++
		case message := <-messages:
			receive(message)
		case <-ctx.Done():
		}
		runtime.Gosched() // slots and messages come in bunches, and a bunch should share a commit
	}

	close(wants)
	for message := range messages {
		receive(message)
	}
	for _, queued := range queue {
		if queued.message.left > 0 {
			queued.message.left = 0
			queued.message.GiveBack()
		}
	}
	r.attempts.Wait()
	close(r.recorder.added)
	recording.Wait()
}

// awaitSlots gives brisk attempts a moment to free enough slots, as fewer, fuller commits do more work.
func (r *route) awaitSlots(free, enough int) int {
	if free >= enough {
		return free
	}
	for giveUp := time.After(rideWait); free < enough; free++ {
		select {
		case <-r.freed:
		case <-giveUp:
			return free
		}
	}
	return free
}

// room is the number of jobs to take up at once when this many slots are free.
func (r *route) room(free int) int {
	if r.config.Rate.Count > 0 {
		return min(free, r.config.burst())
	}
	return free
}

// wanted is the number of jobs to have in hand. While attempts are over in less time than a trip to NATS and
// Postgres takes, the slots in use count as free: they will be when the jobs are ready.
func (r *route) wanted(free int) int {
	if r.brisk.Load() && r.config.Rate.Count == 0 {
		return free + r.config.concurrency()
	}
	return r.room(free)
}

// pull fetches the wanted number of messages, and sends nil at the end of each fetch.
func (r *route) pull(ctx context.Context, wants <-chan int, messages chan<- *dispatch.Message) {
	defer close(messages)
	consumer := r.worker.queue.Consumer(r.route.ID)
	for count := range wants {
		consumer.Pull(ctx, count, func(message *dispatch.Message) { messages <- message })
		messages <- nil
	}
}

// acknowledge follows the commit. A crash before it only brings the message again.
func acknowledge(taken []queuedJob) {
	for _, queued := range taken {
		if queued.message.left--; queued.message.left == 0 {
			queued.message.Ack()
		}
	}
}
