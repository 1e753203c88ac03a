package expr

import (
	"bytes"
	"iter"
	"reflect"
	"slices"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

const (
	// cheapValue is the length up to which reading a single value again costs less than keeping it.
	cheapValue = 64
	// cheapSearches is how often an object is searched name by name before it gets a table.
	cheapSearches = 8
	usualSpans    = 32
)

// container is a JSON list or object that finds its members on first use, and reads each only when asked.
type container struct {
	raw   []byte
	spans []span
	kept  []ref.Val // by span; what is kept is never scanned twice
}

func (c *container) index() []span {
	if c.spans == nil {
		c.spans = slices.AppendSeq(make([]span, 0, min(usualSpans, len(c.raw)/2)), spans(c.raw))
	}
	return c.spans
}

func (c *container) bytesAt(i int) []byte {
	return c.raw[c.spans[i].start:c.spans[i].end:c.spans[i].end]
}

func (c *container) valueAt(i int) ref.Val {
	raw := c.bytesAt(i)
	if len(raw) <= cheapValue && byteClass[raw[0]] != opening {
		return decode(raw)
	}
	if c.kept == nil {
		c.kept = make([]ref.Val, len(c.spans))
	}
	if c.kept[i] == nil {
		c.kept[i] = decode(raw)
	}
	return c.kept[i]
}

func (c *container) ConvertToNative(reflect.Type) (any, error) { return nil, errConversion }

// IsZeroValue serves optional.ofNonZeroValue.
func (c *container) IsZeroValue() bool { return len(c.index()) == 0 }

type jsonList struct{ container }

func (l *jsonList) Get(index ref.Val) ref.Val {
	i, err := types.GetOrError(index)
	if err != nil || i < 0 || i >= len(l.index()) {
		return types.WrapErr(errIndex)
	}
	return l.valueAt(i)
}

func (l *jsonList) Add(other ref.Val) ref.Val {
	return types.NewRefValList(types.DefaultTypeAdapter, slices.Collect(elements(l))).Add(other)
}

// Value is the list itself, as for an object and a decimal: CEL rebuilds some lists from the Values of their items.
func (l *jsonList) Value() any { return l }

func (l *jsonList) Iterator() traits.Iterator         { return &cursor{count: len(l.index()), at: l.valueAt} }
func (l *jsonList) Size() ref.Val                     { return types.Int(len(l.index())) }
func (l *jsonList) Contains(item ref.Val) ref.Val     { return member([]ref.Val{item, l}) }
func (l *jsonList) Equal(other ref.Val) ref.Val       { return equal(l, other) }
func (l *jsonList) ConvertToType(to ref.Type) ref.Val { return convertOpaque(l, to) }
func (l *jsonList) Type() ref.Type                    { return types.ListType }

// jsonObject lets the last of a repeated name count, as do jsonb and the parsers of most destinations.
type jsonObject struct {
	container
	searches int
	names    []string       // each once, in the order of the document
	places   map[string]int // the span of each name's value
}

func (o *jsonObject) field(name string) (ref.Val, bool) {
	if o.searches++; o.searches > cheapSearches {
		o.tabulate()
		place, found := o.places[name]
		if !found {
			return nil, false
		}
		return o.valueAt(place), true
	}
	for i := len(o.index()) - 2; i >= 0; i -= 2 {
		if spells(o.nameAt(i), name) {
			return o.valueAt(i + 1), true
		}
	}
	return nil, false
}

func spells(inside []byte, name string) bool {
	// An escape is always longer than what it stands for.
	if len(inside) < len(name) {
		return false
	}
	if bytes.IndexByte(inside, '\\') < 0 {
		return string(inside) == name
	}
	return unquote(inside) == name
}

func (o *jsonObject) nameAt(i int) []byte { return o.raw[o.spans[i].start+1 : o.spans[i].end-1] }

func (o *jsonObject) tabulate() []string {
	if o.places != nil {
		return o.names
	}
	o.places = make(map[string]int, len(o.index())/2)
	for i := 0; i < len(o.spans); i += 2 {
		name := unquote(o.nameAt(i))
		if _, repeated := o.places[name]; !repeated {
			o.names = append(o.names, name)
		}
		o.places[name] = i + 1
	}
	return o.names
}

func (o *jsonObject) Find(key ref.Val) (ref.Val, bool) {
	if name, ok := key.(types.String); ok {
		return o.field(string(name))
	}
	return nil, false
}

func (o *jsonObject) Get(key ref.Val) ref.Val {
	if value, found := o.Find(key); found {
		return value
	}
	return types.NewErr("no such key: %v", key)
}

func (o *jsonObject) Contains(key ref.Val) ref.Val {
	_, found := o.Find(key)
	return types.Bool(found)
}

func (o *jsonObject) Iterator() traits.Iterator {
	return &cursor{count: len(o.tabulate()), at: func(i int) ref.Val { return types.String(o.names[i]) }}
}

func (o *jsonObject) Value() any                        { return o }
func (o *jsonObject) Size() ref.Val                     { return types.Int(len(o.tabulate())) }
func (o *jsonObject) Equal(other ref.Val) ref.Val       { return equal(o, other) }
func (o *jsonObject) ConvertToType(to ref.Type) ref.Val { return convertOpaque(o, to) }
func (o *jsonObject) Type() ref.Type                    { return types.MapType }

// cursor is CEL's iterator over a container.
type cursor struct {
	ref.Val     // CEL never uses an iterator as a value
	next, count int
	at          func(i int) ref.Val
}

func (c *cursor) HasNext() ref.Val { return types.Bool(c.next < c.count) }

func (c *cursor) Next() ref.Val {
	c.next++
	return c.at(c.next - 1)
}

// elements yields a list's items or a map's keys.
func elements(of traits.Iterable) iter.Seq[ref.Val] {
	return func(yield func(ref.Val) bool) {
		for each := of.Iterator(); each.HasNext() == types.True; {
			if !yield(each.Next()) {
				return
			}
		}
	}
}

func size(of traits.Sizer) types.Int {
	count, _ := of.Size().(types.Int)
	return count
}
