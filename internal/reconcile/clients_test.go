package reconcile

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-github/v93/github"
	"github.com/stretchr/testify/require"
	"github.com/stripe/stripe-go/v85"
)

func TestStripesClientReadsTheModel(t *testing.T) {
	t.Parallel()
	api, first := newSender(t), time.Now().Add(-time.Hour)
	ids := api.addMany(250, first)
	client := stripe.NewClient(apiKey, stripe.WithBackends(stripe.NewBackendsWithConfig(&stripe.BackendConfig{
		URL: &api.URL, HTTPClient: api.Client(), EnableTelemetry: new(false),
	})))
	params := &stripe.EventListParams{CreatedRange: &stripe.RangeQueryParams{GreaterThanOrEqual: first.Unix() + 20}}
	params.Limit = new(int64(100))
	var read []string
	for e, err := range client.V1Events.List(t.Context(), params).All(t.Context()) {
		require.NoError(t, err)
		require.Equal(t, "pi_"+e.ID, e.Data.Object["id"])
		read = append(read, e.ID)
	}
	slices.Reverse(read)
	require.Equal(t, ids[20:], read)
	require.Len(t, api.taken(), 3)
}

func TestGitHubsClientReadsTheModel(t *testing.T) {
	t.Parallel()
	api := newSender(t)
	ids := api.addMany(250, time.Now().Add(-time.Hour))
	api.add(listed{id: "last", kind: "pull_request.opened", at: time.Now()})
	client, err := github.NewClient(github.WithHTTPClient(api.Client()), github.WithAuthToken(apiKey), github.WithURLs(new(api.URL+"/"), new(api.URL+"/")))
	require.NoError(t, err)
	var read []string
	for d, err := range client.Repositories.ListHookDeliveriesIter(t.Context(), "shop", "site", 7, &github.ListCursorOptions{PerPage: 100}) {
		require.NoError(t, err)
		read = append(read, d.GetGUID())
	}
	slices.Reverse(read)
	require.Equal(t, append(ids, "last"), read)

	detail, _, err := client.Repositories.GetHookDelivery(t.Context(), "shop", "site", 7, api.newestFirst()[0].try)
	require.NoError(t, err)
	payload, err := detail.ParseRequestPayload()
	require.NoError(t, err)
	require.Equal(t, "opened", payload.(*github.PullRequestEvent).GetAction())
	require.Equal(t, "last", detail.Request.GetHeader("x-github-delivery"))
}
