package claims

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"hookonce/internal/notice"
)

// Payload is a notice as it was stored.
type Payload struct {
	ClaimID int64
	Format  notice.Format
	Headers notice.Headers
	Body    []byte
}

const payloadColumns = "claim_id, format, headers, body"

func payloadFields(p *Payload) []any {
	return []any{&p.ClaimID, (*int16)(&p.Format), (*[]byte)(&p.Headers), &p.Body}
}

// Look is one time that a person was shown a payload.
type Look struct {
	At time.Time
	By string
}

// LookAt returns a claim's payload once the look is committed, or nil if none is stored.
func (s *Store) LookAt(ctx context.Context, claim int64, by string) (*Payload, error) {
	found, err := collect(ctx, s, byFields(payloadFields), `
		WITH noted AS (
			INSERT INTO hookonce.looks (claim_id, actor) SELECT claim_id, $2 FROM hookonce.payloads WHERE claim_id = $1
		)
		SELECT `+payloadColumns+` FROM hookonce.payloads WHERE claim_id = $1`, claim, storable(by))
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// shownLooks bounds a timeline. The table keeps them all.
const shownLooks = 200

func queueLooks(b *pgx.Batch, claim int64, looks *[]Look) {
	b.Queue(`SELECT at, actor FROM hookonce.looks WHERE claim_id = $1 ORDER BY at DESC LIMIT $2`, claim, shownLooks).
		Query(into(looks, pgx.RowToStructByPos[Look]))
}
