package cli

import (
	"context"

	"hookonce/internal/app"
)

type workerCmd struct{ app.Worker }

func (c *workerCmd) Run(ctx context.Context, env *Env) error {
	return c.Serve(ctx, env.inputs(), env.Stderr)
}
