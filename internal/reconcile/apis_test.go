package reconcile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

const apiKey = "sk_test_never_shown"

// listed is an event as a sender keeps it.
type listed struct {
	id, kind string
	at       time.Time
	payload  string // GitHub's; by default one that differs for each id
	try      int64  // GitHub's id of this try at the delivery
}

// sender is a local model of the three APIs, over one list of events.
type sender struct {
	*httptest.Server
	mu       sync.Mutex
	events   []listed // oldest first
	requests []*http.Request
	// before may answer a request in the API's place.
	before func(w http.ResponseWriter, r *http.Request) (answered bool)
}

const deliveriesPath = "/repos/shop/site/hooks/7/deliveries"

func newSender(t *testing.T) *sender {
	s := &sender{}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/events", s.stripe)
	mux.HandleFunc("GET /events", s.paddle)
	mux.HandleFunc("GET "+deliveriesPath, s.deliveries)
	mux.HandleFunc("GET "+deliveriesPath+"/{id}", s.delivery)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r)
		before := s.before
		s.mu.Unlock()
		switch {
		case before != nil && before(w, r):
		case r.Header.Get("Authorization") != "Bearer "+apiKey:
			http.Error(w, `{"error":{"message":"Invalid API Key: `+r.Header.Get("Authorization")+`"}}`, http.StatusUnauthorized)
		default:
			mux.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *sender) add(events ...listed) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range events {
		e.kind, e.try = cmp.Or(e.kind, "paid"), 1<<60+int64(len(s.events))
		s.events = append(s.events, e)
	}
	slices.SortStableFunc(s.events, func(a, b listed) int { return a.at.Compare(b.at) })
}

// addMany adds events evt_0000 and so on, a second apart, and returns their ids.
func (s *sender) addMany(count int, first time.Time) (ids []string) {
	events := make([]listed, count)
	for i := range events {
		events[i] = listed{id: fmt.Sprintf("evt_%04d", i), at: first.Add(time.Duration(i) * time.Second)}
		ids = append(ids, events[i].id)
	}
	s.add(events...)
	return ids
}

func (s *sender) intercept(before func(http.ResponseWriter, *http.Request) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.before = before
}

func (s *sender) oldestFirst() []listed {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.events)
}

func (s *sender) newestFirst() []listed {
	events := s.oldestFirst()
	slices.Reverse(events)
	return events
}

// taken returns the requests since the last call.
func (s *sender) taken() []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := s.requests
	s.requests = nil
	return requests
}

func number(r *http.Request, name string, fallback int) int {
	if n, err := strconv.Atoi(r.URL.Query().Get(name)); err == nil {
		return n
	}
	return fallback
}

// page gives up to size events after the one with an id. It fails for an id that is not there.
func page(events []listed, after string, size int) (part []listed, more, ok bool) {
	start := slices.IndexFunc(events, func(e listed) bool { return e.id == after }) + 1
	end := min(start+size, len(events))
	return events[start:end], end < len(events), start > 0 || after == ""
}

func joined(events []listed, write func(listed) string) string {
	texts := make([]string, len(events))
	for i, e := range events {
		texts[i] = write(e)
	}
	return "[" + strings.Join(texts, ",") + "]"
}

func (e listed) stripe() string {
	return fmt.Sprintf(`{"id": %q, "object": "event", "type": %q, "created": %d, "data": {"object": {"id": "pi_%s"}}}`, e.id, e.kind, e.at.Unix(), e.id)
}

func (s *sender) stripe(w http.ResponseWriter, r *http.Request) {
	limit := number(r, "limit", 10)
	events := slices.DeleteFunc(s.newestFirst(), func(e listed) bool { return e.at.Unix() < int64(number(r, "created[gte]", 0)) })
	after := r.URL.Query().Get("starting_after")
	part, more, ok := page(events, after, limit)
	if !ok || limit < 1 || limit > 100 || r.URL.Query().Has("starting_after") && after == "" {
		http.Error(w, `{"error":{"type":"invalid_request_error"}}`, http.StatusBadRequest)
		return
	}
	fmt.Fprintf(w, `{"object":"list","url":"/v1/events","has_more":%t,"data":%s}`, more, joined(part, listed.stripe))
}

func (e listed) paddle() string {
	return fmt.Sprintf(`{"event_id":%q,"event_type":%q,"occurred_at":%q,"data":{}}`, e.id, e.kind, e.at.UTC().Format("2006-01-02T15:04:05.000000Z"))
}

// paddle names a next page even on the last one, as the real API does.
func (s *sender) paddle(w http.ResponseWriter, r *http.Request) {
	query, events, size := r.URL.Query(), s.newestFirst(), min(number(r, "per_page", 50), 200)
	if query.Get("order_by") == "id[ASC]" {
		events = s.oldestFirst()
	}
	part, more, ok := page(events, query.Get("after"), size)
	if !ok {
		http.Error(w, `{"error":{"code":"invalid_field"}}`, http.StatusBadRequest)
		return
	}
	if len(part) > 0 {
		query.Set("after", part[len(part)-1].id)
	}
	fmt.Fprintf(w, `{"data":%s,"meta":{"pagination":{"per_page":%d,"next":%q,"has_more":%t,"estimated_total":%d}}}`,
		joined(part, listed.paddle), size, s.URL+"/events?"+query.Encode(), more, len(events))
}

func (e listed) summary() string {
	family, action, _ := strings.Cut(e.kind, ".")
	return fmt.Sprintf(`"id":%d,"guid":%q,"delivered_at":%q,"redelivery":false,"status":"failed to connect to host","status_code":502,"event":%q,"action":%s`,
		e.try, e.id, e.at.UTC().Format(time.RFC3339), family, strings.Replace(strconv.Quote(action), `""`, "null", 1))
}

func (e listed) github() string {
	if _, action, has := strings.Cut(e.kind, "."); has {
		return cmp.Or(e.payload, fmt.Sprintf(`{"action":%q,"after":"sha_%s"}`, action, e.id))
	}
	return cmp.Or(e.payload, fmt.Sprintf(`{"after":"sha_%s"}`, e.id))
}

func (s *sender) deliveries(w http.ResponseWriter, r *http.Request) {
	events, size := s.newestFirst(), min(number(r, "per_page", 30), 100)
	cursor := func(e listed) string { return fmt.Sprint("v1_", e.try) }
	events = events[slices.IndexFunc(events, func(e listed) bool { return cursor(e) == r.URL.Query().Get("cursor") })+1:]
	if len(events) > size {
		events = events[:size]
		w.Header().Set("Link", fmt.Sprintf(`<%[1]s>; rel="first", <%[1]s&cursor=%[2]s>; rel="next"`,
			fmt.Sprint(s.URL, deliveriesPath, "?per_page=", size), cursor(events[size-1])))
	}
	fmt.Fprint(w, joined(events, func(e listed) string { return "{" + e.summary() + "}" }))
}

func (s *sender) delivery(w http.ResponseWriter, r *http.Request) {
	for _, e := range s.oldestFirst() {
		if fmt.Sprint(e.try) == r.PathValue("id") {
			family, _, _ := strings.Cut(e.kind, ".")
			indented, _ := json.MarshalIndent(json.RawMessage(e.github()), "", "  ")
			fmt.Fprintf(w, `{%s,"request":{"headers":{"X-GitHub-Delivery":%q,"X-GitHub-Event":%q,"X-GitHub-Hook-ID":"7",`+
				`"X-Hub-Signature-256":"sha256=00"},"payload":%s},"response":{"headers":null,"payload":""}}`, e.summary(), e.id, family, indented)
			return
		}
	}
	http.NotFound(w, r)
}
