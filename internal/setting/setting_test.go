package setting_test

import (
	"encoding"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"hookonce/internal/setting"
)

func requireReads[T any, P interface {
	*T
	encoding.TextUnmarshaler
}](t *testing.T, good map[string]T, bad ...string) {
	t.Helper()
	for text, want := range good {
		var got T
		require.NoError(t, P(&got).UnmarshalText([]byte(text)), text)
		require.Equal(t, want, got, text)
	}
	for _, text := range bad {
		require.ErrorContains(t, P(new(T)).UnmarshalText([]byte(text)), "such as", text)
	}
}

func TestDuration(t *testing.T) {
	t.Parallel()
	requireReads(t, map[string]setting.Duration{
		"0": 0, "500ms": setting.Duration(500 * time.Millisecond), "1h 30m": setting.Duration(90 * time.Minute), "7d": setting.Duration(168 * time.Hour),
	}, "", "30", "-1s", "6M", "forever", "999999999d")
	require.Equal(t, time.Minute, setting.Duration(0).Or(time.Minute))
	require.Equal(t, time.Second, setting.Duration(time.Second).Or(time.Minute))
	require.Equal(t, "1d2h", setting.Duration(26*time.Hour).String())
}

func TestWindowAndTolerance(t *testing.T) {
	t.Parallel()
	requireReads(t, map[string]setting.Window{"1h": setting.Window(time.Hour), "forever": setting.Forever, "100000d": setting.Forever}, "0", "off", "true")
	requireReads(t, map[string]setting.Tolerance{"5m": setting.Tolerance(5 * time.Minute), "Off": setting.Tolerance(setting.Forever)}, "0s", "forever")
}

func TestSize(t *testing.T) {
	t.Parallel()
	requireReads(t, map[string]setting.Size{"100": 100, "1kB": 1000, "32MiB": 32 << 20, "1.5 KiB": 1536}, "", "0", "-1", "1,5MiB", "9EiB", "big")
	require.Equal(t, "32 MiB", setting.Size(32<<20).String())
}

func TestRate(t *testing.T) {
	t.Parallel()
	requireReads(t, map[string]setting.Rate{
		"50/s": {Count: 50, Per: time.Second}, "5 / 10m": {Count: 5, Per: 10 * time.Minute}, "1/.5s": {Count: 1, Per: time.Second / 2},
	}, "", "50", "0/s", "-1/s", "1.5/s", "5/0s", "5/year")
	require.Equal(t, 20*time.Millisecond, setting.Rate{Count: 50, Per: time.Second}.Interval())
	require.Zero(t, setting.Rate{}.Interval())
}

func TestProblemsKeepTheirPlaces(t *testing.T) {
	t.Parallel()
	require.NoError(t, setting.Under(nil, "routes"))
	require.EqualError(t, setting.Under(errors.New("plain")), "plain")

	wrapped := fmt.Errorf("context: %w", errors.Join(setting.Bad("a", "first"), setting.Bad("b", "second")))
	err := setting.Under(setting.Item(errors.Join(wrapped, errors.New("third")), "list", 2), "routes", "credit")
	require.Equal(t, []*setting.Problem{
		{Path: []string{"routes", "credit", "list", "2", "a"}, Message: "first"},
		{Path: []string{"routes", "credit", "list", "2", "b"}, Message: "second"},
		{Path: []string{"routes", "credit", "list", "2"}, Message: "third"},
	}, setting.Problems(err))
	require.ErrorContains(t, err, "routes.credit.list.2.a: first")
}
