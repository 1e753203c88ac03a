package expr_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"hookonce/internal/expr"
	"hookonce/internal/notice"
)

func TestActionVariablesExistOnlyWhereTheyAreGiven(t *testing.T) {
	t.Parallel()
	scope := expr.NewScope(&notice.Notice{Body: []byte(`{"id":"a"}`)})
	text, err := expr.MustCompile("body.id + effect_key + answer.id").Text(scope.WithEffectKey("b").WithAnswer([]byte(`{"id":"c"}`)))
	require.NoError(t, err)
	require.Equal(t, "abc", text)

	_, err = expr.MustCompile("effect_key").Eval(scope)
	require.ErrorContains(t, err, "only inside an action")
	_, err = expr.MustCompile("answer.id").Eval(scope)
	require.ErrorContains(t, err, "keep and confirm")
	_, err = expr.MustCompile("answer.id").Eval(scope.WithAnswer([]byte("<html>")))
	require.ErrorContains(t, err, "not valid JSON")
}
