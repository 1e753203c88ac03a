package expr

import (
	"cmp"
	"slices"
	"strconv"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

const (
	// maxCompareDepth keeps a comparison linear: each level of a body scans all that lies below it.
	maxCompareDepth = 100

	errTooDeep = failure("it compares values that nest deeper than 100 levels; compare their fields instead")
)

func ordering(holds func(order int) bool) override {
	return func(args []ref.Val) ref.Val {
		order, err := compare(args[0], args[1])
		return orError(types.Bool(holds(order)), err)
	}
}

func compare(a, b ref.Val) (int, error) {
	if hasDecimal(a, b) {
		x, y, err := operands(a, b)
		if err != nil {
			return 0, err
		}
		return x.Cmp(y), nil
	}
	if comparer, ok := a.(traits.Comparer); ok {
		if order, ok := comparer.Compare(b).(types.Int); ok {
			return int(order), nil
		}
	}
	return 0, errKinds
}

// equal is CEL's equality, in which 1 equals 1.0 at any depth and in either order.
func equal(a, b ref.Val) ref.Val { return equalAt(0, a, b) }

func equalAt(depth int, a, b ref.Val) ref.Val {
	if depth > maxCompareDepth {
		return types.WrapErr(errTooDeep)
	}
	switch left := a.(type) {
	case traits.Lister:
		right, ok := b.(traits.Lister)
		return equalMembers(depth+1, ok && left.Size() == right.Size(), func(yield func(a, b ref.Val) bool) {
			for i := range size(left) {
				if !yield(left.Get(i), right.Get(i)) {
					return
				}
			}
		})
	case traits.Mapper:
		right, ok := b.(traits.Mapper)
		return equalMembers(depth+1, ok && left.Size() == right.Size(), func(yield func(a, b ref.Val) bool) {
			for key := range elements(left) {
				if other, _ := right.Find(key); !yield(left.Get(key), other) {
					return
				}
			}
		})
	}
	if number, ok := b.(*decimal); ok {
		return number.Equal(a)
	}
	return types.Equal(a, b)
}

func equalMembers(depth int, sameSize bool, pairs func(yield func(a, b ref.Val) bool)) ref.Val {
	if !sameSize {
		return types.False
	}
	for a, b := range pairs {
		if b == nil {
			return types.False
		}
		if same := equalAt(depth, a, b); same != types.True {
			return same
		}
	}
	return types.True
}

func notEqual(args []ref.Val) ref.Val {
	same := equal(args[0], args[1])
	if same, ok := same.(types.Bool); ok {
		return !same
	}
	return same
}

func member(args []ref.Val) ref.Val {
	list, ok := args[1].(traits.Lister)
	if !ok {
		if mapper, ok := args[1].(traits.Mapper); ok {
			return mapper.Contains(args[0])
		}
		return types.WrapErr(errKinds)
	}
	for item := range elements(list) {
		if same := equal(args[0], item); same != types.False {
			return same
		}
	}
	return types.False
}

// distinct keeps the first of equal items, in linear time for single values.
func distinct(args []ref.Val) ref.Val {
	list, ok := args[0].(traits.Lister)
	if !ok {
		return nil
	}
	var kept []ref.Val
	seen := map[string]bool{}
	for item := range elements(list) {
		key, err := appendIdentity(nil, 0, valueOf(item))
		if err != nil {
			return types.WrapErr(err)
		}
		if !seen[string(key)] {
			seen[string(key)] = true
			kept = append(kept, item)
		}
	}
	return types.NewRefValList(types.DefaultTypeAdapter, kept)
}

// appendIdentity writes bytes that are the same exactly for equal values.
func appendIdentity(out []byte, depth int, value Value) ([]byte, error) {
	if depth > maxCompareDepth {
		return nil, errTooDeep
	}
	var err error
	switch kind := value.Kind(); kind {
	case Null:
		return append(out, 'n'), nil
	case Int, Decimal:
		number, err := operand(value.val)
		if err != nil {
			return nil, err
		}
		return append(append(out, '#'), plainText(number)...), nil
	case List:
		out = append(out, '[')
		for item := range value.Items() {
			if out, err = appendIdentity(out, depth+1, item); err != nil {
				return nil, err
			}
		}
		return append(out, ']'), nil
	case Map:
		out = append(out, '{')
		for _, entry := range sortedEntries(value.val) {
			if out, err = appendIdentity(strconv.AppendQuote(out, entry.name), depth+1, entry.value); err != nil {
				return nil, err
			}
		}
		return append(out, '}'), nil
	default:
		text, err := value.Text()
		return strconv.AppendQuote(append(out, 'A'+byte(kind)), text), err
	}
}

// sortByKeys orders the first list by the last, which for sort() is the same one.
func sortByKeys(args []ref.Val) ref.Val {
	items, isList := args[0].(traits.Lister)
	keys, hasKeys := args[len(args)-1].(traits.Lister)
	if !isList || !hasKeys {
		return types.WrapErr(errKinds)
	}
	type keyed struct{ key, item ref.Val }
	pairs := make([]keyed, size(items))
	for i := range size(items) {
		pairs[i] = keyed{keys.Get(i), items.Get(i)}
	}
	var failed error
	slices.SortStableFunc(pairs, func(a, b keyed) int {
		order, err := compare(a.key, b.key)
		failed = cmp.Or(failed, err)
		return order
	})
	sorted := make([]ref.Val, len(pairs))
	for i, pair := range pairs {
		sorted[i] = pair.item
	}
	return orError(types.NewRefValList(types.DefaultTypeAdapter, sorted), failed)
}
