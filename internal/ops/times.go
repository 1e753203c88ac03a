package ops

import (
	"strings"
	"time"

	"hookonce/internal/setting"
)

var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07",
	"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly,
}

// ParseTime reads a length of time before now, a date, or a date and time. Without a zone it is UTC.
func ParseTime(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	var ago setting.Duration
	if ago.UnmarshalText([]byte(strings.TrimSuffix(text, " ago"))) == nil {
		return now.Add(-time.Duration(ago)), nil
	}
	compact := strings.ReplaceAll(strings.Replace(strings.TrimSuffix(text, " UTC"), " ", "T", 1), " ", "")
	for _, layout := range timeLayouts {
		if at, err := time.Parse(layout, compact); err == nil {
			return at.UTC(), nil
		}
	}
	return time.Time{}, invalid(
		"%q is not a time; write how long ago (30m, 2h, 7d), a date (2026-03-14) or a date and time (2026-03-14T09:30:00Z)", text)
}

func stamp(at time.Time) string { return at.UTC().Format(time.RFC3339) }

// earlier takes the zero time for none.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b.UTC()
	}
	return a
}
