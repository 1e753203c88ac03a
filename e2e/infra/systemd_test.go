package infra

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"hookonce/e2e/rig"
	"hookonce/internal/testkit"
)

func TestSystemdUnitsAreValid(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("systemd is for Linux")
	}
	analyze, hookonce, dir := testkit.Program(t, "systemd-analyze"), rig.Binary(t, "hookonce"), t.TempDir()
	units, err := os.ReadDir(filepath.Join(testkit.RepoRoot(t), "deploy/systemd"))
	require.NoError(t, err)
	require.NotEmpty(t, units)
	for _, unit := range units {
		text := strings.ReplaceAll(repoFile(t, "deploy/systemd/"+unit.Name()), "/usr/local/bin/hookonce", hookonce)
		path := writeFile(t, filepath.Join(dir, unit.Name()), text)
		require.NoError(t, os.Chmod(path, 0o644))

		// An unknown key is only a warning, so any word about the unit fails it.
		output, err := command(dir, nil, analyze, "verify", "--man=no", path).CombinedOutput()
		require.NoError(t, err, "%s", output)
		require.NotContains(t, string(output), unit.Name())

		_, rest, _ := strings.Cut(text, "ExecStart=")
		line, _, _ := strings.Cut(rest, "\n")
		args := strings.Fields(line)
		require.Contains(t, run(t, command(dir, nil, append(args, "--help")...)), "Usage: hookonce "+args[1])
	}
}
