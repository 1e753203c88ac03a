package infra

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"hookonce/e2e/rig"
	"hookonce/internal/testkit"
)

// completers load the script as its help says, and print the choices for $LINE. Only fish can be asked without a
// terminal; for the others, these lines stand in for the shell's line editor.
var completers = map[string]string{
	"fish": `hookonce completion fish | source; complete --do-complete $LINE`,
	"bash": `eval "$(hookonce completion bash)"; set -- $(complete -p hookonce); COMP_LINE=$LINE COMP_POINT=${#LINE} eval "${@: -2}"`,
	"zsh": `autoload compinit; compinit -D -u; eval "$(hookonce completion zsh)"
		compadd() { print -l -- ${(P)2} }; words=(${=LINE}) CURRENT=$#words PREFIX=$words[-1]; $_comps[hookonce]`,
}

func TestShellsCompleteCommandsAndFlags(t *testing.T) {
	t.Parallel()
	for shell, script := range completers {
		t.Run(shell, func(t *testing.T) {
			path := filepath.Dir(rig.Binary(t, "hookonce")) + ":" + os.Getenv("PATH")
			for line, want := range map[string]string{
				"hookonce resol": "resolve", "hookonce jobs --gro": "--group-by", "hookonce completion fi": "fish",
			} {
				home := t.TempDir()
				choices := run(t, command(home, []string{"HOME=" + home, "PATH=" + path, "LINE=" + line}, testkit.Program(t, shell), "-c", script))
				require.Equal(t, []string{want}, strings.Fields(choices), line)
			}
		})
	}
}
