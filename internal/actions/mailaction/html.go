package mailaction

import (
	"errors"
	"fmt"
	"html/template"
	"io"
	"regexp"
	"strings"

	"hookonce/internal/expr"
)

// comment finds what html/template would strip, although Outlook reads it.
var comment = regexp.MustCompile(`(?s)<!--\[.*?-->|<!--<!\[.*?-->`)

// HTML is a page with {{ }} holes, each escaped for its place: text, attribute, URL or style.
type HTML struct {
	page *template.Template
	// slots are what the page's numbered actions show: a hole, or a comment as it was written.
	slots []expr.Part
}

// UnmarshalText compiles the page.
func (h *HTML) UnmarshalText(text []byte) error {
	source, err := expr.CompileTemplate(string(text))
	if err != nil {
		return err
	}
	slot := func(part expr.Part) string {
		h.slots = append(h.slots, part)
		return fmt.Sprintf("\x00index . %d\x01", len(h.slots)-1)
	}
	var page strings.Builder
	for _, part := range source.Parts() {
		if part.Hole != nil {
			page.WriteString(slot(part))
		}
		page.WriteString(comment.ReplaceAllStringFunc(part.Literal, func(text string) string { return slot(expr.Part{Literal: text}) }))
	}
	if h.page, err = template.New("html").Delims("\x00", "\x01").Parse(page.String()); err == nil {
		err = h.page.Execute(io.Discard, make([]string, len(h.slots)))
	}
	if err != nil {
		return errors.New("the HTML is malformed, so its holes cannot be escaped; close each tag, quote and comment")
	}
	return nil
}

func (h *HTML) render(scope *expr.Scope) (string, error) {
	values := make([]any, len(h.slots))
	for i, each := range h.slots {
		if each.Hole == nil {
			values[i] = template.HTML(each.Literal) //nolint:gosec // written in the configuration, not taken from a notice
			continue
		}
		text, err := each.Hole.Text(scope)
		if err != nil {
			return "", err
		}
		values[i] = text
	}
	var out strings.Builder
	err := h.page.Execute(&out, values)
	return out.String(), err
}
