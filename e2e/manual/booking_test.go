package manual

import (
	"net/url"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"hookonce/e2e/rig"
)

func TestBooking(t *testing.T) {
	t.Parallel()
	const (
		booked   = "Booked: Consultation, 2026-03-10 15:00 UTC"
		moved    = "Moved: Consultation, 2026-03-12 15:00 UTC"
		canceled = "Canceled: Consultation, 2026-03-12 15:00 UTC"
	)
	forEachArrival(t, func(t *testing.T, name string, arrive arrival) {
		e, twilio := install(t, "booking", "calendly"), rig.NewEndpoint(t)
		e.Env["CALENDLY_SECRET"], e.Env["TWILIO_MESSAGES_URL"] = "calendly-signing-key", twilio.URL+"/Messages.json"
		e.Env["TWILIO_ACCOUNT_SID"], e.Env["TWILIO_AUTH_TOKEN"] = "AC1", "twilio-token"
		arrive(e, e.samples("*"))

		require.Equal(t, []string{"A 10 moved", "B A 12 canceled", "C 10 reserved"}, e.app.Column(`
			SELECT concat_ws(' ', right(invitee, 1), right(replaces, 1), to_char(starts_at AT TIME ZONE 'UTC', 'DD'), status)
			FROM bookings ORDER BY 1`))
		var messages []string
		for _, call := range twilio.Calls() {
			form, err := url.ParseQuery(string(call.Body))
			require.NoError(t, err)
			account, token, _ := call.Request.BasicAuth()
			require.Equal(t, []string{"AC1", "twilio-token", "+12025550123"}, []string{account, token, form.Get("To")})
			messages = append(messages, form.Get("Body"))
		}
		switch name {
		case inOrder:
			require.Equal(t, []string{booked, moved, canceled}, messages)
		case reversed:
			require.Equal(t, []string{canceled}, messages)
		default:
			require.Subset(t, []string{booked, moved, canceled}, messages)
			require.Len(t, slices.Compact(slices.Sorted(slices.Values(messages))), len(messages))
			require.Greater(t, slices.Index(messages, canceled), slices.Index(messages, moved))
		}
	})
}
