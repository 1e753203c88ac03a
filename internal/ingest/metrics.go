package ingest

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Metrics are made once for a process, and outlast a reload of the config.
type Metrics struct {
	notices   *prometheus.CounterVec
	refusals  *prometheus.CounterVec
	claimTime prometheus.Histogram
	bodyBytes prometheus.Gauge
}

// NewMetrics registers the metrics of accepting and refusing.
func NewMetrics(registry prometheus.Registerer) *Metrics {
	metric := promauto.With(registry)
	return &Metrics{
		notices: metric.NewCounterVec(prometheus.CounterOpts{
			Name: "hookonce_notices_total",
			Help: "Genuine notices, by outcome: accepted, duplicate, or reconciled for one that only reconciliation found.",
		}, []string{"source", "outcome"}),
		refusals: metric.NewCounterVec(prometheus.CounterOpts{
			Name: "hookonce_refusals_total", Help: "Requests turned away, by reason. The source is empty for unknown names.",
		}, []string{"source", "reason"}),
		claimTime: metric.NewHistogram(prometheus.HistogramOpts{
			Name: "hookonce_claim_duration_seconds", Help: "Time to commit the claims of one request.",
			Buckets: prometheus.ExponentialBuckets(0.0005, 2, 14),
		}),
		bodyBytes: metric.NewGauge(prometheus.GaugeOpts{
			Name: "hookonce_body_memory_bytes", Help: "The part of the memory budget that bodies in flight hold.",
		}),
	}
}

// outcome is what became of a genuine notice.
type outcome int

const (
	accepted outcome = iota
	duplicate
	reconciled
)

var outcomeNames = [...]string{accepted: "accepted", duplicate: "duplicate", reconciled: "reconciled"}

func (m *Metrics) noticesOf(source string) (counters [len(outcomeNames)]prometheus.Counter) {
	for i, name := range outcomeNames {
		counters[i] = m.notices.WithLabelValues(source, name)
	}
	return counters
}

// refusalCounters has a counter for each reason that an endpoint can give.
type refusalCounters [len(reasons)]prometheus.Counter

func (m *Metrics) refusalsOf(source string, possible ...reason) (counters refusalCounters) {
	for _, why := range possible {
		counters[why] = m.refusals.WithLabelValues(source, reasons[why].name)
	}
	return counters
}
