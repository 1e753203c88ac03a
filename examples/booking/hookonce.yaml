# yaml-language-server: $schema=../../hookonce.schema.json

# Keeps a table of Calendly bookings, and tells each guest by SMS.

sources:
  calendly:
    sender: calendly
    secrets: [env:CALENDLY_SECRET]

routes:
  # Calendly has no event for a reschedule. It cancels the old booking with `rescheduled: true`, and creates a new one
  # that names it in `old_invitee`. The two notices come in either order.
  booking:
    source: calendly
    events: &events [invitee.created, invitee.canceled]
    # A booking is created and then perhaps canceled, never the reverse. So a creation that arrives late is skipped,
    # and does not reserve the slot again.
    order: &created-then-canceled
      key: body.payload.uri
      by: 'event == "invitee.created" ? 1 : 2'
      late: skip
    sql:
      database: env:APP_DATABASE_URL
      statements:
        - >-
          INSERT INTO bookings (invitee, replaces, email, starts_at, ends_at, status)
          VALUES (@invitee, @replaces, @email, @starts_at, @ends_at, @status)
          ON CONFLICT (invitee) DO UPDATE SET status = excluded.status
      args:
        invitee: body.payload.uri
        replaces: body.payload.old_invitee
        email: body.payload.email
        starts_at: body.payload.scheduled_event.start_time
        ends_at: body.payload.scheduled_event.end_time
        status: 'event == "invitee.created" ? "reserved" : body.payload.rescheduled ? "moved" : "canceled"'

  sms:
    source: calendly
    events: *events
    # A reschedule gives one message, for the new booking.
    when: body.payload.text_reminder_number != null && (event == "invitee.created" || !body.payload.rescheduled)
    # Nothing is sent for a notice that was skipped above, and no message about a booking follows its "Canceled".
    after: booking
    order: *created-then-canceled
    # No `idempotent`: Twilio would send a repeated request's message again. A lost answer waits for a person.
    http:
      url: env:TWILIO_MESSAGES_URL
      auth: {username: env:TWILIO_ACCOUNT_SID, password: env:TWILIO_AUTH_TOKEN}
      form:
        From: '"+12025550100"'
        To: body.payload.text_reminder_number.replace(" ", "").replace("-", "")
        Body: >-
          "%s: %s, %s UTC".format([
            event == "invitee.canceled" ? "Canceled" : body.payload.old_invitee == null ? "Booked" : "Moved",
            body.payload.scheduled_event.name,
            body.payload.scheduled_event.start_time.substring(0, 16).replace("T", " ")
          ])
      keep: [sid]
