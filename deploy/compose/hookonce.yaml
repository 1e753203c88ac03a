# yaml-language-server: $schema=../../hookonce.schema.json

sources:
  stripe:  # POST /hooks/stripe
    sender: stripe
    secrets: [env:STRIPE_SECRET]

routes:
  credit:
    source: stripe
    events: [payment_intent.succeeded]
    once_per: body.data.object.id
    sql:
      database: env:EXAMPLE_DATABASE_URL
      statements:
        - INSERT INTO credits (customer, amount) VALUES (@customer, @amount)
      args:
        customer: body.data.object.customer
        amount: body.data.object.amount_received

console:
  operators:
    admin: {role: operator, token: env:CONSOLE_TOKEN}
