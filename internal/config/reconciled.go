package config

import (
	"errors"
	"slices"

	"hookonce/internal/reconcile"
	"hookonce/internal/setting"
)

func (s *Source) validate() error {
	if s.Reconcile == nil {
		return s.Validate()
	}
	return errors.Join(s.Validate(), setting.Under(s.Reconcile.Validate(s.Config), "reconcile"))
}

// ReconciledNames are the sorted names of the sources that have `reconcile` and are not retired.
func (c *Config) ReconciledNames() []string {
	return slices.DeleteFunc(c.SourceNames(), func(name string) bool { return c.Sources[name].Reconcile == nil || c.Sources[name].Retired })
}

// OpenReconciled opens the API secrets of some of ReconciledNames. Beside an error, it returns the sources that did open.
func (c *Config) OpenReconciled(names []string) (opened []*reconcile.Source, err error) {
	var problems []error
	for _, name := range names {
		source, err := reconcile.Open(name, c.Sources[name].Config, c.Sources[name].Reconcile)
		if err != nil {
			problems = append(problems, setting.Under(err, "sources", name, "reconcile"))
			continue
		}
		opened = append(opened, source)
	}
	return opened, errors.Join(problems...)
}
