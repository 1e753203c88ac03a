package reconcile

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Metrics count the scheduled runs of one process, and outlast a reload of the config.
type Metrics struct {
	runs, listed, found *prometheus.CounterVec
	lastSuccess         *prometheus.GaugeVec
}

// NewMetrics registers the metrics of reconciliation.
func NewMetrics(registry prometheus.Registerer) *Metrics {
	metric := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return metric.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, append([]string{"source"}, labels...))
	}
	return &Metrics{
		runs:   counter("hookonce_reconcile_runs_total", "Reconciliation runs made by this worker, by result.", "result"),
		listed: counter("hookonce_reconcile_listed_total", "Events that the sender listed, counted again in each overlapping window."),
		found:  counter("hookonce_reconcile_found_total", "Events that only reconciliation found."),
		lastSuccess: metric.NewGaugeVec(prometheus.GaugeOpts{
			Name: "hookonce_reconcile_last_success_timestamp_seconds", Help: "When this worker last completed a run. Take the maximum over workers.",
		}, []string{"source"}),
	}
}

const (
	succeeded = "ok"
	failed    = "failed"
)

// expect starts a source's counters at zero, so that their first rise can be seen.
func (m *Metrics) expect(source string) {
	m.runs.WithLabelValues(source, succeeded)
	m.runs.WithLabelValues(source, failed)
	m.listed.WithLabelValues(source)
	m.found.WithLabelValues(source)
}

func (m *Metrics) observe(r *Result) {
	m.listed.WithLabelValues(r.Source).Add(float64(r.Listed))
	m.found.WithLabelValues(r.Source).Add(float64(r.Found))
	if r.Error != "" {
		m.runs.WithLabelValues(r.Source, failed).Inc()
		return
	}
	m.runs.WithLabelValues(r.Source, succeeded).Inc()
	m.lastSuccess.WithLabelValues(r.Source).SetToCurrentTime()
}
