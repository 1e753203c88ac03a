# promtool test rules alerts_test.yml. In each case two replicas, a and b, are scraped.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: a restore fires at once, and ends when it is declared
    interval: 1m
    input_series:
      - {series: 'hookonce_database_went_back{instance="a"}', values: '0 1 1 0'}
      - {series: 'hookonce_database_went_back{instance="b"}', values: '0 1 1 0'}
    alert_rule_test:
      - {eval_time: 0m, alertname: HookonceDatabaseWentBack}
      - eval_time: 1m
        alertname: HookonceDatabaseWentBack
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: 'The database went back in time. Work that has run may look new.', runbook_url: 'docs/operating.md#database-went-back'}
      - {eval_time: 3m, alertname: HookonceDatabaseWentBack}

  - name: one replica loses the database
    interval: 1m
    input_series:
      - {series: 'hookonce_database_up{instance="a"}', values: '1+0x5'}
      - {series: 'hookonce_database_up{instance="b"}', values: '1 0+0x4'}
    alert_rule_test:
      - {eval_time: 2m, alertname: HookonceDatabaseUnreachable}
      - eval_time: 3m
        alertname: HookonceDatabaseUnreachable
        exp_alerts:
          - exp_labels: {severity: critical, instance: b}
            exp_annotations: {summary: 'b cannot read the database.', runbook_url: 'docs/operating.md#database-unreachable'}

  - name: the last replica goes
    interval: 1m
    input_series:
      - {series: 'hookonce_build_info{instance="a"}', values: '1 stale'}
      - {series: 'hookonce_build_info{instance="b"}', values: '1+0x9 stale'}
    alert_rule_test:
      - {eval_time: 9m, alertname: HookonceNotScraped}
      - eval_time: 16m
        alertname: HookonceNotScraped
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: 'No receiver or worker is being scraped.', runbook_url: 'docs/operating.md#not-scraped'}

  - name: a restart is not an unserved route
    interval: 1m
    input_series:
      - {series: 'hookonce_route_unserved{route="ship", instance="a"}', values: '1 0 1+0x3'}
      - {series: 'hookonce_route_unserved{route="ship", instance="b"}', values: '1 0 1+0x3'}
    alert_rule_test:
      - {eval_time: 3m, alertname: HookonceNoWorker}
      - eval_time: 4m
        alertname: HookonceNoWorker
        exp_alerts:
          - exp_labels: {severity: critical, route: ship}
            exp_annotations: {summary: 'No worker serves the route ship.', runbook_url: 'docs/operating.md#no-worker'}

  - name: a breaker stays open
    interval: 1m
    input_series:
      - {series: 'hookonce_breaker_open{route="ship", instance="a"}', values: '0 1 1 1 0'}
      - {series: 'hookonce_breaker_open{route="ship", instance="b"}', values: '0 1 1 1 0'}
    alert_rule_test:
      - {eval_time: 2m, alertname: HookonceBreakerOpen}
      - eval_time: 3m
        alertname: HookonceBreakerOpen
        exp_alerts:
          - exp_labels: {severity: warning, route: ship}
            exp_annotations: {summary: 'The breaker of ship is open: its destination keeps failing.', runbook_url: 'docs/operating.md#breaker-open'}
      - {eval_time: 4m, alertname: HookonceBreakerOpen}

  - name: a breaker stops probing
    interval: 1m
    input_series:
      - {series: 'hookonce_breaker_waits_for_resume{route="ship", instance="a"}', values: '0 1'}
      - {series: 'hookonce_breaker_waits_for_resume{route="ship", instance="b"}', values: '0 1'}
    alert_rule_test:
      - {eval_time: 0m, alertname: HookonceBreakerWaitsForResume}
      - eval_time: 1m
        alertname: HookonceBreakerWaitsForResume
        exp_alerts:
          - exp_labels: {severity: critical, route: ship}
            exp_annotations: {summary: 'The breaker of ship has stopped probing, and waits for a person.', runbook_url: 'docs/operating.md#breaker-open'}

  - name: reviews are not added up over replicas
    interval: 1m
    input_series:
      - {series: 'hookonce_jobs{route="ship", state="needs-review", instance="a"}', values: '0 3+0x6 0'}
      - {series: 'hookonce_jobs{route="ship", state="needs-review", instance="b"}', values: '0 3+0x6 0'}
      - {series: 'hookonce_jobs{route="ship", state="completed", instance="a"}', values: '9+0x9'}
      - {series: 'hookonce_jobs{route="ship", state="completed", instance="b"}', values: '9+0x9'}
    alert_rule_test:
      - {eval_time: 5m, alertname: HookonceReviewsWaiting}
      - eval_time: 6m
        alertname: HookonceReviewsWaiting
        exp_alerts:
          - exp_labels: {severity: warning, route: ship}
            exp_annotations: {summary: 'Reviews waiting on ship: 3.', runbook_url: 'docs/operating.md#reviews-waiting'}
      - {eval_time: 8m, alertname: HookonceReviewsWaiting}

  - name: an unreadable notice has no route
    interval: 1m
    input_series:
      - {series: 'hookonce_jobs{state="needs-review", instance="a"}', values: '1+0x6'}
      - {series: 'hookonce_jobs{state="needs-review", instance="b"}', values: '1+0x6'}
    alert_rule_test:
      - eval_time: 6m
        alertname: HookonceReviewsWaiting
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: 'Reviews waiting on no route: 1.', runbook_url: 'docs/operating.md#reviews-waiting'}

  - name: dead letters
    interval: 1m
    input_series:
      - {series: 'hookonce_jobs{route="ship", state="dead-letter", instance="a"}', values: '0 2+0x6'}
      - {series: 'hookonce_jobs{route="ship", state="dead-letter", instance="b"}', values: '0 2+0x6'}
    alert_rule_test:
      - {eval_time: 5m, alertname: HookonceDeadLetters}
      - eval_time: 6m
        alertname: HookonceDeadLetters
        exp_alerts:
          - exp_labels: {severity: warning, route: ship}
            exp_annotations: {summary: 'Dead letters on ship: 2.', runbook_url: 'docs/operating.md#dead-letters'}

  - name: a backlog ages, and a replay drains
    interval: 1m
    input_series:
      - {series: 'hookonce_oldest_job_age_seconds{route="ship", instance="a"}', values: '0+60x25'}
      - {series: 'hookonce_oldest_job_age_seconds{route="ship", instance="b"}', values: '0+60x25'}
      - {series: 'hookonce_oldest_job_age_seconds{route="replayed", instance="a"}', values: '0+0x17 90000+60x3 0+0x5'}
      - {series: 'hookonce_oldest_job_age_seconds{route="replayed", instance="b"}', values: '0+0x17 90000+60x3 0+0x5'}
    alert_rule_test:
      - {eval_time: 20m, alertname: HookonceBacklogAgeing}
      - eval_time: 21m
        alertname: HookonceBacklogAgeing
        exp_alerts:
          - exp_labels: {severity: warning, route: ship}
            exp_annotations: {summary: 'A job of ship has waited for over 15 minutes.', runbook_url: 'docs/operating.md#backlog-ageing'}

  - name: refusals jump from none, spread over receivers; scanners do not count
    interval: 1m
    input_series:
      - {series: 'hookonce_refusals_total{source="stripe", reason="bad_signature", instance="a"}', values: '0+0x30 1+1x15'}
      - {series: 'hookonce_refusals_total{source="stripe", reason="bad_signature", instance="b"}', values: '0+0x30 1+1x15'}
      - {series: 'hookonce_refusals_total{reason="unknown_source", instance="a"}', values: '0+0x30 99+99x15'}
      - {series: 'hookonce_refusals_total{reason="unknown_source", instance="b"}', values: '0+0x30 99+99x15'}
    alert_rule_test:
      - {eval_time: 30m, alertname: HookonceRefusalsJump}
      - eval_time: 40m
        alertname: HookonceRefusalsJump
        exp_alerts:
          - exp_labels: {severity: warning, source: stripe}
            exp_annotations: {summary: 'stripe refuses far more requests than usual.', runbook_url: 'docs/operating.md#refusals-jump'}

  - name: refusals jump before there is any history
    interval: 1m
    input_series:
      - {series: 'hookonce_refusals_total{source="stripe", reason="expired", instance="a"}', values: '0+9x6'}
      - {series: 'hookonce_refusals_total{source="stripe", reason="expired", instance="b"}', values: '0+9x6'}
    alert_rule_test:
      - eval_time: 6m
        alertname: HookonceRefusalsJump
        exp_alerts:
          - exp_labels: {severity: warning, source: stripe}
            exp_annotations: {summary: 'stripe refuses far more requests than usual.', runbook_url: 'docs/operating.md#refusals-jump'}

  - name: steady refusals are usual, until they rise tenfold
    interval: 5m
    input_series:
      - {series: 'hookonce_refusals_total{source="stripe", reason="bad_signature", instance="a"}', values: '0+10x300 3100+100x4'}
      - {series: 'hookonce_refusals_total{source="stripe", reason="bad_signature", instance="b"}', values: '0+10x300 3100+100x4'}
    alert_rule_test:
      - {eval_time: 1500m, alertname: HookonceRefusalsJump}
      - eval_time: 1515m
        alertname: HookonceRefusalsJump
        exp_alerts:
          - exp_labels: {severity: warning, source: stripe}
            exp_annotations: {summary: 'stripe refuses far more requests than usual.', runbook_url: 'docs/operating.md#refusals-jump'}

  - name: repeats jump, and new notices do not count
    interval: 1m
    input_series:
      - {series: 'hookonce_notices_total{source="stripe", outcome="duplicate", instance="a"}', values: '0+0x30 5+5x15'}
      - {series: 'hookonce_notices_total{source="stripe", outcome="duplicate", instance="b"}', values: '0+0x30 5+5x15'}
      - {series: 'hookonce_notices_total{source="stripe", outcome="accepted", instance="a"}', values: '0+500x45'}
      - {series: 'hookonce_notices_total{source="stripe", outcome="accepted", instance="b"}', values: '0+500x45'}
    alert_rule_test:
      - {eval_time: 30m, alertname: HookonceRepeatsJump}
      - eval_time: 40m
        alertname: HookonceRepeatsJump
        exp_alerts:
          - exp_labels: {severity: warning, source: stripe}
            exp_annotations: {summary: 'stripe gets far more repeats than usual.', runbook_url: 'docs/operating.md#repeats-jump'}

  - name: a source is silent, though one replica lags on another
    interval: 5m
    input_series:
      - {series: 'hookonce_source_last_notice_timestamp_seconds{source="stripe", instance="a"}', values: '0+0x300'}
      - {series: 'hookonce_source_last_notice_timestamp_seconds{source="stripe", instance="b"}', values: '0+0x300'}
      - {series: 'hookonce_source_last_notice_timestamp_seconds{source="busy", instance="a"}', values: '0+300x300'}
      - {series: 'hookonce_source_last_notice_timestamp_seconds{source="busy", instance="b"}', values: '0+0x300'}
    alert_rule_test:
      - {eval_time: 1440m, alertname: HookonceSourceSilent}
      - eval_time: 1450m
        alertname: HookonceSourceSilent
        exp_alerts:
          - exp_labels: {severity: warning, source: stripe}
            exp_annotations: {summary: 'stripe has had no notice for over a day.', runbook_url: 'docs/operating.md#source-silent'}

  - name: only new finds count, once, for an hour
    interval: 1m
    input_series:
      - {series: 'hookonce_source_reconciled_events{source="stripe", instance="a"}', values: '7+0x10 9+0x70'}
      - {series: 'hookonce_source_reconciled_events{source="stripe", instance="b"}', values: '7+0x10 9+0x70'}
    alert_rule_test:
      - {eval_time: 10m, alertname: HookonceMissedEvents}
      - eval_time: 11m
        alertname: HookonceMissedEvents
        exp_alerts:
          - exp_labels: {severity: warning, source: stripe}
            exp_annotations: {summary: 'Events of stripe that only reconciliation found, in the last hour: 2.', runbook_url: 'docs/operating.md#missed-events'}
      - {eval_time: 75m, alertname: HookonceMissedEvents}

  - name: a restore lowers the total, which is no find
    interval: 1m
    input_series:
      - {series: 'hookonce_source_reconciled_events{source="stripe", instance="a"}', values: '7+0x5 4+0x5'}
      - {series: 'hookonce_source_reconciled_events{source="stripe", instance="b"}', values: '7+0x5 4+0x5'}
    alert_rule_test:
      - {eval_time: 9m, alertname: HookonceMissedEvents}

  - name: reconciliation keeps failing
    interval: 1m
    input_series:
      - {series: 'hookonce_reconcile_failing{source="stripe", instance="a"}', values: '0 1+0x16'}
      - {series: 'hookonce_reconcile_failing{source="stripe", instance="b"}', values: '0 1+0x16'}
    alert_rule_test:
      - {eval_time: 15m, alertname: HookonceReconcileFailing}
      - eval_time: 16m
        alertname: HookonceReconcileFailing
        exp_alerts:
          - exp_labels: {severity: warning, source: stripe}
            exp_annotations: {summary: 'Reconciliation of stripe keeps failing.', runbook_url: 'docs/operating.md#reconciliation-failing'}
