package expr

import (
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

const (
	errNoEffectKey = failure("effect_key exists only inside an action; use reference, or a field of the body")
	errNoAnswer    = failure("answer exists only in an http action's keep and confirm; the notice is body")
	errAnswerBody  = failure("the answer is not valid JSON, or is too large; ask for a short JSON document")
)

// WithEffectKey returns a copy of the scope in which `effect_key` is known.
func (s *Scope) WithEffectKey(key string) *Scope {
	extended := *s
	extended.effectKey = key
	return &extended
}

// WithAnswer returns a copy of the scope in which `answer` is the JSON that a destination sent.
func (s *Scope) WithAnswer(body []byte) *Scope {
	extended := *s
	var ok bool
	if extended.answer, ok = parseJSON(body); !ok {
		extended.answer = types.WrapErr(errAnswerBody)
	}
	return &extended
}

func (s *Scope) actionVariable(name string) ref.Val {
	switch {
	case name == "effect_key" && s.effectKey == "":
		return types.WrapErr(errNoEffectKey)
	case name == "effect_key":
		return types.String(s.effectKey)
	case name == "answer" && s.answer == nil:
		return types.WrapErr(errNoAnswer)
	case name == "answer":
		return s.answer
	}
	return nil
}
