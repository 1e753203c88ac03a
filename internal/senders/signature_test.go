package senders

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestASignedTextCannotBeCutAtALaterTime(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"standard-webhooks", "polar", "gitlab", "increase"} {
		s := open(t, "sender: "+name)
		req := signed(t, s, `{"file":"a.1800000000.pdf"}`, SignOptions{ID: "msg"})
		require.Equal(t, Genuine, result(t, s, req), name)
		recut := withBody(req, []byte(`pdf"}`))
		recut.Header.Set("Webhook-Id", `msg.1800000000.{"file":"a`)
		require.Equal(t, BadSignature, result(t, s, recut), name)

		for _, id := range []string{"a.b.c", "evt.1800000000", "1800000000.1", "order.20270102.1"} {
			require.Equal(t, Genuine, result(t, s, signed(t, s, `{}`, SignOptions{ID: id})), id)
		}
	}
}
