x-patient: &patient
  timeout: 45s
  retry: {attempts: 20, first: 2s, max: 6h}

retention: 30d

sources:
  stripe:
    sender: stripe
    secrets: [env:STRIPE_SECRET, env:STRIPE_OLD_SECRET]
    was: stripe-test
  app:
    sender: standard-webhooks
    secrets: env:APP_SECRET
    reference: [body.tenant, body.id]
    tolerance: off
    max_body: 1MiB
    rate: 100/s
    was: null
  courier:
    sender: custom
    secrets: [file:secrets/courier]
    signature: {header: X-Signature, encoding: base64, timestamp: {header: X-Time}, signed: "{timestamp}.{body}"}
    reference: body.id
    answer: {success: 200}
  old-shop: {sender: shopify, retired: true}

routes:
  credit:
    source: stripe
    events: [payment_intent.succeeded]
    when: body.data.object.currency == "usd"
    once_per: body.data.object.id
    sql:
      database: env:SHOP_DATABASE_URL
      statements:
        - UPDATE customers SET credit = credit + @amount, points = points + @points WHERE id = @customer
        - {sql: DELETE FROM reminders WHERE customer = @customer, optional: true}
      args:
        customer: body.data.object.customer
        amount: body.data.object.amount_received
        points: 10

  receipt:
    source: stripe
    events: payment_intent.succeeded
    after: credit
    expires: 2d
    email:
      smtp: smtp://mail.example.com:587
      from: Café Zoë <shop@example.com>
      to: "{{ body.data.object.receipt_email }}"
      subject: Your receipt
      text: |
        Thank you for payment {{ body.data.object.id }}.

  sync-order:
    <<: *patient
    source: [app, courier]
    concurrency: 8
    rate: 50/s
    once_per: [body.data.order_id, body.data.version]
    order: {key: body.data.order_id, by: body.data.version, late: skip}
    http:
      url: http://127.0.0.1:3000/orders
      headers: {Authorization: env:APP_TOKEN, X-Version: 2}
      json: {id: body.data.order_id, lines: [1, body.data.line], note: null}
      sign: env:FORWARD_SECRET
      idempotent: 24h
      keep: [id, status]
      confirm: http://127.0.0.1:3000/effects/{{ effect_key }}
      probe: {url: "http://127.0.0.1:3000/up"}
