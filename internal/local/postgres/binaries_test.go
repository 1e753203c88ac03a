package postgres

import (
	"archive/zip"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

func installation(t *testing.T, version string) string {
	t.Helper()
	dir, err := realPath(t.TempDir())
	require.NoError(t, err)
	for _, program := range []string{"initdb", "postgres"} {
		script := "#!/bin/sh\necho '" + program + " (PostgreSQL) " + version + "'\n"
		require.NoError(t, os.WriteFile(filepath.Join(dir, program), []byte(script), 0o755))
	}
	return dir
}

func TestChoosesTheNewestInstallationThatSuitsTheData(t *testing.T) {
	tooOld, older, newer := installation(t, "9.6.24"), installation(t, "15.4 (Debian)"), installation(t, "18beta1")
	candidates := []string{t.TempDir(), tooOld, older, newer}

	require.Equal(t, newer, newestOf(t.Context(), candidates, account{}, anyMajor))
	require.Equal(t, older, newestOf(t.Context(), candidates, account{}, 15))
	require.Empty(t, newestOf(t.Context(), candidates, account{}, 16))
	require.Empty(t, newestOf(t.Context(), []string{tooOld}, account{}, anyMajor))
}

// repository serves an archive in the layout of the real ones, and counts its downloads.
func repository(t *testing.T, archive []byte) (url string, downloads *atomic.Int32) {
	t.Helper()
	downloads = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, ".jar") {
			http.NotFound(w, r)
			return
		}
		downloads.Add(1)
		jar := zip.NewWriter(w)
		defer jar.Close()
		if entry, err := jar.Create("postgres.txz"); err == nil {
			_, _ = entry.Write(archive)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, downloads
}

// The archive holds bin/postgres, a script that prints a version, and bin/initdb, a script that fails.
const scriptsArchive = "testdata/scripts.txz"

func TestDownloadsOnce(t *testing.T) {
	archive, err := os.ReadFile(scriptsArchive)
	require.NoError(t, err)
	url, downloads := repository(t, archive)
	var announced []string
	d := downloader{cacheDir: t.TempDir(), repository: url, announce: func(version string) { announced = append(announced, version) }}

	for range 2 {
		dir, err := d.binaries(t.Context(), anyMajor)
		require.NoError(t, err)
		_, _, err = inspect(t.Context(), dir, account{}, 17)
		require.NoError(t, err)
	}
	require.EqualValues(t, 1, downloads.Load())
	require.Len(t, announced, 1)
}

func TestAFailedDownloadNamesTheInstallCommandAndIsNotKept(t *testing.T) {
	archive, err := os.ReadFile(scriptsArchive)
	require.NoError(t, err)
	url, downloads := repository(t, archive[:len(archive)/2])
	d := downloader{cacheDir: t.TempDir(), repository: url}

	for range 2 {
		_, err := d.binaries(t.Context(), anyMajor)
		require.ErrorContains(t, err, installCommand())
	}
	require.EqualValues(t, 2, downloads.Load())
}
