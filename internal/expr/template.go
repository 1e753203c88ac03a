package expr

import (
	"errors"
	"strings"
)

// Template is literal text with {{ expression }} holes. It is safe for concurrent use.
type Template struct {
	source string
	parts  []Part
}

// Part is a piece of a Template: a hole if Hole is not nil, else literal text.
type Part struct {
	Literal string
	Hole    *Expr
}

// CompileTemplate checks each hole of the text.
func CompileTemplate(source string) (*Template, error) {
	template := &Template{source: source}
	for rest := source; rest != ""; {
		literal, inside, opened := strings.Cut(rest, "{{")
		// In {{{ x }}} the outer braces are text, as in a JSON object around a hole.
		for opened && strings.HasPrefix(inside, "{") {
			literal, inside = literal+"{", inside[1:]
		}
		if literal != "" {
			template.parts = append(template.parts, Part{Literal: literal})
		}
		if !opened {
			break
		}
		end := holeEnd(inside)
		if end < 0 {
			return nil, errors.New(`a {{ is never closed; end the expression with }}, or write {{ "{{" }} for the braces themselves`)
		}
		hole, err := Compile(strings.TrimSpace(inside[:end]))
		if err == nil {
			err = hole.MustBe(String, Int, Decimal, Bool, Time, Duration, Bytes)
		}
		if err != nil {
			return nil, err
		}
		template.parts = append(template.parts, Part{Hole: hole})
		rest = inside[end+len("}}"):]
	}
	return template, nil
}

// holeEnd finds the }} that is in no string and closes no map, or returns -1.
func holeEnd(text string) int {
	for at, depth := 0, 0; ; {
		match := token.FindStringIndex(text[at:])
		if match == nil {
			return -1
		}
		start := at + match[0]
		at += match[1]
		switch {
		case depth == 0 && strings.HasPrefix(text[start:], "}}"):
			return start
		case text[start] == '{':
			depth++
		case text[start] == '}':
			depth = max(depth-1, 0)
		}
	}
}

// UnmarshalText compiles the text.
func (t *Template) UnmarshalText(text []byte) error {
	compiled, err := CompileTemplate(string(text))
	if err != nil {
		return err
	}
	*t = *compiled
	return nil
}

// String returns the source.
func (t *Template) String() string { return t.source }

// Parts returns the pieces in order. The caller must not change them.
func (t *Template) Parts() []Part { return t.parts }

// Render fills the holes, and escapes nothing. A null hole is an error.
func (t *Template) Render(s *Scope) (string, error) {
	if len(t.parts) == 1 && t.parts[0].Hole == nil {
		return t.source, nil
	}
	var out strings.Builder
	for _, part := range t.parts {
		if part.Hole == nil {
			out.WriteString(part.Literal)
			continue
		}
		text, err := part.Hole.Text(s)
		if err != nil {
			return "", err
		}
		out.WriteString(text)
	}
	return out.String(), nil
}
