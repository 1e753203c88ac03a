package ops

import (
	"context"
	"time"

	"hookonce/internal/claims"
)

const maxChartPoints = 2000

// Point has the counts of the step that begins at its time. Failed jobs entered dead-letter or needs-review.
type Point struct {
	At         time.Time `json:"at"`
	Accepted   int64     `json:"accepted"`
	Reconciled int64     `json:"reconciled"`
	Repeated   int64     `json:"repeated"`
	Refused    int64     `json:"refused"`
	Completed  int64     `json:"completed"`
	Skipped    int64     `json:"skipped"`
	Failed     int64     `json:"failed"`
}

// Chart returns a point for every step of the last span, oldest first. The last step is still running.
func (o *Ops) Chart(ctx context.Context, span, step time.Duration) ([]Point, error) {
	if step < time.Minute || step%time.Minute != 0 || span < step || span > claims.ChartSpan || span/step > maxChartPoints {
		return nil, invalid("a chart has up to %d steps of whole minutes, and spans up to %d days", maxChartPoints, claims.ChartSpan/(24*time.Hour))
	}
	points := make([]Point, span/step)
	since := o.store.Now().UTC().Truncate(step).Add(-time.Duration(len(points)-1) * step)
	for i := range points {
		points[i].At = since.Add(time.Duration(i) * step)
	}
	buckets, err := o.store.Buckets(ctx, since, step)
	if err != nil {
		return nil, err
	}
	for _, bucket := range buckets {
		p := &points[min(bucket.Step, len(points)-1)]
		kinds := map[string]*int64{
			"accepted": &p.Accepted, "reconciled": &p.Reconciled, "repeated": &p.Repeated, "refused": &p.Refused,
			"completed": &p.Completed, "skipped": &p.Skipped, "failed": &p.Failed,
		}
		if count := kinds[bucket.Kind]; count != nil {
			*count += bucket.Count
		}
	}
	return points, nil
}
