package reconcile

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestDescribedLists(t *testing.T) {
	t.Parallel()
	const size = 2
	for name, tc := range map[string]struct {
		list  string
		serve func(w http.ResponseWriter, r *http.Request, part func(start int) (items string, next int))
	}{
		"an opaque cursor": {
			`url: "$API/list?from={{ since }}&offset={{ cursor }}", items: body.list, next: {cursor: 'body.?next_offset'}`,
			func(w http.ResponseWriter, r *http.Request, part func(int) (string, int)) {
				var start int
				_, _ = fmt.Sscanf(r.URL.Query().Get("offset"), "a&b +%d", &start)
				if items, next := part(start); next > 0 {
					fmt.Fprintf(w, `{"list":%s,"next_offset":"a&b +%d"}`, items, next)
				} else {
					fmt.Fprintf(w, `{"list":%s}`, items)
				}
			},
		},
		"a relative URL": {
			`url: $API/list, items: body.data, next: {url: body.next}, order: newest-first`,
			func(w http.ResponseWriter, r *http.Request, part func(int) (string, int)) {
				items, next := part(number(r, "at", 0))
				fmt.Fprintf(w, `{"data":%s,"next":%s}`, items, strings.Replace(fmt.Sprintf(`"/list?at=%d"`, next), `"/list?at=0"`, "null", 1))
			},
		},
		"a Link header": {
			`url: $API/list, items: body`,
			func(w http.ResponseWriter, r *http.Request, part func(int) (string, int)) {
				items, next := part(number(r, "at", 0))
				if w.Header().Add("Link", `</list>; rel="next-archive"`); next > 0 {
					w.Header().Add("Link", fmt.Sprintf("<?at=%d>; rel=next", next))
				}
				fmt.Fprint(w, items)
			},
		},
		"page numbers": {
			`url: "$API/list/{{ page }}", items: body`,
			func(w http.ResponseWriter, r *http.Request, part func(int) (string, int)) {
				var page int
				_, _ = fmt.Sscanf(r.URL.Path, "/list/%d", &page)
				items, _ := part((page - 1) * size)
				fmt.Fprint(w, items)
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "sender: stripe\nreconcile: {"+tc.list+"}")
			ids := r.api.addMany(5, ago(time.Hour))
			r.api.add(listed{id: "before", at: ago(2 * day)})
			r.api.intercept(func(w http.ResponseWriter, req *http.Request) bool {
				tc.serve(w, req, func(start int) (string, int) {
					events := r.api.newestFirst()
					end := min(start+size, len(events))
					return joined(events[min(start, end):end], listed.stripe), end % len(events)
				})
				return true
			})
			require.NoError(t, r.source.Check(t.Context()))
			require.Equal(t, 5, r.found())
			require.Equal(t, ids, r.jobs())
		})
	}
}

func (s *sender) alwaysAnswer(body string) {
	s.intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		fmt.Fprint(w, body)
		return true
	})
}

func TestAnItemIsGivenItsWebhooksBodyAndHeaders(t *testing.T) {
	r := newRig(t, `
sender: standard-webhooks
reconcile:
  url: $API/messages?after={{ since_unix }}
  api_key: env:API_KEY
  auth: basic
  headers: {X-Token: "Token env:API_KEY", X-Version: "2"}
  items: body.data
  time: body.timestamp
  webhook: {body: body.payload, headers: {webhook-id: body.id}}`)
	r.api.alwaysAnswer(fmt.Sprintf(`{"data":[{"id":"msg_1","timestamp":%d,"payload":{"type":"paid","n":12345678901234567890}},
		{"id":"msg_2","payload":{"type":"paid"}}]}`, time.Now().UnixMilli()))
	require.Equal(t, 2, r.found())
	require.Equal(t, []string{"msg_1"}, r.jobs())
	require.Contains(t, r.texts("SELECT convert_from(body, 'UTF8') FROM hookonce.payloads"), `{"type":"paid","n":12345678901234567890}`)
	require.Contains(t, r.reviews()[0], "no time")

	request := r.api.taken()[0]
	user, _, _ := request.BasicAuth()
	require.Equal(t, []string{apiKey, "Token " + apiKey, "2", fmt.Sprint("after=", r.firstSeen.Unix())},
		[]string{user, request.Header.Get("X-Token"), request.Header.Get("X-Version"), request.URL.RawQuery})
}

func TestAWrongOrderIsReported(t *testing.T) {
	r := newRig(t, "sender: stripe\nreconcile: {url: $API/v1/events, api_key: env:API_KEY, items: body.data, order: oldest-first}")
	r.api.add(listed{id: "a", at: ago(5 * time.Hour)}, listed{id: "b", at: ago(time.Hour)})
	require.Contains(t, r.fail(), "`order`")
}

func TestAnEventWithNoIDGoesToAPerson(t *testing.T) {
	r := newRig(t, "reference: 'has(body.id) ? [body.id] : []'\n"+stripeSource)
	r.api.alwaysAnswer(fmt.Sprintf(`{"has_more":false,"data":[{"type":"paid","created":%d}]}`, time.Now().Unix()))
	require.Equal(t, 1, r.found())
	require.Empty(t, r.jobs())
	require.Contains(t, r.reviews()[0], "no id")
}

func TestBadAnswersFailTheRunAndMoveNothing(t *testing.T) {
	r := newRig(t, paddleSource)
	elsewhere := newSender(t)
	paddlePage := func(items, next string) string {
		return fmt.Sprintf(`{"data":[%s],"meta":{"pagination":{"has_more":true,"next":%q}}}`, items, next)
	}
	for body, want := range map[string]string{
		"<html>" + apiKey:                       "not JSON",
		`{"data":"` + apiKey + `"}`:             "no list of events",
		`{"data":[]}`:                           "more:",
		paddlePage("", ""):                      "not where",
		paddlePage("", "/events?x="+apiKey):     "loop",
		paddlePage("", "http://[?"+apiKey):      "no URL",
		paddlePage("", elsewhere.URL+"/events"): "another host",
		paddlePage(`{"event_id":"a"}`, "/next"): "no listed event has a time",
	} {
		r.api.alwaysAnswer(body)
		require.Contains(t, r.fail(), want)
	}
	for want, before := range map[string]func(http.ResponseWriter, *http.Request) bool{
		"redirects are not followed": func(w http.ResponseWriter, _ *http.Request) bool {
			return answerWith(w, http.StatusFound, "Location", elsewhere.URL)
		},
		"check that the key": func(w http.ResponseWriter, _ *http.Request) bool { return answerWith(w, http.StatusUnauthorized) },
		"rate limit":         func(w http.ResponseWriter, _ *http.Request) bool { return answerWith(w, http.StatusTooManyRequests) },
		"empty ones": func(w http.ResponseWriter, req *http.Request) bool {
			fmt.Fprint(w, paddlePage("", fmt.Sprint("/events?n=", number(req, "n", 0)+1)))
			return true
		},
		"smaller pages": func(w http.ResponseWriter, _ *http.Request) bool {
			_, _ = w.Write(bytes.Repeat([]byte(" "), maxAnswer+1))
			return true
		},
	} {
		r.api.intercept(before)
		require.Contains(t, r.fail(), want)
	}
	r.api.Close()
	require.Contains(t, r.fail(), "did not answer")
	require.Empty(t, elsewhere.taken())
	require.WithinDuration(t, r.firstSeen, r.state().Before, 0)
}

func TestMistakesNameTheirRemedy(t *testing.T) {
	t.Parallel()
	const own = "items: body, url: 'http://127.0.0.1/e"
	for source, want := range map[string]string{
		"sender: stripe, reconcile: {}":                                                   "api_key: the API needs a key",
		"sender: square, reconcile: {api_key: env:K}":                                     "items: only the APIs of",
		"sender: github, reconcile: {api_key: env:K}":                                     "repository: say whose hook",
		"sender: github, reconcile: {api_key: env:K, repository: a/b}":                    "hook_id: write the number",
		"sender: github, reconcile: {api_key: env:K, repository: a, hook_id: 1}":          "repository: write OWNER/NAME",
		"sender: paddle, reconcile: {api_key: env:K, account: acct_1}":                    "account: only",
		"sender: stripe, reconcile: {api_key: env:K, order: oldest-first}":                "add items",
		"sender: stripe, reconcile: {api_key: env:K, events: []}":                         "events: nothing",
		"sender: stripe, reconcile: {items: body}":                                        "url: write the API's address",
		"sender: stripe, reconcile: {items: body, url: 'http://{{ cursor }}/e'}":          "never a hole",
		"sender: stripe, reconcile: {items: body, url: 'http://u:p@127.0.0.1/e'}":         "url: a credential",
		"sender: stripe, reconcile: {" + own + "?api_key=abc'}":                           "url: a credential",
		"sender: stripe, reconcile: {" + own + "?a={{ start }}'}":                         "unknown hole",
		"sender: stripe, reconcile: {" + own + "?a={{ cursor }}'}":                        "next: nothing fills",
		"sender: stripe, reconcile: {" + own + "', next: {cursor: body.n}}":               "has no place",
		"sender: stripe, reconcile: {" + own + "', order: up}":                            "order: write",
		"sender: stripe, reconcile: {" + own + "', headers: {X-Key: abc}}":                "headers.X-Key: a credential",
		"sender: svix, reconcile: {" + own + "'}":                                         "webhook: this source's reference",
		"sender: woocommerce, reconcile: {" + own + "'}":                                  "reference is a digest",
		"sender: paddle, reference: body.notification_id, reconcile: {api_key: 'env:K' }": "no notification_id",
	} {
		c := parseSource(t, "{"+source+"}")
		require.ErrorContains(t, c.Reconcile.Validate(c.Config), want, source)
	}
}

func TestThePresetsAddresses(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		"sender: stripe, reconcile: {":                                              "https://api.stripe.com/v1/events",
		"sender: stripe, reconcile: {url: 'http://127.0.0.1/v1/', ":                 "http://127.0.0.1/v1/events",
		"sender: paddle, reconcile: {url: 'http://events', ":                        "http://events/events",
		"sender: github, reconcile: {organization: shop, hook_id: 7, ":              "https://api.github.com/orgs/shop/hooks/7/deliveries",
		"sender: github, reconcile: {url: 'http://127.0.0.1/app/hook/deliveries', ": "http://127.0.0.1/app/hook/deliveries",
	} {
		c := parseSource(t, "{"+source+"api_key: 'env:K'}}")
		a, err := c.Reconcile.api(c.Sender)
		require.NoError(t, err)
		path, _, _ := strings.Cut(string(a.address), "?")
		require.Equal(t, want, path)
	}
}
