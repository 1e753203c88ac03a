package natstest_test

import (
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"hookonce/internal/testkit/natstest"
)

func TestRestartKeepsStreamsAndWipeLosesThem(t *testing.T) {
	server := natstest.Start(t)
	connect := func() jetstream.JetStream {
		conn, err := nats.Connect(server.URL(), nats.NoReconnect())
		require.NoError(t, err)
		t.Cleanup(conn.Close)
		js, err := jetstream.New(conn)
		require.NoError(t, err)
		return js
	}
	_, err := connect().CreateStream(t.Context(), jetstream.StreamConfig{Name: "jobs"})
	require.NoError(t, err)

	server.Stop()
	server.Restart()
	_, err = connect().Stream(t.Context(), "jobs")
	require.NoError(t, err)

	server.Wipe()
	_, err = connect().Stream(t.Context(), "jobs")
	require.ErrorIs(t, err, jetstream.ErrStreamNotFound)
}
