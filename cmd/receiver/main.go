// The receiver verifies notices, claims them in Postgres and answers their senders.
package main

import (
	"os"

	"hookonce/internal/app"
)

func main() {
	os.Exit(app.Main[*app.Receiver]("receiver", "Verifies webhooks, claims them in Postgres and answers their senders."))
}
