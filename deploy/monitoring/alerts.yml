# Alert rules for one installation. Scrape the admin port of every receiver and worker.
# All of them export the same gauges from the database, so gauges take max; counters are each one's own, and take sum.
# Put the address of your copy of the docs before each runbook_url.
groups:
  - name: hookonce
    rules:
      - alert: HookonceDatabaseWentBack
        expr: max(hookonce_database_went_back) == 1
        labels: {severity: critical}
        annotations:
          summary: 'The database went back in time. Work that has run may look new.'
          runbook_url: docs/operating.md#database-went-back

      - alert: HookonceDatabaseUnreachable
        expr: max by (instance) (hookonce_database_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.instance }} cannot read the database.'
          runbook_url: docs/operating.md#database-unreachable

      - alert: HookonceNotScraped
        expr: absent(hookonce_build_info)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: 'No receiver or worker is being scraped.'
          runbook_url: docs/operating.md#not-scraped

      - alert: HookonceNoWorker
        expr: max by (route) (hookonce_route_unserved) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: 'No worker serves the route {{ $labels.route }}.'
          runbook_url: docs/operating.md#no-worker

      - alert: HookonceBreakerOpen
        expr: max by (route) (hookonce_breaker_open) == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: 'The breaker of {{ $labels.route }} is open: its destination keeps failing.'
          runbook_url: docs/operating.md#breaker-open

      - alert: HookonceBreakerWaitsForResume
        expr: max by (route) (hookonce_breaker_waits_for_resume) == 1
        labels: {severity: critical}
        annotations:
          summary: 'The breaker of {{ $labels.route }} has stopped probing, and waits for a person.'
          runbook_url: docs/operating.md#breaker-open

      # The wait gives `confirm` and late answers time to settle a job.
      - alert: HookonceReviewsWaiting
        expr: max by (route) (hookonce_jobs{state="needs-review"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'Reviews waiting on {{ or $labels.route "no route" }}: {{ $value }}.'
          runbook_url: docs/operating.md#reviews-waiting

      - alert: HookonceDeadLetters
        expr: max by (route) (hookonce_jobs{state="dead-letter"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'Dead letters on {{ or $labels.route "no route" }}: {{ $value }}.'
          runbook_url: docs/operating.md#dead-letters

      # A replayed job counts from its first arrival, so the wait lets a replay drain.
      - alert: HookonceBacklogAgeing
        expr: max by (route) (hookonce_oldest_job_age_seconds) > 15 * 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'A job of {{ $labels.route }} has waited for over 15 minutes.'
          runbook_url: docs/operating.md#backlog-ageing

      # At least 10 in ten minutes, and five times the last day's rate. Requests to unknown names are scanners' noise.
      - alert: HookonceRefusalsJump
        expr: |
          sum by (source) (increase(hookonce_refusals_total{source!=""}[10m])) >= 10
          unless
          sum by (source) (increase(hookonce_refusals_total{source!=""}[10m]))
            <= 5 * 600 * sum by (source) (rate(hookonce_refusals_total{source!=""}[1d] offset 10m))
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.source }} refuses far more requests than usual.'
          runbook_url: docs/operating.md#refusals-jump

      - alert: HookonceRepeatsJump
        expr: |
          sum by (source) (increase(hookonce_notices_total{outcome="duplicate"}[10m])) >= 20
          unless
          sum by (source) (increase(hookonce_notices_total{outcome="duplicate"}[10m]))
            <= 5 * 600 * sum by (source) (rate(hookonce_notices_total{outcome="duplicate"}[1d] offset 10m))
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.source }} gets far more repeats than usual.'
          runbook_url: docs/operating.md#repeats-jump

      # Shorten this for a busy source, and leave out a quiet one with {source!="NAME"}.
      - alert: HookonceSourceSilent
        expr: time() - max by (source) (hookonce_source_last_notice_timestamp_seconds) > 24 * 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.source }} has had no notice for over a day.'
          runbook_url: docs/operating.md#source-silent

      - alert: HookonceMissedEvents
        expr: |
          max by (source) (hookonce_source_reconciled_events)
            - min by (source) (min_over_time(hookonce_source_reconciled_events[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: 'Events of {{ $labels.source }} that only reconciliation found, in the last hour: {{ $value }}.'
          runbook_url: docs/operating.md#missed-events

      - alert: HookonceReconcileFailing
        expr: max by (source) (hookonce_reconcile_failing) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: 'Reconciliation of {{ $labels.source }} keeps failing.'
          runbook_url: docs/operating.md#reconciliation-failing
