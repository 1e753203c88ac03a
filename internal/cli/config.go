package cli

import (
	"hookonce/internal/config"
	"hookonce/internal/dev"
	"hookonce/internal/local"
)

const defaultConfig = "hookonce.yaml"

const demoConfig = dev.DemoConfig

// ConfigPath is the file that was named, else hookonce.yaml, else the demo of `hookonce dev` if only that exists.
func (e *Env) ConfigPath() string {
	if !e.namesConfig && local.IsAbsent(e.Config) && !local.IsAbsent(demoConfig) {
		return demoConfig
	}
	return e.Config
}

// LoadConfig reads the file at ConfigPath.
func (e *Env) LoadConfig() (*config.Config, error) { return config.Load(e.ConfigPath()) }

func sourceNamed(c *config.Config, name string) (*config.Source, error) {
	if source := c.Sources[name]; source != nil {
		return source, nil
	}
	return nil, usagef("%s: %s", c.File(), config.NoSuch("source", name, c.SourceNames()))
}
