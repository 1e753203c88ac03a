package claims

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Cursor is how far a sender's list of events has been worked through.
type Cursor struct {
	// Before is the time before which every event is claimed or not wanted.
	Before time.Time
	// After is the id of the last such event, for a list that is continued by id.
	After string
}

// Reconciliation is what is stored about the reconciling of one source.
type Reconciliation struct {
	SourceID int16
	Cursor
	// ReferenceRule is how references were made when the cursor was stored.
	ReferenceRule string
	// Earliest is when the source was first seen, or later if its references have changed since.
	Earliest time.Time
	Running  bool
	// StartedAt, FinishedAt and SucceededAt are of the last run that did so, and nil before it.
	StartedAt, FinishedAt, SucceededAt *time.Time
	// Error is empty if the last finished run succeeded.
	Error string
	// Found counts the missed events of the last run, and FoundInAll those of all runs.
	Found, FoundInAll int64
}

const reconciliationColumns = `source_id, cursor_before, cursor_after, reference_rule, earliest,
	holder IS NOT NULL AND lease_until > now(), started_at, finished_at, succeeded_at, error, found, found_in_all`

// Reconciliations has a row for each source that has ever been reconciled.
func (s *Store) Reconciliations(ctx context.Context) ([]Reconciliation, error) {
	return collect(ctx, s, pgx.RowToStructByPos[Reconciliation],
		"SELECT "+reconciliationColumns+" FROM hookonce.reconciliations ORDER BY source_id")
}

// ReconcileLease is one run's sole right to reconcile a source.
type ReconcileLease struct {
	SourceID int16
	// Holder is a random number that names the run.
	Holder int64
	Length time.Duration
}

// ReconcileSchedule says when a run is due. With the zero value it always is.
type ReconcileSchedule struct {
	// Every is counted from the last run's start.
	Every time.Duration
	// Patient also waits for as long as the sender has asked.
	Patient bool
}

// StartReconciling takes the lease if it is free and a run is due, and otherwise returns nil. A run that was cut
// short is due again at once, and one that failed within a minute.
//
// Claims that were made under another reference rule would not be recognised, so a new rule moves Earliest to now.
func (s *Store) StartReconciling(ctx context.Context, lease ReconcileLease, due ReconcileSchedule, referenceRule string) (*Reconciliation, error) {
	var taken []Reconciliation
	err := s.commit(ctx, func(b *pgx.Batch) {
		b.Queue(`
			INSERT INTO hookonce.reconciliations (source_id, reference_rule, earliest, cursor_before)
			SELECT id, $2, CASE WHEN cardinality(key_rules) > 1 THEN now() ELSE first_seen END, first_seen
			FROM hookonce.sources WHERE id = $1 ON CONFLICT DO NOTHING`, lease.SourceID, referenceRule)
		b.Queue(`
			UPDATE hookonce.reconciliations SET holder = $2, lease_until = now() + $3::interval, started_at = now(), found = 0,
				earliest = CASE WHEN reference_rule = $6 THEN earliest ELSE now() END, reference_rule = $6
			WHERE source_id = $1 AND (holder IS NULL OR lease_until <= now()) AND NOT ($5 AND hold_until > now())
				AND (started_at IS NULL OR holder IS NOT NULL OR $4::interval = '0'
					OR started_at <= now() - $4::interval OR error <> '' AND finished_at <= now() - interval '1 minute')
			RETURNING `+reconciliationColumns,
			lease.SourceID, lease.Holder, lease.Length, due.Every, due.Patient, referenceRule,
		).Query(into(&taken, pgx.RowToStructByPos[Reconciliation]))
	})
	if err != nil || len(taken) == 0 {
		return nil, err
	}
	return &taken[0], nil
}

const byHolder = " WHERE source_id = $1 AND holder = $2"

// RenewReconciling makes the lease end its Length from now, and reports false if another run has taken it.
func (s *Store) RenewReconciling(ctx context.Context, lease ReconcileLease) (held bool, err error) {
	changed, err := s.exec(ctx, "UPDATE hookonce.reconciliations SET lease_until = now() + $3::interval"+byHolder,
		lease.SourceID, lease.Holder, lease.Length)
	return changed > 0, err
}

// AdvanceReconciling follows the commit of the claims that it covers. found is how many of them were new.
// It reports false, and changes nothing, if another run has taken the lease.
func (s *Store) AdvanceReconciling(ctx context.Context, lease ReconcileLease, to Cursor, found int) (held bool, err error) {
	changed, err := s.exec(ctx, `UPDATE hookonce.reconciliations
		SET cursor_before = $3, cursor_after = $4, found = found + $5, found_in_all = found_in_all + $5`+byHolder,
		lease.SourceID, lease.Holder, to.Before, storable(to.After), found)
	return changed > 0, err
}

// FinishReconciling frees the lease. failure is empty after a success, and hold is how long the sender wants no request.
func (s *Store) FinishReconciling(ctx context.Context, lease ReconcileLease, failure string, hold time.Duration) error {
	_, err := s.exec(ctx, `UPDATE hookonce.reconciliations
		SET holder = NULL, finished_at = now(), error = $3, hold_until = now() + $4::interval,
			succeeded_at = CASE WHEN $3 = '' THEN now() ELSE succeeded_at END`+byHolder,
		lease.SourceID, lease.Holder, storable(failure), hold)
	return err
}

// Claimed reports, for each reference, whether the source has claimed it.
func (s *Store) Claimed(ctx context.Context, sourceID int16, references []string) ([]bool, error) {
	return collect(ctx, s, pgx.RowTo[bool], `
		SELECT (SELECT true FROM hookonce.claims WHERE reference = r.reference COLLATE "C" AND source_id = $1) IS NOT NULL
		FROM unnest($2::text[]) WITH ORDINALITY AS r (reference, ordinal) ORDER BY ordinal`, sourceID, references)
}

// LastLoss is the end of the last interval whose writes a restore lost, or a time long ago if there is none.
func (s *Store) LastLoss(ctx context.Context) (time.Time, error) {
	return queryValue[time.Time](ctx, s, "SELECT coalesce(max(lost_until), 'epoch') FROM hookonce.restores")
}
