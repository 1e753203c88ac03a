package load_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"hookonce/bench/load"
)

func requests(size int) load.Requests {
	return load.Notices{Secret: "secret", Size: size, Events: []string{load.Paid}}.Requests()
}

func TestBodiesAreJSONOfTheAskedSize(t *testing.T) {
	for _, size := range []int{200, 230, load.TypicalSize, 100_000} {
		request := requests(size)(1_234_567)
		parsed, err := http.ReadRequest(bufio.NewReader(bytes.NewReader(append(request.Head, request.Tail...))))
		require.NoError(t, err)
		body, err := io.ReadAll(parsed.Body)
		require.NoError(t, err)
		require.Len(t, body, size)
		require.True(t, json.Valid(body), size)
	}
}

func TestSinkTellsRepeatsFromDistinctNotices(t *testing.T) {
	sink, err := load.NewSink(0)
	require.NoError(t, err)
	defer sink.Close()
	addr := strings.Split(sink.URL(), "/")[2]
	for _, first := range []int{0, 90} {
		_, err := load.Load{Addr: addr, Requests: requests(load.TypicalSize), First: first, Count: 100, Connections: 4}.Send(t.Context())
		require.NoError(t, err)
	}
	require.Equal(t, 200, sink.Tally().Effects)
	require.Equal(t, 190, sink.Tally().Distinct)
}

func TestLoadRepeatsWhenToldToAndFailsOnAWrongAnswer(t *testing.T) {
	statuses := []int{http.StatusTooManyRequests, http.StatusAccepted, http.StatusUnauthorized}
	var served atomic.Int32
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(statuses[served.Add(1)-1])
	}))
	defer receiver.Close()
	one := load.Load{Addr: receiver.Listener.Addr().String(), Requests: requests(200), Count: 1, Connections: 1}

	result, err := one.Send(t.Context())
	require.NoError(t, err)
	require.EqualValues(t, 1, result.Repeats)
	_, err = one.Send(t.Context())
	require.ErrorContains(t, err, "bad signature")
}
