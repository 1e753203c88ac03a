package effect

import (
	"slices"
	"strings"
	"unicode"

	"hookonce/internal/expr"
)

// HasHoles reports whether a template's text depends on the notice.
func HasHoles(parts []expr.Part) bool {
	return slices.ContainsFunc(parts, func(part expr.Part) bool { return part.Hole != nil })
}

// OneLine turns each control character into a space, so that text cannot end the header it stands in.
func OneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
