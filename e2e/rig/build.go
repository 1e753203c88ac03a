package rig

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"hookonce/internal/testkit"
)

// BinDirVariable names the variable that gives a directory of ready binaries to test, in place of a build.
const BinDirVariable = "HOOKONCE_TEST_BIN"

var (
	binDir string
	// builds holds a func() error for each program, which builds it once.
	builds sync.Map
)

// Main runs a package's tests and exits.
func Main(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "hookonce-test-bin-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := testkit.Run(m)
	_ = os.RemoveAll(binDir)
	os.Exit(code)
}

// Binary returns the path of receiver, worker or hookonce, built from this tree.
func Binary(t testing.TB, program string) string {
	t.Helper()
	if dir := os.Getenv(BinDirVariable); dir != "" {
		return filepath.Join(dir, program)
	}
	require.NotEmpty(t, binDir, "this package needs: func TestMain(m *testing.M) { rig.Main(m) }")
	root, path := testkit.RepoRoot(t), filepath.Join(binDir, program)
	once, _ := builds.LoadOrStore(program, sync.OnceValue(func() error { return build(root, program, path) }))
	require.NoError(t, once.(func() error)())
	return path
}

// Variant builds a program with more flags for the go command, such as -overlay, and returns its path.
func Variant(t testing.TB, program string, flags ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), program)
	require.NoError(t, build(testkit.RepoRoot(t), program, path, flags...))
	return path
}

func build(root, program, path string, flags ...string) error {
	// `go test` keeps a result until something that the test has read changes.
	for _, dir := range []string{"cmd", "internal", "migrations"} {
		_ = filepath.WalkDir(filepath.Join(root, dir), func(string, fs.DirEntry, error) error { return nil })
	}
	// Unlike `go build`, `go run` keeps what it links in Go's cache, where other packages' tests find it.
	cmd := exec.Command("go", slices.Concat([]string{"run", "-exec", `sh -c 'cp "$0" "$TARGET"'`}, raceFlag, flags, []string{"./cmd/" + program})...)
	cmd.Dir, cmd.Env = root, append(os.Environ(), "TARGET="+path)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build %s: %w\n%s", program, err, output)
	}
	return nil
}
