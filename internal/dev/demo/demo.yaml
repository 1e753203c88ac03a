# The demo shop of `hookonce dev`. It runs until this directory has a hookonce.yaml.
# Edit it and dev reloads it; delete it and dev writes it again at its next start.

sources:
  stripe:  # takes notices at /hooks/stripe
    sender: stripe  # knows Stripe's signature, and where its event id is
    secrets: [file:.hookonce/demo/stripe-secret]  # or env:NAME; never the secret itself

routes:
  # The table has no unique key. Only hookonce keeps a payment from being credited twice.
  credit:
    source: stripe
    events: [payment_intent.succeeded]
    once_per: body.data.object.id  # once for each payment, even if two events describe it
    sql:
      database: file:.hookonce/demo/database-url
      statements:
        - INSERT INTO credits (payment, customer, cents) VALUES (@payment, @customer, @cents)
      args:
        payment: body.data.object.id
        customer: body.data.object.customer
        cents: body.data.object.amount_received

  # The demo's warehouse hangs up on its first request for each order. Nobody can tell whether
  # the parcel left, so the job waits for a person instead of being sent again.
  ship:
    source: stripe
    events: [checkout.session.completed]
    http:
      url: file:.hookonce/demo/warehouse-url
