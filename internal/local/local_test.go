package local_test

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"hookonce/internal/local"
)

func TestDevDatabaseURLIsEmptyUntilSavedAndThenPrivate(t *testing.T) {
	dir := t.TempDir()
	url, err := local.DevDatabaseURL(dir)
	require.NoError(t, err)
	require.Empty(t, url)

	for _, saved := range []string{"postgres://first", "postgres://second"} {
		require.NoError(t, local.SaveDevDatabaseURL(dir, saved))
		url, err = local.DevDatabaseURL(dir)
		require.NoError(t, err)
		require.Equal(t, saved, url)
	}
	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, files, 1)
	info, err := os.Stat(filepath.Join(dir, files[0].Name()))
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode())
}

func TestFreePortIsFreeUntilTaken(t *testing.T) {
	port, err := local.FreePort()
	require.NoError(t, err)
	listener, err := net.Listen("tcp", local.Addr(port))
	require.NoError(t, err)
	defer listener.Close()
	require.False(t, local.PortIsFree(port))
}
