package expr_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"hookonce/internal/expr"
	"hookonce/internal/notice"
)

// typical is 1.5 KB in the shape of a payment event.
var typical = `{"id":"evt_3MtwBwLkdIwHu7ix28a3tqPa","created":1680064028,"data":{"object":{"id":"pi_1","amount":19.99,"currency":"usd",` +
	strings.Repeat(`"payment_method":"pm_1MtwBwLkdIwHu7ix","capturable":0,"review":null,"options":{"card":["any"]},`, 14) +
	`"live":false}},"type":"payment_intent.succeeded"}`

func BenchmarkReceive(b *testing.B) {
	for name, body := range map[string]string{
		"1.5KB": typical,
		"25MB":  `{"id":"a","created":1,"type":"b","data":` + listBody(580_000) + `}`,
	} {
		b.Run(name, func(b *testing.B) {
			n := &notice.Notice{Body: []byte(body)}
			b.SetBytes(int64(len(body)))
			b.ReportAllocs()
			for b.Loop() {
				scope := expr.NewScope(n)
				for _, field := range []string{"id", "type", "created"} {
					if _, found := scope.Field(field); !found {
						b.Fatal(scope.Err())
					}
				}
			}
		})
	}
}

// BenchmarkEval leaves out the first scan of the body.
func BenchmarkEval(b *testing.B) {
	for _, source := range []string{`body.data.object.id`, `headers["x-shop"]`, `body.data.object.currency == "usd"`, `body.data.object.amount * 100`} {
		b.Run(source, func(b *testing.B) {
			compiled, scope := expr.MustCompile(source), scopeOf(typical)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := compiled.Eval(scope); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkLoop(b *testing.B) {
	compiled := expr.MustCompile(`body.items.filter(i, i.currency == body.currency).map(i, i.id)`)
	for _, count := range []int{5_000, 50_000, 500_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			n := &notice.Notice{Body: []byte(listBody(count))}
			b.ReportAllocs()
			for b.Loop() {
				_, err := compiled.Eval(expr.NewScope(n))
				require.NoError(b, err)
			}
		})
	}
}
