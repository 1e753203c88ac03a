package claims

import (
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"hookonce/internal/job"
)

// column turns one field of many rows into an array parameter, so that a group is one statement.
func column[Row, Field any](rows []Row, field func(*Row) Field) pgtype.FlatArray[Field] {
	values := make([]Field, len(rows))
	for i := range rows {
		values[i] = field(&rows[i])
	}
	return values
}

func timeOrNull(t time.Time) pgtype.Timestamptz {
	return pgtype.Timestamptz{Time: t, Valid: !t.IsZero()}
}

func keyOrNull(k job.Key) pgtype.UUID { return pgtype.UUID{Bytes: k, Valid: !k.IsZero()} }

// textOrNull also removes what Postgres would refuse: one such byte would fail the write that records an outcome.
func textOrNull(text string) pgtype.Text {
	return pgtype.Text{String: storable(text), Valid: text != ""}
}

func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}
