package crash

import (
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"hookonce/e2e/rig"
)

// shop is an HTTP destination that takes its time, is sometimes busy, and sometimes loses its answer.
type shop struct {
	*rig.Endpoint
	notices map[string]*notice

	mu      sync.Mutex
	calls   map[string]uint64
	running map[string]int
	// overlapped lists the notices whose call came while another for the same key was running.
	overlapped []string
	appliedAt  map[string]time.Time
}

func newShop(t *testing.T, r route, notices map[string]*notice) *shop {
	s := &shop{
		Endpoint: rig.NewEndpoint(t), notices: notices,
		calls: map[string]uint64{}, running: map[string]int{}, appliedAt: map[string]time.Time{},
	}
	if strings.Contains(r.settings, "idempotent") {
		s.Deduplicate()
	}
	s.Behave(s.handle)
	return s
}

// halfCall is the most that a call takes before its effect, and again after it.
const halfCall = 50 * time.Millisecond

func (s *shop) handle(c *rig.Call) int {
	key := s.notices[c.Reference].key
	random := s.enter(c.Reference, key)
	defer s.locked(func() { s.running[key]-- })

	time.Sleep(time.Duration(random.Int64N(int64(halfCall))))
	luck := random.IntN(200)
	switch {
	case luck < 3:
		return http.StatusTooManyRequests
	case luck == 3:
		return rig.HangUp
	}
	c.Apply()
	s.locked(func() { s.appliedAt[key] = time.Now() })
	time.Sleep(time.Duration(random.Int64N(int64(halfCall))))
	if luck < 7 {
		return rig.HangUp
	}
	return http.StatusOK
}

// enter returns what decides this call's course: the seed, the notice and the number of its calls.
func (s *shop) enter(reference, key string) (random *rand.Rand) {
	hash := fnv.New64()
	hash.Write([]byte(reference))
	s.locked(func() {
		if s.running[key]++; s.running[key] > 1 {
			s.overlapped = append(s.overlapped, reference)
		}
		s.calls[reference]++
		random = rand.New(rand.NewPCG(*seed<<16+s.calls[reference], hash.Sum64()))
	})
	return random
}

func (s *shop) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}
