-- One row for each of Calendly's invitees. A slot is taken while its row is 'reserved'.
-- replaces is no foreign key, as the new booking's notice may come before any about the old one.
CREATE TABLE bookings (
    invitee   text PRIMARY KEY,
    replaces  text,
    email     text NOT NULL,
    starts_at timestamptz NOT NULL,
    ends_at   timestamptz NOT NULL,
    status    text NOT NULL CHECK (status IN ('reserved', 'moved', 'canceled'))
);
