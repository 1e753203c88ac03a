package manual

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"hookonce/e2e/rig"
	"hookonce/internal/local/child"
	"hookonce/internal/testkit"
)

var (
	// varying finds what differs between two runs: times and ports.
	varying = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]+Z|127\.0\.0\.1:\d+|last .* ago|last (just )?now`)
	// fileName finds the file that the prose asks the reader to write.
	fileName = regexp.MustCompile("`(\\w+\\.(?:yaml|json))`")
	// reading finds the commands that change nothing, and so can be repeated until a job has run.
	reading = regexp.MustCompile(`^hookonce (jobs|refusals)|"TABLE \w+"$`)
)

// matches reports whether output is what is shown, where ... stands for any text.
func matches(shown []string, output string) bool {
	words := func(text string) []string { return strings.Fields(varying.ReplaceAllString(text, "X")) }
	pattern := "^"
	for _, word := range words(strings.Join(shown, "\n")) {
		if word == "..." {
			pattern += ".*"
		} else {
			pattern += regexp.QuoteMeta(word) + " "
		}
	}
	return regexp.MustCompile(pattern + "$").MatchString(strings.Join(words(output), " ") + " ")
}

// terminal is a newcomer's shell in an empty directory.
type terminal struct {
	t       *testing.T
	dir     string
	env     []string
	devLog  string
	devRuns bool
}

func newTerminal(t *testing.T) *terminal {
	// Not t.TempDir: under root, the private Postgres runs as another user, who must be able to get in.
	dir, err := os.MkdirTemp("", "hookonce-first-source-")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	require.NoError(t, os.Chmod(dir, 0o711))
	path := []string{filepath.Dir(rig.Binary(t, "hookonce")), filepath.Dir(testkit.Program(t, "psql")), os.Getenv("PATH")}
	return &terminal{t: t, dir: dir, devLog: filepath.Join(t.TempDir(), "dev.out"), env: []string{
		"PATH=" + strings.Join(path, ":"), "HOME=" + os.Getenv("HOME"), "PSQLRC=/dev/null", "HOOKONCE_LOG_LEVEL=error",
		"HOOKONCE_LISTEN=" + testkit.FreeAddr(t), "HOOKONCE_ADMIN_LISTEN=" + testkit.FreeAddr(t), "HOOKONCE_CONSOLE_LISTEN=" + testkit.FreeAddr(t),
	}}
}

func (s *terminal) shell(ctx context.Context, command string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

// await shows the last output if the wait is in vain.
func (s *terminal) await(step step, output func() string) {
	last, matched := "", false
	defer func() {
		if !matched {
			s.t.Logf("it printed:\n%s", last)
		}
	}()
	testkit.Eventually(s.t, step.command+" prints what is shown", func() bool {
		last = output()
		matched = matches(step.shown, last)
		return matched
	})
}

func (s *terminal) startDev(step step) {
	log, err := os.Create(s.devLog)
	require.NoError(s.t, err)
	defer log.Close()
	cmd := s.shell(context.Background(), "exec "+step.command)
	cmd.Stdout, cmd.Stderr = log, log
	dev, err := child.Start(cmd, syscall.SIGTERM)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { require.NoError(s.t, dev.Stop(syscall.SIGTERM, testkit.Patience)) })
	s.await(step, func() string { return read(s.t, s.devLog) })
	s.devRuns = true
}

func (s *terminal) run(step step) {
	output := func() string {
		ctx, cancel := context.WithTimeout(s.t.Context(), testkit.Patience)
		defer cancel()
		printed, err := s.shell(ctx, step.command).CombinedOutput()
		require.Equal(s.t, strings.Contains(step.command, "wrong"), err != nil, "%s: %v\n%s", step.command, err, printed)
		return string(printed)
	}
	switch variable, exports := strings.CutPrefix(step.command, "export "); {
	case exports:
		s.env = append(s.env, variable)
	case step.command == "hookonce dev":
		s.startDev(step)
	case reading.MatchString(step.command):
		s.await(step, output)
	default:
		printed := output()
		require.True(s.t, matches(step.shown, printed), "%s printed:\n%s", step.command, printed)
	}
}

func (s *terminal) save(b block) {
	names := fileName.FindAllStringSubmatch(b.lead, -1)
	require.NotEmpty(s.t, names, "line %d: no file is named for this block", b.line)
	path, text := filepath.Join(s.dir, names[len(names)-1][1]), b.text
	if strings.Contains(b.lead, "Add this to the end") {
		text = read(s.t, path) + text
	}
	require.NoError(s.t, os.WriteFile(path, []byte(text), 0o600))
	if s.devRuns && b.language == "yaml" {
		s.await(step{"hookonce dev", []string{"...", "Reloaded hookonce.yaml:", "..."}}, func() string { return read(s.t, s.devLog) })
	}
}

func TestFirstSourceRunsAsItIsWritten(t *testing.T) {
	t.Parallel()
	s := newTerminal(t)
	for _, b := range readPage(t, filepath.Join(testkit.RepoRoot(t), "docs", "first-source.md")).blocks {
		switch b.language {
		case "yaml", "json":
			s.save(b)
		case "console":
			for _, step := range b.steps() {
				s.run(step)
			}
		}
	}
	require.True(t, s.devRuns)
}
