package httpaction

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"hookonce/internal/expr"
	"hookonce/internal/notice"
)

// Body is an expression, or a mapping or list of bodies. A nil Body is null.
type Body struct {
	Value  *expr.Expr
	Fields map[string]*Body
	Items  []*Body
}

// UnmarshalYAML reads an expression, a mapping or a list.
func (b *Body) UnmarshalYAML(node *yaml.Node) error {
	switch node.Kind {
	case yaml.MappingNode:
		return node.Load(&b.Fields)
	case yaml.SequenceNode:
		return node.Load(&b.Items)
	default:
		return node.Load(&b.Value)
	}
}

// appendJSON sorts the fields, as a destination may compare a repeat's bytes with the first request's.
func (b *Body) appendJSON(out []byte, scope *expr.Scope) (_ []byte, err error) {
	switch {
	case b == nil:
		return append(out, "null"...), nil
	case b.Value != nil:
		value, err := b.Value.Eval(scope)
		if err != nil {
			return nil, err
		}
		return value.AppendJSON(out)
	case b.Items != nil:
		out = append(out, '[')
		for i, item := range b.Items {
			if i > 0 {
				out = append(out, ',')
			}
			if out, err = item.appendJSON(out, scope); err != nil {
				return nil, err
			}
		}
		return append(out, ']'), nil
	}
	out = append(out, '{')
	for i, name := range slices.Sorted(maps.Keys(b.Fields)) {
		if i > 0 {
			out = append(out, ',')
		}
		quoted, _ := json.Marshal(name) // a string cannot fail
		if out, err = b.Fields[name].appendJSON(append(append(out, quoted...), ':'), scope); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return append(out, '}'), nil
}

// maxFormName bounds the growth of a form, in which each value repeats the names above it.
const maxFormName = 512

func (b *Body) form(scope *expr.Scope) ([]byte, error) {
	document, err := b.appendJSON(nil, scope)
	if err != nil {
		return nil, err
	}
	fields, _ := expr.NewScope(&notice.Notice{Body: document}).Field()
	if fields.Kind() != expr.Map {
		return nil, fmt.Errorf("it gave %s; write an expression that gives a map", fields.Kind())
	}
	var out []byte
	for name, value := range fields.Entries() {
		if out, err = appendField(out, name, value); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// appendField leaves out null, repeats the name for a list of single values, and else nests with brackets.
func appendField(out []byte, name string, value expr.Value) (_ []byte, err error) {
	if len(name) > maxFormName {
		return nil, errors.New("a field's name, with those above it, is over 512 bytes; send this value with json.encode()")
	}
	switch value.Kind() {
	case expr.Null:
	case expr.Map:
		for key, each := range value.Entries() {
			if out, err = appendField(out, name+"["+key+"]", each); err != nil {
				return nil, err
			}
		}
	case expr.List:
		index := 0
		for each := range value.Items() {
			itemName := name
			if each.Kind() == expr.Map || each.Kind() == expr.List {
				itemName = strings.TrimSuffix(name, "[]") + "[" + strconv.Itoa(index) + "]"
			}
			if out, err = appendField(out, itemName, each); err != nil {
				return nil, err
			}
			index++
		}
	default:
		if len(out) > 0 {
			out = append(out, '&')
		}
		text, err := value.Text()
		return append(out, url.QueryEscape(name)+"="+url.QueryEscape(text)...), err
	}
	return out, nil
}
