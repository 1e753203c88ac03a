package cli

import (
	"errors"
	"io/fs"
	"os"

	"hookonce/internal/config"
	"hookonce/internal/dev"
)

const defaultConfig = "hookonce.yaml"

const demoConfig = dev.DemoConfig

// ConfigPath is the file that was named, else hookonce.yaml, else the demo of `hookonce dev` if only that exists.
func (e *Env) ConfigPath() string {
	if !e.namesConfig && isAbsent(e.Config) && !isAbsent(demoConfig) {
		return demoConfig
	}
	return e.Config
}

// LoadConfig reads the file at ConfigPath.
func (e *Env) LoadConfig() (*config.Config, error) { return config.Load(e.ConfigPath()) }

func isAbsent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func sourceNamed(c *config.Config, name string) (*config.Source, error) {
	if source := c.Sources[name]; source != nil {
		return source, nil
	}
	return nil, usagef("%s: %s", c.File(), config.NoSuch("source", name, c.SourceNames()))
}
