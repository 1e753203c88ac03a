package expr

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"
)

// override stands in for a function of CEL that knows no decimals.
// A nil result leaves the call to CEL, with the arguments as they are then.
type override func(args []ref.Val) ref.Val

var overrides = map[string]override{
	operators.Add:               arithmetic(exact.Add),
	operators.Subtract:          arithmetic(exact.Sub),
	operators.Multiply:          arithmetic(exact.Mul),
	operators.Modulo:            arithmetic(wide.Rem),
	operators.Divide:            divide,
	operators.Negate:            onDecimal((*decimal).negated),
	operators.Less:              ordering(func(order int) bool { return order < 0 }),
	operators.LessEquals:        ordering(func(order int) bool { return order <= 0 }),
	operators.Greater:           ordering(func(order int) bool { return order > 0 }),
	operators.GreaterEquals:     ordering(func(order int) bool { return order >= 0 }),
	operators.Equals:            func(args []ref.Val) ref.Val { return equal(args[0], args[1]) },
	operators.NotEquals:         notEqual,
	operators.In:                member,
	overloads.TypeConvertInt:    conversion(types.IntType),
	overloads.TypeConvertUint:   conversion(types.UintType),
	overloads.TypeConvertString: conversion(types.StringType),
	"distinct":                  distinct,
	"sort":                      sortByKeys,
	"@sortByAssociatedKeys":     sortByKeys,
	"format":                    formatDecimals,
}

// exactCalls puts the overrides into a program, and reads each number literal once.
func exactCalls(env *cel.Env) interpreter.InterpretableDecoratorV2 {
	return func(node interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
		call, ok := node.(interpreter.InterpretableCall)
		if !ok {
			return node, nil
		}
		if call.Function() == literalFunction {
			if text, ok := call.Args()[0].(interpreter.InterpretableConst); ok {
				number, err := numberLiteral([]ref.Val{text.Value()})
				return interpreter.NewConstValue(call.ID(), number), err
			}
		}
		first, ok := overrides[call.Function()]
		if !ok {
			return node, nil
		}
		bindings, err := env.Functions()[call.Function()].Bindings()
		if err != nil {
			return nil, fmt.Errorf("bind %s: %w", call.Function(), err)
		}
		exact := &exactCall{InterpretableCall: call, args: call.Args(), first: first}
		for _, binding := range bindings {
			if binding.Operator == call.Function() {
				exact.standard = binding
			}
		}
		return exact, nil
	}
}

type exactCall struct {
	interpreter.InterpretableCall
	args     []interpreter.InterpretableV2
	first    override
	standard *functions.Overload
}

func (c *exactCall) Eval(vars interpreter.Activation) ref.Val {
	return interpreter.EvalActivation(vars, c.Exec)
}

func (c *exactCall) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	args := make([]ref.Val, len(c.args))
	for i, arg := range c.args {
		if args[i] = arg.Exec(frame); types.IsError(args[i]) {
			return args[i]
		}
	}
	result := c.first(args)
	if result == nil {
		result = c.callStandard(args)
	}
	if costs := frame.CostTracker(); costs != nil {
		costs.EvalVarArgs(frame, c.ID(), c, args, result)
	}
	return result
}

func (c *exactCall) callStandard(args []ref.Val) ref.Val {
	switch standard := c.standard; {
	case standard.OperandTrait != 0 && !args[0].Type().HasTrait(standard.OperandTrait):
		return types.WrapErr(errKinds)
	case len(args) == 1 && standard.Unary != nil:
		return standard.Unary(args[0])
	case len(args) == 2 && standard.Binary != nil:
		return standard.Binary(args[0], args[1])
	default:
		return standard.Function(args...)
	}
}

func onDecimal(run func(*decimal) ref.Val) override {
	return func(args []ref.Val) ref.Val {
		if number, ok := args[0].(*decimal); ok {
			return run(number)
		}
		return nil
	}
}

func conversion(to ref.Type) override {
	return onDecimal(func(number *decimal) ref.Val { return number.ConvertToType(to) })
}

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
func equal(a, b ref.Val) ref.Val {
	switch left := a.(type) {
	case traits.Lister:
		right, ok := b.(traits.Lister)
		return equalMembers(ok && left.Size() == right.Size(), func(yield func(a, b ref.Val) bool) {
			for i := range size(left) {
				if !yield(left.Get(i), right.Get(i)) {
					return
				}
			}
		})
	case traits.Mapper:
		right, ok := b.(traits.Mapper)
		return equalMembers(ok && left.Size() == right.Size(), func(yield func(a, b ref.Val) bool) {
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

func equalMembers(sameSize bool, pairs func(yield func(a, b ref.Val) bool)) ref.Val {
	if !sameSize {
		return types.False
	}
	for a, b := range pairs {
		if b == nil {
			return types.False
		}
		if same := equal(a, b); same != types.True {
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
		key, err := appendIdentity(nil, valueOf(item))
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
func appendIdentity(out []byte, value Value) ([]byte, error) {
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
			if out, err = appendIdentity(out, item); err != nil {
				return nil, err
			}
		}
		return append(out, ']'), nil
	case Map:
		out = append(out, '{')
		for _, entry := range sortedEntries(value.val) {
			if out, err = appendIdentity(strconv.AppendQuote(out, entry.name), entry.value); err != nil {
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
