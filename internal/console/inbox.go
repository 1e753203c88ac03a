package console

import (
	"net/url"
	"slices"

	"hookonce/internal/job"
	"hookonce/internal/ops"
)

// inboxes are the pages of the states that wait for a person.
var inboxes = map[job.State]page{
	job.NeedsReview: {Template: "inbox", Title: "Reviews", Section: "reviews"},
	job.DeadLetter:  {Template: "inbox", Title: "Dead letters", Section: "dead-letters"},
}

type inboxView struct {
	jobsView
	Causes paged[*causeGroup]
}

type causeGroup struct {
	Cause  string
	Count  int64
	Routes []routeGroup
}

type routeGroup struct {
	ops.Group
	jobsView
	CanConfirm bool
}

func (c *Console) inboxPage(state job.State) func(request) (page, error) {
	return func(r request) (p page, err error) {
		groups, err := c.ops.Groups(r.Context(), ops.Selector{States: []job.State{state}}, ops.ByCause, ops.ByRoute)
		if err != nil {
			return p, err
		}
		status, err := c.status(r)
		if err != nil {
			return p, err
		}
		r.Form.Set("state", string(state))
		list, err := c.jobs(r)
		if err != nil {
			return p, err
		}
		v := inboxView{jobsView: jobsView{list.Jobs, r.pagerOn("before", list.NextBefore), r.filter(), state}}
		v.Causes, err = pageOf(r, "causes", byCause(state, groups, status.Routes))
		p = inboxes[state]
		p.View = v
		return p, err
	}
}

// byCause keeps the order of groups, so the cause of the largest one comes first.
func byCause(state job.State, groups []ops.Group, routes []ops.RouteStatus) (causes []*causeGroup) {
	seen := map[string]*causeGroup{}
	for _, group := range groups {
		cause := seen[group.Cause]
		if cause == nil {
			cause = &causeGroup{Cause: group.Cause}
			seen[group.Cause], causes = cause, append(causes, cause)
		}
		filter := url.Values{"state": {string(state)}}
		for name, value := range map[string]string{"cause": group.Cause, "route": group.Route} {
			if value != "" {
				filter.Set(name, value)
			}
		}
		hasConfirm := slices.ContainsFunc(routes, func(route ops.RouteStatus) bool { return route.Name == group.Route && route.HasConfirm })
		cause.Count += group.Count
		cause.Routes = append(cause.Routes, routeGroup{group, jobsView{Filter: filter}, state == job.NeedsReview && hasConfirm && !neverTried(group.Cause)})
	}
	return causes
}
