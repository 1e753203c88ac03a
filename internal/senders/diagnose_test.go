package senders

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestDiagnoseNamesTheCause(t *testing.T) {
	t.Parallel()
	const body = `{"id":"4242"}`
	stripe, github, square := open(t, "sender: stripe", "whsec_hunter2"), open(t, "sender: github", "hunter3"), open(t, "sender: square", "hunter4")
	github.source = "code"
	by := func(lines, secret string) *Request { return signed(t, open(t, lines, secret), body, SignOptions{}) }
	good := by("sender: stripe", "whsec_hunter2")
	proxied := by("{sender: square, public_url: 'https://shop.example.com/hooks/src'}", "hunter4")
	proxied.URL = "http://shop.example.com/hooks/src"
	svix := open(t, "sender: svix")
	withoutID := signedSample(t, svix, "a")
	withoutID.Header.Del("Webhook-Id")

	for _, c := range []struct {
		sender *Sender
		req    *Request
		want   string
	}{
		{stripe, signed(t, stripe, body, SignOptions{Now: testNow.Add(-301 * time.Second)}), "signed 301 s ago (tolerance is 300 s)"},
		{stripe, signed(t, stripe, body, SignOptions{Now: testNow.Add(400 * time.Second)}), "signed 400 s in the future"},
		{stripe, by("sender: stripe", "hunter3"), "the secret of the source code"},
		{stripe, by("sender: github", "hunter3"), "the secret of the source code"},
		{stripe, by("sender: paddle", "x"), "it has the signature header of paddle"},
		{stripe, request(body), "the header Stripe-Signature is missing"},
		{stripe, request(body, "Stripe-Signature", "4242"), "holds no signature"},
		{stripe, request(body, "Stripe-Signature", "v1=4242"), "the signing time in the header Stripe-Signature"},
		{stripe, by("sender: stripe", "whsec_hunter2 "), "stray white space"},
		{open(t, "sender: stripe", " whsec_hunter2"), good, "stray white space"},
		{open(t, "sender: stripe", `"whsec_hunter2"`), good, "has quotes around it"},
		{open(t, "sender: stripe", "hunter2"), good, "lacks its whsec_ prefix"},
		{stripe, withBody(good, []byte(`{"id": "4242"}`)), "white space in the body"},
		{stripe, by("sender: stripe", "other"), "no secret matches"},
		{stripe, good, "it verifies now"},
		{svix, withoutID, "the header Webhook-Id is missing"},
		{square, by("{sender: square, public_url: '"+testURL+"/'}", "hunter4"), "write it with a slash at its end"},
		{square, proxied, "the host and path at which the request arrived, with https://"},
		{square, by("sender: square", "other"), "that public_url is exactly"},
		{open(t, "sender: adyen"), request(body), "no notificationItems"},
		{open(t, "sender: adyen"), request(`{"notificationItems":[{"NotificationRequestItem":{}}]}`), "the field additionalData.hmacSignature is missing"},
	} {
		cause := c.sender.Diagnose(c.req, []*Sender{c.sender, github}, testNow)
		require.Contains(t, cause, c.want)
		require.NotRegexp(t, `hunter|\b4242\b`, cause)
	}
}
