package config

import (
	"encoding"
	"slices"

	"hookonce/internal/expr"
)

// checkVariables refuses a value that reads a variable which its place in the file does not have.
func checkVariables(path []string, text string, value encoding.TextUnmarshaler) error {
	place := expr.OnNotice
	if len(path) > 2 && path[0] == "routes" && slices.Contains([]string{"sql", "http", "email"}, path[2]) {
		place = expr.InAction
		if slices.Equal(path[2:], []string{"http", "confirm", "when"}) {
			place = expr.OnAnswer
		}
	}
	if expression, ok := value.(*expr.Expr); ok {
		return expression.MustSuit(place)
	}
	// Each kind of text with holes has a type of its own, which has already judged the syntax.
	if template, err := expr.CompileTemplate(text); err == nil {
		for _, part := range template.Parts() {
			if part.Hole == nil {
				continue
			}
			if err := part.Hole.MustSuit(place); err != nil {
				return err
			}
		}
	}
	return nil
}
