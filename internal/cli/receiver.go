package cli

import (
	"context"

	"hookonce/internal/app"
)

type receiverCmd struct{ app.Receiver }

func (c *receiverCmd) Run(ctx context.Context, env *Env) error {
	return c.Serve(ctx, env.inputs(), env.Stderr)
}
