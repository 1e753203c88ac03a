package manual

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"hookonce/internal/testkit"
)

// page is a Markdown file, with its fenced blocks apart from its prose.
type page struct {
	path   string
	prose  string
	blocks []block
}

type block struct {
	language, text string
	line           int
	// lead is the prose since the block before.
	lead string
}

var fenced = regexp.MustCompile("(?ms)^( *)```(\\w*)\n(.*?)^ *```$")

func readPage(t *testing.T, path string) page {
	text := read(t, path)
	p, end := page{path: path}, 0
	for _, at := range fenced.FindAllStringSubmatchIndex(text, -1) {
		indent := regexp.MustCompile("(?m)^" + text[at[2]:at[3]])
		b := block{
			language: text[at[4]:at[5]], text: indent.ReplaceAllString(text[at[6]:at[7]], ""),
			line: 1 + strings.Count(text[:at[0]], "\n"), lead: text[end:at[0]],
		}
		p.blocks, p.prose, end = append(p.blocks, b), p.prose+b.lead, at[1]
	}
	p.prose += text[end:]
	return p
}

// forEachPage runs a test on the README, the docs and the examples' pages.
func forEachPage(t *testing.T, test func(*testing.T, page)) {
	root := testkit.RepoRoot(t)
	for _, glob := range []string{"*.md", "docs/*.md", "examples/*.md", "examples/*/*.md", "deploy/*.md", "bench/*.md"} {
		paths, err := filepath.Glob(filepath.Join(root, glob))
		require.NoError(t, err)
		for _, path := range paths {
			t.Run(strings.TrimPrefix(path, root+"/"), func(t *testing.T) {
				t.Parallel()
				test(t, readPage(t, path))
			})
		}
	}
}

// step is a command of a block, and the output that is shown for it.
type step struct {
	command string
	shown   []string
}

// steps reads a console block, whose commands follow "$ ", or a shell block, which has only commands.
func (b block) steps() (steps []step) {
	for line := range strings.Lines(strings.ReplaceAll(b.text, "\\\n", " ")) {
		command, prompted := strings.CutPrefix(strings.TrimRight(line, "\n"), "$ ")
		if prompted || b.language == "sh" || b.language == "bash" || b.language == "shell" {
			steps = append(steps, step{command: command})
		} else if len(steps) > 0 {
			steps[len(steps)-1].shown = append(steps[len(steps)-1].shown, command)
		}
	}
	return steps
}
