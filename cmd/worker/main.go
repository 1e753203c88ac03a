// The worker causes the effect of each claimed notice, once.
package main

import (
	"os"

	"hookonce/internal/app"
)

func main() {
	os.Exit(app.Main[*app.Worker]("worker", "Causes the effect of each claimed webhook, once."))
}
