package load

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"net"
	"sync"
	"time"

	"hookonce/internal/local"
)

// Sink is an HTTP destination that counts how often each notice reaches it.
type Sink struct {
	listener net.Listener
	delay    time.Duration
	open     context.Context
	close    context.CancelFunc

	mu       sync.Mutex
	seen     map[int]struct{}
	requests int
	last     time.Time
}

// NewSink starts a sink that takes delay over each request.
func NewSink(delay time.Duration) (*Sink, error) {
	listener, err := net.Listen("tcp", local.Addr(0))
	if err != nil {
		return nil, err
	}
	s := &Sink{listener: listener, delay: delay, seen: map[int]struct{}{}}
	s.open, s.close = context.WithCancel(context.Background())
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go s.serve(conn)
		}
	}()
	return s, nil
}

// URL returns the address to forward notices to.
func (s *Sink) URL() string { return fmt.Sprintf("http://%s/effects", s.listener.Addr()) }

// Close stops the sink and closes its connections.
func (s *Sink) Close() {
	s.close()
	_ = s.listener.Close()
}

// Tally is what a destination has received.
type Tally struct {
	Effects int
	// Distinct counts the notices that had an effect.
	Distinct int
	Last     time.Time
}

// Tally returns what has arrived so far.
func (s *Sink) Tally() Tally {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Tally{Effects: s.requests, Distinct: len(s.seen), Last: s.last}
}

var sinkAnswer = []byte("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")

func (s *Sink) serve(conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(s.open, func() { _ = conn.Close() })()
	reader := bufio.NewReaderSize(conn, 16<<10)
	for {
		request, err := readHead(reader)
		if err != nil {
			return
		}
		start, _ := reader.Peek(min(request.length, 256)) // Discard reports a short body.
		_, afterMarker, _ := bytes.Cut(start, []byte(numberMarker))
		number := leadingNumber(afterMarker)
		if _, err := reader.Discard(request.length); err != nil {
			return
		}
		if s.delay > 0 {
			select {
			case <-time.After(s.delay):
			case <-s.open.Done():
				return
			}
		}
		s.count(number)
		if _, err := conn.Write(sinkAnswer); err != nil {
			return
		}
	}
}

func (s *Sink) count(number int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen[number] = struct{}{}
	s.requests++
	s.last = time.Now()
}
