package ingest

import (
	"strings"
	"sync"

	"hookonce/internal/claims"
	"hookonce/internal/notice"
	"hookonce/internal/senders"
)

// maxRemembered bounds the event types whose routes are remembered, as senders choose them.
const maxRemembered = 4096

// Router finds the routes that take a notice. It is safe for concurrent use.
type Router struct {
	catalog *claims.Catalog
	routes  map[int16][]*claims.Route // by source

	mu         sync.RWMutex
	remembered map[sourceEvent][]int16
}

type sourceEvent struct {
	sourceID int16
	event    string
}

// NewRouter knows the named routes as the catalog has them.
func NewRouter(catalog *claims.Catalog, routeNames []string) *Router {
	r := &Router{catalog: catalog, routes: map[int16][]*claims.Route{}, remembered: map[sourceEvent][]int16{}}
	for _, name := range routeNames {
		route := catalog.Route(name)
		if route == nil {
			continue
		}
		for _, id := range route.SourceIDs {
			// A source that a route lists twice must not give two jobs.
			if known := r.routes[id]; len(known) == 0 || known[len(known)-1] != route {
				r.routes[id] = append(known, route)
			}
		}
	}
	return r
}

// Routes returns the ids of the routes that take this event type from this source. Do not change the result.
func (r *Router) Routes(sourceID int16, event string) []int16 {
	r.mu.RLock()
	ids, known := r.remembered[sourceEvent{sourceID, event}]
	r.mu.RUnlock()
	if known || len(r.routes[sourceID]) == 0 {
		return ids
	}
	families := senders.HasFamilies(r.catalog.SourceByID(sourceID).Sender)
	for _, route := range r.routes[sourceID] {
		if notice.EventMatches(route.Events, event, families) {
			ids = append(ids, route.ID)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.remembered) >= maxRemembered {
		clear(r.remembered)
	}
	r.remembered[sourceEvent{sourceID, strings.Clone(event)}] = ids
	return ids
}
