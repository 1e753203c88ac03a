package claims

import "context"

type claimKey struct {
	sourceID  int16
	reference string
}

const repeatSQL = `
WITH seen AS (
	SELECT source_id, count(*) AS count,
		(SELECT id FROM hookonce.claims c WHERE c.reference = r.reference AND c.source_id = r.source_id) AS claim_id
	FROM (SELECT unnest($1::int2[]) AS source_id, unnest($2::text[]) COLLATE "C" AS reference) AS r
	GROUP BY source_id, reference
), noted AS (
	INSERT INTO hookonce.repeats AS r (claim_id, count, first_at, last_at)
	SELECT claim_id, count, now(), now() FROM seen ORDER BY claim_id
	ON CONFLICT (claim_id) DO UPDATE SET count = r.count + excluded.count, last_at = now()
)
INSERT INTO hookonce.tally_deltas (source_id, kind, count)
SELECT source_id, 'repeated', sum(count) FROM seen GROUP BY source_id`

func (s *Store) commitRepeats(ctx context.Context, keys []claimKey) ([]struct{}, error) {
	_, err := s.exec(ctx, repeatSQL,
		column(keys, func(k *claimKey) int16 { return k.sourceID }),
		column(keys, func(k *claimKey) string { return k.reference }))
	return make([]struct{}, len(keys)), err
}
