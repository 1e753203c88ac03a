# The senders that hookonce knows. From `signature` to `answer`, these are the lines of `sender: custom`.
# `source` says where the scheme was read; a bare OWNER/NAME is a repository on GitHub.
# A preset's reference is stored for ever: changing one makes old notices look new.

standard-webhooks: &standard-webhooks
  signature: &standard-v1
    header: webhook-signature
    prefix: "v1,"
    signed: "{header:webhook-id}.{timestamp}.{body}"
    encoding: base64
    key: whsec
    timestamp: {header: webhook-timestamp}
  other_signatures:
    - {<<: *standard-v1, prefix: "v1a,", algorithm: ed25519, key: whpk}
  header_aliases: {webhook-id: svix-id, webhook-timestamp: svix-timestamp, webhook-signature: svix-signature}
  reference: headers["webhook-id"]
  event: body.type
  time: body.timestamp
  sample_event: order.paid
  secret: "`whsec_` secret or `whpk_` public key"
  signed: id, time, body
  vector: true
  source: standard-webhooks/standard-webhooks, spec/standard-webhooks.md

svix:
  <<: *standard-webhooks
  event: 'has(body.type) ? body.type : body.event_type'
  source: svix/svix-webhooks, README.md

clerk:
  <<: *standard-webhooks
  sample_event: user.created
  secret: "`whsec_` secret"
  vector: false
  source: svix/svix-webhooks, README.md; a third party's account of Clerk's use of it

resend:
  <<: *standard-webhooks
  time: body.created_at
  sample_event: email.delivered
  secret: "`whsec_` secret"
  vector: false
  source: svix/svix-webhooks, README.md; a third party's account of Resend's use of it

openai:
  <<: *standard-webhooks
  time: body.created_at
  sample_event: response.completed
  secret: "`whsec_` secret"
  source: openai/openai-python, tests/lib/test_webhooks.py

polar:
  <<: *standard-webhooks
  # Older secrets are the key as they stand; newer ones are decoded.
  other_signatures:
    - {<<: *standard-v1, key: text}
  secret: signing secret
  vector: false
  source: polarsource/polar-js, src/webhooks.ts

gitlab:
  signature: *standard-v1
  other_signatures:
    - {header: X-Gitlab-Token, algorithm: token}
  header_aliases: {webhook-id: idempotency-key}
  reference: 'headers[?"webhook-id"].hasValue() ? [headers["webhook-id"]] : []'
  event: 'has(body.object_kind) ? body.object_kind : headers["x-gitlab-event"]'
  sample: '{"object_kind":"{event}","after":"{id}"}'
  sample_event: push
  secret: signing token or secret token
  signed: id, time, body
  unsigned: everything, with a secret token
  key: "`webhook-id`, else `Idempotency-Key`, else a digest"
  source: gitlabhq/gitlabhq, app/services/web_hook_service.rb

stripe:
  signature: &t-and-v1
    header: Stripe-Signature
    prefix: v1=
    signed: "{timestamp}.{body}"
    timestamp: {prefix: t=}
  reference: body.id
  event: body.type
  time: body.created
  sample: '{"id":"{id}","object":"event","type":"{event}","data":{"object":{}}}'
  sample_event: payment_intent.succeeded
  secret: "`whsec_` secret"
  signed: time, body
  vector: true
  source: stripe/stripe-go, webhooks.go

github:
  signature: {header: X-Hub-Signature-256, prefix: sha256=}
  reference: headers["x-github-delivery"]
  # The header is unsigned: with a dot in it, one body would have endless types in one family.
  event: 'headers["x-github-event"].split(".", 2)[0] + (has(body.action) && type(body.action) == string ? "." + body.action : "")'
  families: true
  sample: '{"after":"{id}"}'
  sample_event: push
  unsigned: id, type
  vector: true
  source: github/docs, content/webhooks/using-webhooks/validating-webhook-deliveries.md

shopify:
  signature: {header: X-Shopify-Hmac-Sha256, encoding: base64}
  header_aliases:
    x-shopify-hmac-sha256: shopify-hmac-sha256
    x-shopify-webhook-id: shopify-webhook-id
    x-shopify-topic: shopify-topic
    x-shopify-triggered-at: shopify-triggered-at
  reference: headers["x-shopify-webhook-id"]
  event: headers["x-shopify-topic"]
  time: headers["x-shopify-triggered-at"]
  sample: '{"id":"{id}"}'
  sample_event: orders/paid
  secret: app's client secret
  unsigned: id, type, shop
  vector: true
  source: Shopify/shopify-app-js, packages/apps/shopify-api/lib/webhooks

slack:
  signature: &v0
    header: X-Slack-Signature
    prefix: v0=
    signed: "v0:{timestamp}:{body}"
    timestamp: {header: X-Slack-Request-Timestamp}
  reference: 'has(body.event_id) || has(body.event) ? [body.event_id] : []'
  event: 'has(body.event) ? body.event.type : has(body.command) ? body.command : body.type'
  time: body.event_time
  answer: {success: 200}
  handshake: slack
  sample: '{"type":"event_callback","event_id":"{id}","event":{"type":"{event}"}}'
  sample_event: app_mention
  signed: time, body
  key: "`event_id`; a digest for commands and interactions"
  vector: true
  source: slackapi/python-slack-sdk, slack_sdk/signature

twilio:
  signature: {header: X-Twilio-Signature, signed: "{url}{body}", algorithm: hmac-sha1, encoding: base64}
  # One call reports the same status for each prompt, dial and recording.
  reference: >-
    has(body.MessageSid) ? (has(body.MessageStatus) ? [body.MessageSid, body.MessageStatus] : [body.MessageSid])
    : has(body.CallSid) && has(body.CallStatus) && body.CallStatus != "in-progress" && !has(body.Digits)
    && !has(body.SpeechResult) && !has(body.DialCallStatus) && !has(body.RecordingSid) && !has(body.TranscriptionSid)
    ? [body.CallSid, body.CallStatus] : []
  event: >-
    has(body.MessageSid) ? "message." + body.?MessageStatus.orValue("received")
    : has(body.CallStatus) ? "call." + body.CallStatus : has(body.CallSid) ? "call" : ""
  answer: {success: 200, body: <Response/>, content_type: text/xml}
  builtin: twilio
  families: true
  sample: MessageSid={id}&MessageStatus=delivered
  sample_event: message.delivered
  secret: auth token
  signed: URL, fields
  key: SID and status, else a digest
  vector: true
  source: twilio/twilio-python, twilio/request_validator.py

paddle:
  signature:
    header: Paddle-Signature
    prefix: h1=
    signed: "{timestamp}:{body}"
    timestamp: {prefix: ts=}
  reference: body.event_id
  event: body.event_type
  time: body.occurred_at
  answer: {success: 200}
  separator: ;
  sample: &event-id-and-type '{"event_id":"{id}","event_type":"{event}"}'
  sample_event: transaction.completed
  secret: "`pdl_ntfset_` secret"
  signed: time, body
  vector: true
  source: PaddleHQ/paddle-go-sdk, webhook_verifier.go

square:
  signature: {header: X-Square-HmacSha256-Signature, signed: "{url}{body}", encoding: base64}
  reference: body.event_id
  event: body.type
  time: body.created_at
  sample: '{"event_id":"{id}","type":"{event}"}'
  sample_event: payment.updated
  secret: signature key
  signed: URL, body
  vector: true
  source: square/square-go-sdk, webhooks/client/verify_signature.go

paypal:
  signature:
    header: PayPal-Transmission-Sig
    signed: "{header:PayPal-Transmission-Id}|{timestamp}|"
    encoding: base64
    timestamp: {header: PayPal-Transmission-Time, format: rfc3339}
  reference: body.id
  event: body.event_type
  time: body.create_time
  builtin: paypal
  sample: &id-and-event-type '{"id":"{id}","event_type":"{event}"}'
  sample_event: PAYMENT.CAPTURE.COMPLETED
  secret: webhook id
  signed: ids, time, CRC-32 of the body
  unsigned: the body, beyond its CRC-32
  vector: true
  source: paypal/PayPal-Python-SDK, paypalrestsdk/notifications.py

adyen:
  signature:
    field: additionalData.hmacSignature
    signed: "{field:pspReference}:{field:originalReference}:{field:merchantAccountCode}:{field:merchantReference}:\
      {field:amount.value}:{field:amount.currency}:{field:eventCode}:{field:success}"
    encoding: base64
    key: hex
  reference: [body.merchantAccountCode, body.pspReference, body.eventCode, body.success]
  event: body.eventCode
  time: body.eventDate
  answer: {success: 200, body: "[accepted]"}
  builtin: adyen
  split: adyen
  sample: '{"pspReference":"{id}","merchantAccountCode":"Shop","amount":{"value":100,"currency":"EUR"},"eventCode":"{event}","success":"true"}'
  sample_event: AUTHORISATION
  secret: HMAC key (hex)
  signed: 8 fields of each item
  unsigned: all other fields
  vector: true
  source: Adyen/adyen-go-api-library, src/hmacvalidator

adyen-header:
  signature: {header: HmacSignature, encoding: base64, key: hex}
  event: body.type
  time: 'has(body.timestamp) ? body.timestamp : body.createdAt'
  answer: {success: 200, body: "[accepted]"}
  sample_event: balancePlatform.transfer.updated
  secret: HMAC key (hex)
  vector: true
  source: Adyen/adyen-go-api-library, src/hmacvalidator

razorpay:
  signature: {header: X-Razorpay-Signature}
  reference: headers["x-razorpay-event-id"]
  event: body.event
  time: body.created_at
  sample: &event-and-data '{"event":"{event}","data":{"id":"{id}"}}'
  sample_event: payment.captured
  unsigned: id
  vector: true
  source: razorpay/markdown-docs, webhooks/validate-test.md

paystack:
  signature: {header: X-Paystack-Signature, algorithm: hmac-sha512}
  event: body.event
  answer: {success: 200}
  sample: *event-and-data
  sample_event: charge.success
  secret: API secret key
  source: PaystackOSS/doc-code-snippets, dist/doc/payments/webhooks

lemon-squeezy:
  signature: {header: X-Signature}
  reference: >-
    body.?data.?attributes.?updated_at.orValue(null) != null && has(body.data.type) && has(body.data.id)
    ? [body.meta.event_name, body.data.type, body.data.id, body.data.attributes.updated_at] : []
  event: body.meta.event_name
  time: body.data.attributes.updated_at
  answer: {success: 200}
  sample: '{"meta":{"event_name":"{event}"},"data":{"type":"orders","id":"{id}","attributes":{"updated_at":"2026-01-01T00:00:00Z"}}}'
  sample_event: order_created
  key: type, resource and its `updated_at`, else a digest
  source: lmsqueezy/laravel, src

gocardless:
  signature: {header: Webhook-Signature}
  batch: body.events
  reference: body.id
  event: body.resource_type + "." + body.action
  time: body.created_at
  families: true
  sample: '{"id":"{id}","resource_type":"payments","action":"confirmed"}'
  sample_event: payments.confirmed
  vector: true
  source: gocardless/gocardless-pro-python, gocardless_pro/webhooks.py

mollie:
  signature: {header: X-Mollie-Signature, prefix: sha256=}
  other_signatures:
    - {header: X-Mollie-Signature}
  reference: body.id
  event: body.type
  time: body.createdAt
  answer: {success: 200}
  sample_event: payment-link.paid
  source: mollie/mollie-api-php, src/Webhooks/SignatureValidator.php

checkout-com:
  signature: {header: Cko-Signature}
  reference: body.id
  event: body.type
  time: 'has(body.created_on) ? body.created_on : body.timestamp'
  sample_event: payment_captured
  secret: signature key
  source: checkout.com/docs/workflows/set-up-your-webhook-receiver

coinbase-commerce:
  signature: {header: X-CC-Webhook-Signature}
  reference: body.event.id
  event: body.event.type
  time: body.event.created_at
  answer: {success: 200}
  sample: '{"attempt_number":1,"event":{"id":"{id}","type":"{event}"}}'
  sample_event: charge:confirmed
  vector: true
  source: coinbase/coinbase-commerce-python, tests/test_webhook.py

mercado-pago:
  signature:
    header: X-Signature
    prefix: v1=
    signed: "request-id:{header:X-Request-Id};ts:{timestamp};"
    timestamp: {prefix: ts=}
  reference: body.id
  event: 'has(body.action) && body.action.contains(".") ? body.action : body.type + (has(body.action) ? "." + body.action : "")'
  time: body.date_created
  answer: {success: 200}
  builtin: mercado-pago
  families: true
  sample: '{"id":"{id}","type":"payment","action":"{event}","data":{"id":"{id}"}}'
  sample_event: payment.updated
  signed: resource id, request id, time
  unsigned: body
  source: mercadopago/sdk-go, pkg/webhook/webhook.go

woocommerce:
  signature: {header: X-WC-Webhook-Signature, encoding: base64, key: html}
  event: headers["x-wc-webhook-topic"]
  time: body.date_modified_gmt
  answer: {success: 200}
  handshake: woocommerce
  sample: '{"id":"{id}"}'
  sample_event: order.created
  unsigned: type
  key: topic and a digest of the body
  source: woocommerce/woocommerce, plugins/woocommerce/includes/class-wc-webhook.php

calendly:
  signature: {<<: *t-and-v1, header: Calendly-Webhook-Signature}
  reference: >-
    body.event in ["invitee.created", "invitee.canceled", "routing_form_submission.created"]
    ? [body.event, body.payload.uri] : [body.event, body.payload.uri, body.created_at]
  event: body.event
  time: body.created_at
  sample: '{"event":"{event}","payload":{"uri":"{id}"}}'
  sample_event: invitee.created
  secret: signing key
  signed: time, body
  key: type and `payload.uri`, with `created_at` for types that recur
  source: developer.calendly.com/api-docs/overview/webhooks/webhook-signatures

cal-com:
  signature: {header: X-Cal-Signature-256}
  reference: >-
    body.?payload.?uid.orValue(null) != null && has(body.triggerEvent) && has(body.createdAt)
    ? [body.triggerEvent, body.payload.uid, body.createdAt] : []
  event: body.triggerEvent
  time: body.createdAt
  sample: '{"triggerEvent":"{event}","createdAt":"2026-01-01T00:00:00Z","payload":{"uid":"{id}"}}'
  sample_event: BOOKING_CREATED
  key: type, `payload.uid` and `createdAt`, else a digest
  source: calcom/cal.com, packages/features/webhooks/lib/sendPayload.ts

acuity:
  signature: {header: X-Acuity-Signature, encoding: base64}
  reference: 'body.action in ["scheduled", "appointment.scheduled", "order.completed"] ? [body.action, body.id] : []'
  event: body.action
  identical_window: 1m
  answer: {success: 200, retry: 500}
  sample: action={event}&id={id}
  sample_event: scheduled
  secret: API key
  key: action and id for a new booking or order, else a digest for one minute
  source: AcuityScheduling/acuity-js, src/index.js

typeform:
  signature: {header: Typeform-Signature, prefix: sha256=, encoding: base64}
  reference: body.event_id
  event: body.event_type
  time: body.form_response.submitted_at
  sample: *event-id-and-type
  sample_event: form_response
  source: typeform.com/developers/webhooks

sendgrid:
  signature:
    header: X-Twilio-Email-Event-Webhook-Signature
    signed: "{timestamp}{body}"
    algorithm: ecdsa-sha256
    encoding: base64
    key: base64
    timestamp: {header: X-Twilio-Email-Event-Webhook-Timestamp}
  batch: body
  reference: body.sg_event_id
  event: body.event
  time: body.timestamp
  sample: '{"sg_event_id":"{id}","event":"{event}"}'
  sample_event: delivered
  secret: public verification key
  signed: time, body
  vector: true
  source: sendgrid/sendgrid-python, sendgrid/helpers/eventwebhook

mailgun:
  signature: &mailgun
    field: signature.signature
    signed: "{timestamp}{field:signature.token}"
    timestamp: {field: signature.timestamp}
  other_signatures:
    - {<<: *mailgun, field: signature.parent-signature}
  # An id is unique only within its day.
  reference:
    - body["event-data"].id
    - string(timestamp(int(body["event-data"].timestamp))).substring(0, 10)
  event: body["event-data"].event
  time: body["event-data"].timestamp
  answer: {success: 200}
  sample: '{"event-data":{"id":"{id}","event":"{event}","timestamp":1767225600.25}}'
  sample_event: delivered
  secret: webhook signing key
  signed: time, token
  unsigned: the event itself
  key: "`event-data.id` and its day"
  vector: true
  source: mailgun/mailgun-go, webhooks.go

hubspot:
  signature:
    header: X-HubSpot-Signature-v3
    signed: "{method}{url}{body}{timestamp}"
    encoding: base64
    timestamp: {header: X-HubSpot-Request-Timestamp, format: milliseconds}
  batch: body
  # eventId alone is not unique. A workflow sends one object that has none.
  reference: >-
    !has(body.eventId) && (has(body.subscriptionId) || size(body) == 0) ? [body.eventId]
    : has(body.eventId) && has(body.portalId) && has(body.subscriptionId) && has(body.objectId) && has(body.occurredAt)
    ? [body.portalId, body.subscriptionId, body.eventId, body.objectId, body.occurredAt] : []
  event: 'has(body.subscriptionType) ? body.subscriptionType : body.eventType'
  time: body.occurredAt
  changes_on_retry: [attemptNumber]
  builtin: hubspot
  sample: '{"portalId":1,"subscriptionId":1,"eventId":1,"objectId":"{id}","occurredAt":1767225600000,"subscriptionType":"{event}"}'
  sample_event: contact.creation
  secret: app's client secret
  signed: method, URL, body, time
  key: portal, subscription, event, object and time, else a digest
  vector: true
  source: HubSpot/hubspot-api-python, hubspot/utils/signature.py

zoom:
  signature: {<<: *v0, header: X-Zm-Signature, timestamp: {header: X-Zm-Request-Timestamp}}
  event: body.event
  time: body.event_ts
  answer: {success: 200, retry: 503}
  handshake: zoom
  sample: '{"event":"{event}","payload":{"object":{"uuid":"{id}"}}}'
  sample_event: meeting.started
  secret: secret token
  signed: time, body
  source: zoom/webhook-sample, index.js

meta: &meta
  signature: {header: X-Hub-Signature-256, prefix: sha256=}
  reference: >-
    headers["hookonce-item"] == "messages" ? [body.id]
    : headers["hookonce-item"] == "statuses" ? [body.id, body.status]
    : body.?message.?mid.hasValue() ? [body.message.mid, body.timestamp] : []
  event: >-
    headers["hookonce-field"] + (headers["hookonce-item"] == "messages" ? ".received"
    : headers["hookonce-item"] == "statuses" ? "." + body.status : "")
  time: 'has(body.timestamp) ? body.timestamp : headers["hookonce-entry-time"]'
  answer: {success: 200}
  split: meta
  handshake: meta
  families: true
  sample: '{"id":"{id}","type":"text"}'
  sample_event: messages.received
  secret: app secret
  key: message id, with the status of a status, else a digest
  source: fbsamples/whatsapp-api-examples, receive-webhook-js/handler.js

whatsapp: *meta

easypost:
  signature: {header: X-Hmac-Signature, prefix: hmac-sha256-hex=, key: nfkd}
  reference: body.id
  event: body.description
  time: body.created_at
  sample: '{"id":"{id}","description":"{event}"}'
  sample_event: tracker.updated
  vector: true
  source: EasyPost/easypost-python, easypost/util.py

linear:
  signature:
    header: Linear-Signature
    timestamp: {field: webhookTimestamp, format: milliseconds}
  reference: headers["linear-delivery"]
  event: 'body.type + (has(body.action) ? "." + body.action : "")'
  time: body.createdAt
  changes_on_retry: [webhookTimestamp]
  answer: {success: 200}
  families: true
  sample: '{"type":"Issue","action":"create","data":{"id":"{id}"}}'
  sample_event: Issue.create
  signed: body, which holds the time
  unsigned: id
  source: linear/linear, packages/sdk/src/webhooks/client.ts

chargebee:
  signature: &basic {header: Authorization, algorithm: basic}
  reference: body.id
  event: body.event_type
  time: body.occurred_at
  answer: {success: 200}
  sample: *id-and-event-type
  sample_event: payment_succeeded
  secret: "`user:password`"
  signed: nothing
  unsigned: everything
  source: chargebee/chargebee-go, models/event

postmark:
  signature: *basic
  reference: 'headers[?"x-pm-webhook-trace-id"].hasValue() ? [headers["x-pm-webhook-trace-id"]] : []'
  event: body.RecordType
  time: body.?DeliveredAt.or(body.?BouncedAt).or(body.?ReceivedAt).or(body.?ChangedAt)
  answer: {success: 200}
  sample: '{"RecordType":"{event}","MessageID":"{id}"}'
  sample_event: Delivery
  secret: "`user:password`"
  signed: nothing
  unsigned: everything
  key: "`X-PM-Webhook-Trace-Id`, else a digest"
  source: postmarkapp.com/developer/webhooks/webhooks-overview

revolut:
  signature:
    header: Revolut-Signature
    prefix: v1=
    signed: "v1.{timestamp}.{body}"
    timestamp: {header: Revolut-Request-Timestamp, format: milliseconds}
  event: body.event
  time: body.timestamp
  answer: {success: 200}
  sample: *event-and-data
  sample_event: TransactionStateChanged
  secret: "`wsk_` secret"
  signed: time, body
  source: developer.revolut.com/docs/guides/manage-accounts/webhooks/verify-the-payload-signature

airwallex:
  signature:
    header: X-Signature
    signed: "{timestamp}{body}"
    timestamp: {header: X-Timestamp, format: milliseconds}
  reference: body.id
  event: body.name
  time: body.created_at
  answer: {success: 200}
  sample: '{"id":"{id}","name":"{event}"}'
  sample_event: payment_intent.succeeded
  signed: time, body
  source: airwallex.com/docs/developer-tools/webhooks/listen-for-webhook-events; third parties for the signed text

cashfree:
  signature:
    header: X-Webhook-Signature
    signed: "{timestamp}{body}"
    encoding: base64
    timestamp: {header: X-Webhook-Timestamp, format: milliseconds}
  event: body.type
  time: body.event_time
  answer: {success: 200}
  sample_event: PAYMENT_SUCCESS_WEBHOOK
  secret: client secret
  signed: time, body
  source: cashfree/cashfree-pg-sdk-nodejs, api.ts

dodo-payments:
  <<: *standard-webhooks
  sample_event: payment.succeeded
  secret: "`whsec_` secret"
  vector: false
  source: dodopayments/dodopayments-go, webhook.go

lithic:
  <<: *standard-webhooks
  event: body.event_type
  sample: *id-and-event-type
  sample_event: account_holder.created
  secret: "`whsec_` secret"
  vector: false
  source: lithic-com/lithic-go, webhook.go

increase:
  signature: {<<: *standard-v1, key: text}
  reference: body.id
  event: body.category
  time: body.created_at
  sample: '{"id":"{id}","category":"{event}"}'
  sample_event: transaction.created
  signed: id, time, body
  source: Increase/increase-go, event.go

dwolla:
  signature: {header: X-Request-Signature-SHA-256}
  reference: body.id
  event: body.topic
  time: body.timestamp
  sample: '{"id":"{id}","topic":"{event}"}'
  sample_event: customer_transfer_created
  source: developers.dwolla.com/guides/webhooks/validating-webhooks.html

btcpay:
  signature: {header: BTCPay-Sig, prefix: sha256=}
  # deliveryId is new on each redelivery.
  reference: body.originalDeliveryId
  event: body.type
  time: body.timestamp
  sample: '{"originalDeliveryId":"{id}","type":"{event}"}'
  sample_event: InvoiceSettled
  source: btcpayserver/btcpayserver, WebhookSender.cs

savvycal:
  signature: {header: X-SavvyCal-Signature, prefix: sha256=}
  reference: body.id
  event: 'has(body.type) ? body.type : body.data.type'
  time: body.created_at
  answer: {success: 200}
  sample_event: event.created
  source: savvycal.com/docs/api/webhooks

tally:
  signature: {header: Tally-Signature, encoding: base64}
  reference: body.eventId
  event: body.eventType
  time: body.createdAt
  sample: '{"eventId":"{id}","eventType":"{event}"}'
  sample_event: FORM_RESPONSE
  source: tally.so/help/webhooks; third parties for the encoding and the fields

formbricks:
  <<: *standard-webhooks
  event: body.event
  sample: *event-and-data
  sample_event: responseFinished
  secret: "`whsec_` secret"
  vector: false
  source: formbricks/formbricks, apps/web/modules/response-pipeline/lib/process-response-pipeline-job.ts

aftership:
  signature: {header: AfterShip-Hmac-Sha256, encoding: base64}
  reference: body.event_id
  event: body.event
  time: body.ts
  answer: {success: 200}
  sample: '{"event_id":"{id}","event":"{event}"}'
  sample_event: tracking_update
  source: aftership.com/docs/tracking/webhook/webhook-signature

uber-direct:
  signature: {header: X-Uber-Signature}
  header_aliases: {x-uber-signature: x-postmates-signature}
  event: body.kind
  answer: {success: 200, retry: 503}
  sample: '{"id":"{id}","kind":"{event}"}'
  sample_event: event.delivery_status
  secret: signing key
  source: developer.uber.com/docs/deliveries/guides/webhooks

telnyx:
  signature:
    header: Telnyx-Signature-Ed25519
    signed: "{timestamp}|{body}"
    algorithm: ed25519
    encoding: base64
    key: base64
    timestamp: {header: Telnyx-Timestamp}
  reference: body.data.id
  event: body.data.event_type
  time: body.data.occurred_at
  answer: {success: 200}
  sample: '{"data":{"id":"{id}","event_type":"{event}"}}'
  sample_event: message.received
  secret: public key
  signed: time, body
  source: team-telnyx/telnyx-python, src/telnyx/lib/webhook_verification.py
