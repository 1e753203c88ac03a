package notice_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"hookonce/internal/notice"
)

func TestEventMatches(t *testing.T) {
	for _, c := range []struct {
		glob, event    string
		families, want bool
	}{
		{"invoice.paid", "invoice.paid", false, true},
		{"invoice.paid", "invoice.paid.late", false, false},
		{"invoice.paid", "Invoice.paid", false, false},
		{"invoice.*", "invoice.line.added", false, true},
		{"invoice.*", "invoice", false, false},
		{"*", "", false, true},
		{"orders*", "orders/paid", false, true},
		{"*.paid", "invoice.paid", false, true},
		{"a*b*c", "a-c-b-c", false, true},
		{"a*b*c", "a-c-b", false, false},
		{"ab*ba", "aba", false, false},
		{"a**", "a", false, true},
		{"a?[c]", "abc", false, false},
		{"invoice", "invoice.paid", false, false},
		{"pull_request", "pull_request.opened", true, true},
		{"pull_request", "pull_request_review.submitted", true, false},
		{"pull_request.closed", "pull_request.opened", true, false},
	} {
		require.Equal(t, c.want, notice.EventMatches([]string{"other", c.glob}, c.event, c.families), "%+v", c)
	}
	require.True(t, notice.EventMatches(nil, "anything", false))
}
