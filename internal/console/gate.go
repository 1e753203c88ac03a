package console

import (
	"net/netip"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"
)

const (
	// An address may give freeFailures wrong tokens at once, and then one more each failureEvery.
	freeFailures = 10
	failureEvery = 6 * time.Second
	// rememberedAddresses bounds the memory. The address that was seen longest ago is forgotten first.
	rememberedAddresses = 10_000
)

// gate limits how fast one address can guess. Successes cost nothing, and sessions do not pass through it.
type gate struct {
	mu       sync.Mutex
	failures *simplelru.LRU[netip.Prefix, *rate.Limiter]
}

func newGate() *gate {
	failures, _ := simplelru.NewLRU[netip.Prefix, *rate.Limiter](rememberedAddresses, nil) // fails only for a size of 0
	return &gate{failures: failures}
}

// admit does not call identify for an address that is over its limit, as the answer would tell a right guess.
func (g *gate) admit(from netip.Addr, identify func() *person) (*person, error) {
	// One IPv6 customer has a whole /64.
	network := netip.PrefixFrom(from, min(from.BitLen(), 64)).Masked()
	g.mu.Lock()
	defer g.mu.Unlock()
	budget, known := g.failures.Get(network)
	if known && budget.Tokens() < 1 {
		return nil, errSlowDown
	}
	if p := identify(); p != nil {
		return p, nil
	}
	if !known {
		budget = rate.NewLimiter(rate.Every(failureEvery), freeFailures)
		g.failures.Add(network, budget)
	}
	budget.Allow()
	return nil, errBadToken
}
