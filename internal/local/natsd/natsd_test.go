package natsd_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"

	"hookonce/internal/local/natsd"
)

func TestTokenIsRequired(t *testing.T) {
	server, err := natsd.Start(natsd.Options{Dir: t.TempDir(), Token: "a token"})
	require.NoError(t, err)
	defer server.Stop()

	conn, err := nats.Connect(server.URL())
	require.NoError(t, err)
	conn.Close()
	_, err = nats.Connect(server.Addr())
	require.ErrorIs(t, err, nats.ErrAuthorization)
}

func TestFailuresToStartAreReturned(t *testing.T) {
	server, err := natsd.Start(natsd.Options{Dir: t.TempDir()})
	require.NoError(t, err)
	defer server.Stop()
	_, err = natsd.Start(natsd.Options{Dir: t.TempDir(), Port: server.Port()})
	require.ErrorContains(t, err, "address already in use")

	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	_, err = natsd.Start(natsd.Options{Dir: file})
	require.ErrorContains(t, err, "JetStream")
}
