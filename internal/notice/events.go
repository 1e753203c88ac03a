package notice

import (
	"slices"
	"strings"
)

// EventMatches reports whether a route's `events` take an event type; an empty list takes all. In a glob,
// * stands for any run of characters. With families, as for GitHub's pull_request.opened, the part before
// the first dot counts too.
func EventMatches(globs []string, event string, families bool) bool {
	family, _, hasAction := strings.Cut(event, ".")
	return len(globs) == 0 || slices.ContainsFunc(globs, func(glob string) bool {
		return globMatches(glob, event) || families && hasAction && globMatches(glob, family)
	})
}

func globMatches(glob, text string) bool {
	start, glob, wild := strings.Cut(glob, "*")
	text, ok := strings.CutPrefix(text, start)
	if !wild {
		return ok && text == ""
	}
	for ok {
		var piece string
		if piece, glob, wild = strings.Cut(glob, "*"); !wild {
			return strings.HasSuffix(text, piece)
		}
		_, text, ok = strings.Cut(text, piece)
	}
	return false
}
