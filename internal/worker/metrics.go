package worker

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"hookonce/internal/job"
)

// Metrics are made once for a process, and outlast a reload of the config.
type Metrics struct {
	attempts     *prometheus.CounterVec
	durations    *prometheus.HistogramVec
	redispatched prometheus.Counter
}

// NewMetrics registers the worker's metrics.
func NewMetrics(registry prometheus.Registerer) *Metrics {
	metric := promauto.With(registry)
	return &Metrics{
		attempts: metric.NewCounterVec(prometheus.CounterOpts{
			Name: "hookonce_attempts_total", Help: "Attempts made by this worker, by outcome.",
		}, []string{"route", "outcome"}),
		durations: metric.NewHistogramVec(prometheus.HistogramOpts{
			Name: "hookonce_attempt_duration_seconds", Help: "Time that the action took.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 9),
		}, []string{"route"}),
		redispatched: metric.NewCounter(prometheus.CounterOpts{
			Name: "hookonce_redispatched_total", Help: "Jobs dispatched again because NATS had lost their message.",
		}),
	}
}

type routeMetrics struct {
	outcomes [job.Refused + 1]prometheus.Counter
	duration prometheus.Observer
}

func (m *Metrics) forRoute(name string) routeMetrics {
	metrics := routeMetrics{duration: m.durations.WithLabelValues(name)}
	for outcome := range metrics.outcomes {
		metrics.outcomes[outcome] = m.attempts.WithLabelValues(name, job.Outcome(outcome).String())
	}
	return metrics
}

func (m *routeMetrics) observe(outcome job.Outcome, took time.Duration) {
	m.outcomes[outcome].Inc()
	m.duration.Observe(took.Seconds())
}
