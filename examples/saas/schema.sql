-- Amounts are in Stripe's smallest unit of the currency. credits and refunds have no unique key, so a doubled
-- effect would show.
CREATE TABLE credits (
    payment  text NOT NULL,
    customer text NOT NULL,
    amount   bigint NOT NULL CHECK (amount > 0),
    currency text NOT NULL
);

CREATE TABLE refunds (
    refund  text NOT NULL,
    payment text NOT NULL,
    amount  bigint NOT NULL CHECK (amount > 0),
    failed  boolean NOT NULL DEFAULT false
);
CREATE INDEX ON refunds (refund);
CREATE INDEX ON refunds (payment);

-- A refund may arrive before its payment, or belong to a subscription's invoice. It counts only against a credit.
CREATE VIEW balances AS
SELECT customer, currency, sum(amount - refunded) AS amount
FROM credits,
    LATERAL (SELECT coalesce(sum(amount), 0) AS refunded FROM refunds WHERE payment = credits.payment AND NOT failed) AS r
GROUP BY customer, currency;

CREATE TABLE subscriptions (
    id       text PRIMARY KEY,
    customer text NOT NULL,
    status   text NOT NULL,
    price    text NOT NULL
);
