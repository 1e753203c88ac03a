package cli

import (
	"context"

	"hookonce/internal/ops"
	"hookonce/migrations"
)

type migrateCmd struct{ jsonFlag }

func (c *migrateCmd) Run(ctx context.Context, env *Env) error {
	store, err := env.Store()
	if err != nil {
		return err
	}
	applied, err := store.Migrate(ctx)
	if err != nil {
		return err
	}
	if c.JSON {
		return env.JSON(map[string]int{"applied": applied, "version": migrations.Latest()})
	}
	env.Say("Applied %s. The schema is up to date, at version %d.", ops.Plural(applied, "migration"), migrations.Latest())
	return nil
}
