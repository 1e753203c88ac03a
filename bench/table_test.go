package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTableShowsMediansRangeAndRatio(t *testing.T) {
	results := table{values: map[cell][]float64{}}
	for _, rate := range []float64{900, 100, 400} {
		results.record("a", figures{{"rate", rate}, {"only in a", 1.5}})
		results.record("b", figures{{"rate", rate / 4}})
	}
	require.Equal(t, `|  | a | b | ratio |
|---|--:|--:|--:|
| rate | 400 (100 to 900) | 100 (25 to 225) | 4.00x |
| only in a | 1.50 |  |  |
`, results.markdown())
}
