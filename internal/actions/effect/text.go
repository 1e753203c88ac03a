package effect

import (
	"slices"
	"strings"
	"unicode"

	"hookonce/internal/expr"
	"hookonce/internal/secret"
)

// OpenText reads a setting that is either a secret's place or plain text. The result gives its current value.
func OpenText(text string) (func() string, error) {
	if !secret.IsRef(text) {
		return func() string { return text }, nil
	}
	value, err := secret.Ref(text).Open()
	if err != nil {
		return nil, err
	}
	return value.Reveal, nil
}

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
