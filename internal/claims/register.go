package claims

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"hookonce/internal/setting"
)

// SourceSpec is a source as the config has it.
type SourceSpec struct {
	Name string
	Lineage
	Sender string
	// ReferenceRule says how its references are made.
	ReferenceRule string
}

// RouteSpec is a route as the config has it.
type RouteSpec struct {
	Name string
	Lineage
	Action  string
	Sources []string
	Events  []string
	// Effect and OncePer are empty when the route does not set them.
	Effect, OncePer string
	SafeFor         time.Duration
	HasConfirm      bool
}

// Specs are the sources and routes of one config.
type Specs struct {
	Sources []SourceSpec
	Routes  []RouteSpec
}

// Register records a config's sources and routes. A change that would forget history is refused with
// setting.Problems, and nothing is written.
func (s *Store) Register(ctx context.Context, specs Specs) (catalog *Catalog, err error) {
	err = s.transact(ctx, func(tx pgx.Tx) (err error) {
		if _, err = tx.Exec(ctx, "SELECT pg_advisory_xact_lock($1, $2)", lockClassTask, lockRegister); err != nil {
			return err
		}
		if catalog, err = readCatalog(ctx, tx); err != nil {
			return err
		}
		if err = catalog.Adopt(specs); err != nil {
			return err
		}
		if err = writeCatalog(ctx, tx, catalog); err != nil {
			return err
		}
		catalog, err = readCatalog(ctx, tx)
		return err
	})
	return catalog, err
}

// Adopt changes the catalog, in memory only, to what registering these specs would make of it.
func (c *Catalog) Adopt(specs Specs) error {
	if err := c.adoptSources(specs.Sources); err != nil {
		return setting.Under(err, "sources")
	}
	return setting.Under(c.adoptRoutes(specs.Routes), "routes")
}

func (c *Catalog) adoptSources(specs []SourceSpec) error {
	places, err := trace("source", &c.Sources, func(s *Source) *Identity { return &s.Identity },
		column(specs, func(s *SourceSpec) claimant { return claimant{s.Name, s.Lineage} }),
		func(spec int, old *Source) bool { return old.Sender == specs[spec].Sender })
	if err != nil {
		return err
	}
	var problems []error
	for i, spec := range specs {
		source := &c.Sources[places[i]]
		source.Sender = spec.Sender
		problems = append(problems, source.agree(spec.ReferenceRule, spec.Rekey, "reference",
			"its `reference` or `sender` has changed, so a notice that was claimed before would look new and run again"))
	}
	return errors.Join(problems...)
}

func (c *Catalog) adoptRoutes(specs []RouteSpec) error {
	sourceIDs := column(specs, func(r *RouteSpec) []int16 {
		return column(r.Sources, func(name *string) int16 { return c.Source(*name).ID })
	})
	places, err := trace("route", &c.Routes, func(r *Route) *Identity { return &r.Identity },
		column(specs, func(r *RouteSpec) claimant { return claimant{r.Name, r.Lineage} }),
		func(spec int, old *Route) bool {
			return old.Action == specs[spec].Action &&
				slices.ContainsFunc(old.SourceIDs, func(id int16) bool { return slices.Contains(sourceIDs[spec], id) })
		})
	if err != nil {
		return err
	}
	var problems []error
	for i, spec := range specs {
		route := &c.Routes[places[i]]
		route.Action, route.SourceIDs, route.Events = spec.Action, sourceIDs[i], append([]string{}, spec.Events...)
		route.Effect, route.SharesKeys = cmp.Or(spec.Effect, route.FirstName()), spec.Effect != "" || spec.OncePer != ""
		route.SafeFor, route.HasConfirm = spec.SafeFor, spec.HasConfirm
		problems = append(problems, route.agree(route.Effect+":"+spec.OncePer, spec.Rekey, "once_per",
			"its `once_per` or `effect` has changed, so an effect that was done before would look new and run again"))
	}
	return errors.Join(problems...)
}

func writeCatalog(ctx context.Context, tx pgx.Tx, c *Catalog) error {
	var b pgx.Batch
	for _, s := range c.Sources {
		b.Queue(`
			INSERT INTO hookonce.sources (id, name, names, key_rules, in_config, dismissed, sender) VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (id) DO UPDATE SET (name, names, key_rules, in_config, dismissed, sender) = ($2, $3, $4, $5, $6, $7)`,
			s.ID, s.Name, s.Names, s.KeyRules, s.InConfig, s.Dismissed, s.Sender)
	}
	for _, r := range c.Routes {
		const columns = "name, names, key_rules, in_config, dismissed, action, source_ids, events, effect, shares_keys, safe_for, has_confirm"
		const values = "$2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13"
		b.Queue("INSERT INTO hookonce.routes (id, "+columns+") VALUES ($1, "+values+") ON CONFLICT (id) DO UPDATE SET ("+columns+") = ("+values+")",
			r.ID, r.Name, r.Names, r.KeyRules, r.InConfig, r.Dismissed, r.Action, r.SourceIDs, r.Events, r.Effect, r.SharesKeys, r.SafeFor, r.HasConfirm)
	}
	return tx.SendBatch(ctx, &b).Close()
}
