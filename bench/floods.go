package main

import (
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"hookonce/bench/load"
)

func duplicates(t *trial) (figures, error) {
	if err := t.warmUp(); err != nil {
		return nil, err
	}
	l := t.next(t.count)
	first := l.Requests(0)
	l.Requests, l.Want = func(int) load.Request { return first }, load.Duplicate
	return t.run(l)
}

func badSignatures(t *trial) (figures, error) {
	before, err := t.transactionsAfterStop()
	if err != nil {
		return nil, err
	}
	if err := t.start(receiverRole); err != nil {
		return nil, err
	}
	forged, l := t.notices(), t.next(t.count)
	forged.Secret = "whsec_wrong"
	l.Requests, l.Want = forged.Requests().Presigned(l.Count), load.BadSignature
	measured, err := t.run(l)
	if err != nil {
		return nil, err
	}
	after, err := t.transactionsAfterStop()
	measured.add("database transactions", after-before)
	return measured, err
}

// transactionsAfterStop stops the receiver first, because a session may hold back its counts until it ends.
func (t *trial) transactionsAfterStop() (transactions float64, err error) {
	if err := t.stop(receiverRole); err != nil {
		return 0, err
	}
	const query = "SELECT numbackends, xact_commit + xact_rollback FROM pg_stat_database WHERE datname = $1"
	for sessions := 1; sessions > 0 && err == nil; time.Sleep(10 * time.Millisecond) {
		err = t.lab.admin.QueryRow(t.ctx, query, t.database).Scan(&sessions, &transactions)
	}
	return transactions, err
}

func largeBodies(t *trial) (figures, error) {
	notices, large := t.notices(), t.next(t.count)
	notices.Size = 25_000_000
	requests := notices.Requests().Presigned(large.Count)

	var accepted, later, cutOff atomic.Int64
	var sending sync.WaitGroup
	for number := range large.Count {
		sending.Go(func() {
			client := load.Client{Addr: t.addr}
			defer client.Close()
			switch answer, err := client.Post(requests(number)); {
			case err == nil && answer == load.Accepted:
				accepted.Add(1)
			case err == nil && answer == load.Later:
				later.Add(1)
			default:
				cutOff.Add(1)
			}
		})
	}
	defer sending.Wait()

	var ordinary load.Result
	for len(ordinary.Latencies) == 0 || accepted.Load()+later.Load()+cutOff.Load() < int64(large.Count) {
		l := t.next(20)
		l.Rate = 200
		result, err := l.Send(t.ctx)
		if err != nil {
			return nil, fmt.Errorf("an ordinary notice: %w", err)
		}
		ordinary.Latencies = append(ordinary.Latencies, result.Latencies...)
		ordinary.Repeats += result.Repeats
	}
	return slices.Concat(t.peakMemory(), answers(ordinary), figures{
		{"ordinary notices accepted", float64(len(ordinary.Latencies))},
		{"large bodies accepted", float64(accepted.Load())},
		{"large bodies told to try later", float64(later.Load())},
		{"large bodies with no such answer", float64(cutOff.Load())},
	}), nil
}

func slowClients(t *trial) (figures, error) {
	const stalled = 5000
	head := t.next(1).Requests(0).Head
	for i := range stalled {
		conn, err := net.Dial("tcp", t.addr)
		if err != nil {
			return nil, fmt.Errorf("stalled connection %d: %w", i, err)
		}
		defer conn.Close()
		// Head ends inside the body, and its first quarter inside the headers.
		if _, err := conn.Write([][]byte{head, head[:len(head)/4]}[i%2]); err != nil {
			return nil, fmt.Errorf("stalled connection %d: %w", i, err)
		}
	}
	return t.run(t.next(t.count))
}
