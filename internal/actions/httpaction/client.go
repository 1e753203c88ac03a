package httpaction

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"hookonce/internal/actions/effect"
)

const (
	// maxIdle is below any server's own limit: a request that meets a closing connection is uncertain.
	maxIdle        = 900 * time.Millisecond
	connectTimeout = 10 * time.Second
	maxHeaderBytes = 256 << 10
	maxAnswerBytes = 1 << 20
	// An answer that nobody reads is worth this much, to keep its connection.
	maxDrainBytes = 64 << 10
	maxDrainWait  = 100 * time.Millisecond
)

// Client sends each request at most once. It pools single HTTP/1.1 connections, because
// http.Transport's own pool sends a request again when a reused connection breaks.
type Client struct {
	transport *http.Transport

	mu     sync.Mutex
	idle   []*connection // oldest first
	reaper *time.Timer   // set while a connection may be idle
}

type origin struct{ scheme, host string }

type connection struct {
	*http.ClientConn
	wire      *wire
	origin    origin
	idleSince time.Time
}

// wire is the socket under a connection. It knows whether a request has touched it.
type wire struct {
	net.Conn
	deadline atomic.Pointer[time.Time]
	written  atomic.Bool
}

func (w *wire) Write(data []byte) (int, error) {
	if deadline := w.deadline.Load(); deadline != nil && time.Until(*deadline) <= 0 {
		return 0, context.DeadlineExceeded
	}
	w.written.Store(true)
	return w.Conn.Write(data)
}

type wireKey struct{}

// NewClient returns a client with no connection yet.
func NewClient() *Client {
	var http1 http.Protocols
	http1.SetHTTP1(true)
	return &Client{transport: &http.Transport{
		Protocols:              &http1,
		DisableCompression:     true,
		MaxResponseHeaderBytes: maxHeaderBytes,
		WriteBufferSize:        16 << 10,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			dialled := ctx.Value(wireKey{}).(*wire)
			dialled.Conn = conn
			return dialled, nil
		},
	}}
}

// answer is what came back. Its body is nil unless it was asked for, and read whole.
type answer struct {
	status int
	header http.Header
	body   []byte
}

// unsentError is a failure before any byte of the request was written.
type unsentError struct{ error }

func (e unsentError) Unwrap() error { return e.error }

func (c *Client) do(request *http.Request, wantBody bool) (answer, error) {
	ctx := request.Context()
	conn, err := c.obtain(ctx, request.URL)
	if err != nil {
		return answer{}, unsentError{err}
	}
	conn.wire.written.Store(false)
	if deadline, ok := ctx.Deadline(); ok {
		conn.wire.deadline.Store(&deadline)
	}
	if err := effect.Expired(ctx); err != nil {
		conn.drop()
		return answer{}, unsentError{err}
	}
	response, err := conn.RoundTrip(request)
	if err != nil {
		conn.drop() // first, so that nothing is written after the look below
		if !conn.wire.written.Load() {
			err = unsentError{err}
		}
		return answer{}, err
	}
	got := answer{status: response.StatusCode, header: response.Header}
	switch {
	case response.StatusCode == http.StatusSwitchingProtocols:
		conn.drop()
	case wantBody:
		if body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1)); err == nil && len(body) <= maxAnswerBytes {
			got.body = body
		}
	case response.Body != http.NoBody:
		giveUp := time.AfterFunc(maxDrainWait, conn.drop)
		_, _ = io.CopyN(io.Discard, response.Body, maxDrainBytes) // the status has settled the outcome
		if !giveUp.Stop() {
			conn.drop()
		}
	}
	_ = response.Body.Close()
	c.giveBack(conn)
	return got, nil
}

// drop closes the socket first, as closing TLS would write to it.
func (c *connection) drop() {
	_ = c.wire.Close()
	_ = c.Close()
}

func (c *Client) obtain(ctx context.Context, target *url.URL) (*connection, error) {
	to := origin{target.Scheme, target.Host}
	for conn := c.takeIdle(to); conn != nil; conn = c.takeIdle(to) {
		if time.Since(conn.idleSince) < maxIdle && conn.Reserve() == nil {
			return conn, nil
		}
		conn.drop()
	}
	conn := &connection{wire: new(wire), origin: to}
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, wireKey{}, conn.wire), connectTimeout)
	defer cancel()
	var err error
	conn.ClientConn, err = c.transport.NewClientConn(ctx, target.Scheme, net.JoinHostPort(target.Hostname(), target.Port()))
	return conn, err
}

func (c *Client) takeIdle(to origin) *connection {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, conn := range slices.Backward(c.idle) {
		if conn.origin == to {
			c.idle = slices.Delete(c.idle, i, i+1)
			return conn
		}
	}
	return nil
}

func (c *Client) giveBack(conn *connection) {
	if conn.Available() == 0 {
		conn.drop()
		return
	}
	conn.wire.deadline.Store(nil)
	c.mu.Lock()
	defer c.mu.Unlock()
	conn.idleSince = time.Now()
	c.idle = append(c.idle, conn)
	if c.reaper == nil {
		c.reaper = time.AfterFunc(maxIdle, func() { c.closeIdle(maxIdle) })
	}
}

// Close ends the idle connections.
func (c *Client) Close() { c.closeIdle(0) }

// closeIdle ends the connections that have been idle for age, and comes back for the others.
func (c *Client) closeIdle(age time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.idle) > 0 && time.Since(c.idle[0].idleSince) >= age {
		_ = c.idle[0].Close()
		c.idle = slices.Delete(c.idle, 0, 1)
	}
	switch {
	case len(c.idle) > 0:
		c.reaper.Reset(maxIdle - time.Since(c.idle[0].idleSince))
	case c.reaper != nil:
		c.reaper.Stop()
		c.reaper = nil
	}
}
