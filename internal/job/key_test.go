package job_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"hookonce/internal/job"
)

// Destinations remember these for ever. Each can be checked by hand: printf '8:once_per6:credit6:pi_123' | sha256sum
func TestKeysNeverChange(t *testing.T) {
	for want, key := range map[string]job.Key{
		"9c0c8af649b3ef48a4fddb0fb7d203e0": job.BusinessKey("credit", "pi_123"),
		"bc166482c7ac9a5657884bfdd5903ff6": job.BusinessKey("credit", "1", "23"),
		"d4f77d3072bbe96869c792f13b551cb7": job.BusinessKey("credit", "12", "3"),
		"a5f2ecea653d5cd1aa475621406cf979": job.NoticeKey("credit", "stripe", "evt_1"),
		"88a42da6ff3c861d2347b5eaa075b24e": job.OrderKey("orders", "é🚀"),
	} {
		require.Equal(t, want, key.String())
	}
}
