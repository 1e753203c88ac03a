package reconcile

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"time"

	"hookonce/internal/expr"
	"hookonce/internal/notice"
	"hookonce/internal/senders"
)

// event is a listed item, read as its webhook would be.
type event struct {
	senders.Item
	// at places it in the window. It is zero if the list does not say.
	at time.Time
	// summary is set while the body is only the list's line about a delivery.
	summary bool
}

// guid is what the summaries of all tries at one delivery share.
func (e *event) guid() string {
	guid, _ := e.Headers.Get("x-github-delivery")
	return cmp.Or(guid, string(e.Body))
}

var errNoTimes = errors.New("no listed event has a time, so old ones cannot be told from missed ones; set `time` under reconcile, such as body.created_at")

// readPage gives an event for each item, in the list's order. An item that is a batch gives several.
func (s *Source) readPage(items [][]byte) (events []event, err error) {
	timed := false
	for _, item := range items {
		scope := scopeOf(item)
		request, err := s.api.Webhook.request(item, scope)
		if err != nil {
			return nil, err
		}
		for _, read := range s.read(request) {
			e := event{Item: read, at: read.Time, summary: s.api.hasDetails}
			if s.api.Time != nil {
				value, _ := s.api.Time.Eval(scope) // no time is dealt with below
				e.at = senders.EventTime(value)
			}
			events, timed = append(events, e), timed || !e.at.IsZero()
		}
	}
	if len(events) > 0 && !timed {
		return nil, errNoTimes
	}
	return events, nil
}

func scopeOf(document []byte) *expr.Scope { return expr.NewScope(&notice.Notice{Body: document}) }

func (w *Webhook) request(item []byte, scope *expr.Scope) (*senders.Request, error) {
	request := &senders.Request{Method: http.MethodPost, Header: http.Header{"Content-Type": {"application/json"}}, Body: item}
	if w.Body != nil {
		value, err := w.Body.Eval(scope)
		if err == nil {
			request.Body, err = jsonOf(value)
		}
		if err != nil {
			return nil, within("webhook.body", err)
		}
	}
	for name, e := range w.Headers {
		text, err := textOrEmpty(e, scope)
		if err != nil {
			return nil, within("webhook.headers."+name, err)
		}
		if text != "" {
			request.Header.Set(name, text)
		}
	}
	return request, nil
}

var endsInDigest = regexp.MustCompile(`(^|:)sha256:[0-9a-f]{64}$`)

// read leaves an event with no id to a person: its webhook may have been claimed under the digest of other bytes.
func (s *Source) read(request *senders.Request) []senders.Item {
	request.Wire = request.Body
	items := s.reader.Read(request)
	for i := range items {
		if item := &items[i]; item.Unreadable == "" && endsInDigest.MatchString(item.Reference) {
			askPerson(item, "the listed event has no id, so it cannot be told whether its webhook came")
		}
	}
	return items
}

// askPerson claims the item under its digest, which leaves its own reference free for the webhook.
func askPerson(item *senders.Item, why string) {
	item.Unreadable, item.Reference, item.Guard = why, notice.DigestReference(item.Body), senders.Guard{}
}

// delivery is GitHub's record of one try at a webhook.
type delivery struct {
	ID      json.Number `json:"id"`
	Request struct {
		Headers map[string]string `json:"headers"`
		Payload json.RawMessage   `json:"payload"`
	} `json:"request"`
}

var errNoDelivery = errors.New("the API's answer is not a delivery; check the url")

// complete fetches the webhook that a summary stands for.
func (s *Source) complete(ctx context.Context, summary *event) ([]senders.Item, error) {
	var d delivery
	address, err := s.api.address.at(position{})
	if err != nil || json.Unmarshal(summary.Body, &d) != nil || d.ID == "" {
		return nil, cmp.Or(err, errNoDelivery)
	}
	address.RawQuery = ""
	got, err := s.client.get(ctx, address.JoinPath(d.ID.String()))
	if err == nil && json.Unmarshal(got.body, &d) != nil {
		err = errNoDelivery
	}
	if err != nil && !hasStatus(err, http.StatusNotFound, http.StatusGone) {
		return nil, err
	}
	// GitHub posts compact JSON. With the same bytes, the guard against a replay under a new id covers this event too.
	var payload bytes.Buffer
	if json.Compact(&payload, d.Request.Payload) != nil || payload.String() == "null" {
		// With no headers, a retry of the review cannot run a route on the summary.
		gone := senders.Item{Notice: notice.Notice{Source: s.name, Event: summary.Event, Body: summary.Body}}
		askPerson(&gone, "GitHub lists this delivery, but does not give its payload; redeliver it from the hook's settings, and reject this job")
		return []senders.Item{gone}, nil
	}
	header := http.Header{}
	for name, value := range d.Request.Headers {
		header.Set(name, value)
	}
	for name, value := range summary.Headers.All() {
		header.Set(name, value)
	}
	return s.read(&senders.Request{Method: http.MethodPost, Header: header, Body: payload.Bytes()}), nil
}
