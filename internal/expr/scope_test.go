package expr_test

import (
	"bytes"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"hookonce/internal/expr"
	"hookonce/internal/notice"
)

func fieldText(t *testing.T, scope *expr.Scope, path ...string) string {
	t.Helper()
	value, found := scope.Field(path...)
	require.True(t, found)
	text, err := value.Text()
	require.NoError(t, err)
	return text
}

func TestUnreadableJSON(t *testing.T) {
	t.Parallel()
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for _, body := range []string{"", " ", `{"id":"hunter2"`, `{"id":1}x`, `{"id":01}`, `{"id":"\x"}`, `{"id":1,}`, nested(10_001)} {
		scope := scopeOf(body)
		require.ErrorContains(t, scope.Err(), "not valid JSON")
		require.NotContains(t, scope.Err().Error(), "hunter2")
		_, found := scope.Field("id")
		require.False(t, found)
	}
	require.NoError(t, scopeOf(nested(10_000)).Err())
}

func TestField(t *testing.T) {
	t.Parallel()
	scope := scopeOf("\ufeff \n" + `{"id":"first","a":{"b":"\"}\\","none":null},"i\u0064":"last"}` + "\r\n")
	// Enough lookups to pass from searching to the table.
	for range 20 {
		require.Equal(t, "last", fieldText(t, scope, "id"))
		require.Equal(t, `"}\`, fieldText(t, scope, "a", "b"))
		_, found := scope.Field("id", "deeper")
		require.False(t, found)
	}
	null, found := scope.Field("a", "none")
	require.True(t, found)
	require.True(t, null.IsNull())
	_, err := null.Text()
	require.ErrorContains(t, err, "null")

	got, err := evalJSON(scope, `[body.id + "", size(body)]`)
	require.NoError(t, err)
	require.JSONEq(t, `["last",2]`, got)
}

func TestKinds(t *testing.T) {
	t.Parallel()
	value, err := expr.MustCompile(`[null, true, 1, 1.0, "", b"", timestamp(0), duration("1s"), body.tags, body, body.id, 1u]`).Eval(scopeOf(order))
	require.NoError(t, err)
	var kinds []expr.Kind
	for item := range value.Items() {
		kinds = append(kinds, item.Kind())
	}
	require.Equal(t, []expr.Kind{
		expr.Null, expr.Bool, expr.Int, expr.Decimal, expr.String, expr.Bytes, expr.Time, expr.Duration, expr.List, expr.Map, expr.Decimal, expr.Int,
	}, kinds)
	require.Nil(t, value.Raw())
}

func TestItemsKeepTheirExactBytes(t *testing.T) {
	t.Parallel()
	root, _ := scopeOf(`[ {"a" : 1.0} ,[ "]" ],3]`).Field()
	items := slices.Collect(root.Items())
	require.Len(t, items, 3)
	require.Equal(t, []string{`{"a" : 1.0}`, `[ "]" ]`, ""}, []string{string(items[0].Raw()), string(items[1].Raw()), string(items[2].Raw())})
}

func TestBrokenTextStaysDistinct(t *testing.T) {
	t.Parallel()
	seen := map[string]bool{}
	for _, id := range []string{`\ud800`, `\ud801`, `\udc00`, `\ud800\u0041`, `\ufffd`, "\xff", "\xfe", `\u00ff`, `\ud83d\ude00`, `\u0000`, ""} {
		text := fieldText(t, scopeOf(`{"id":"`+id+`"}`), "id")
		require.False(t, seen[text], id)
		seen[text] = true
	}
	require.True(t, seen["😀"])

	got, err := evalJSON(scopeOf(`{"id":"a\ud800"}`), "body.id")
	require.NoError(t, err)
	require.Equal(t, `"a\ud800"`, got)
	_, err = evalJSON(scopeOf("{\"id\":\"\xff\"}"), "body")
	require.ErrorContains(t, err, "not valid UTF-8")
}

func TestForms(t *testing.T) {
	t.Parallel()
	form := func(format notice.Format, body string) *expr.Scope {
		return expr.NewScope(&notice.Notice{Format: format, Body: []byte(body)})
	}
	got, err := evalJSON(form(notice.Form, `To=%2B1+2&n=1&n=2&flag&&a[b]="x";y%5C`), "body")
	require.NoError(t, err)
	require.JSONEq(t, `{"To":"+1 2","n":["1","2"],"flag":"","a[b]":"\"x\";y\\"}`, got)
	require.Equal(t, "\xe9", fieldText(t, form(notice.Form, "name=%E9"), "name"))
	require.Equal(t, "1.50", fieldText(t, form(notice.FormPayload, "x=1&payload="+url.QueryEscape(`{"a":1.50}`)), "a"))

	require.NoError(t, form(notice.Form, "").Err())
	require.ErrorContains(t, form(notice.Form, "a=%zz").Err(), "not a valid form")
	require.ErrorContains(t, form(notice.Form, strings.Repeat("a&", 100_000)).Err(), "100000 fields")
	for _, body := range []string{"a=1", "payload={", "payload=1&payload=2"} {
		require.ErrorContains(t, form(notice.FormPayload, body).Err(), "`payload`")
	}
}

// rebuilt has CEL read and copy the top of the body, so that the result does not come from its raw bytes.
var rebuilt = expr.MustCompile(`type(body) == map ? dyn(body.transformMap(k, v, v)) : type(body) == list ? dyn(body.map(v, v)) : body`)

func FuzzBodyAgreesWithStandardLibrary(f *testing.F) {
	for _, seed := range []string{order, `[1, "a\\", {"b":[]} ,null]`, `{"a":1,"\u0061":2}`, `"\ud83d\ude00\ud800\n"`, `-0`, `{"a":`, "\"\xff\""} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		scope := scopeOf(string(body))
		body = bytes.TrimPrefix(body, []byte("\ufeff"))
		require.Equal(t, json.Valid(body), scope.Err() == nil)
		if scope.Err() != nil {
			return
		}
		value, err := rebuilt.Eval(scope)
		require.NoError(t, err)
		out, err := value.AppendJSON(nil)
		// The standard library merges the names that differ only in a lone surrogate.
		if !utf8.Valid(body) || value.Kind() == expr.Map && bytes.Contains(bytes.ToLower(body), []byte(`\ud`)) {
			return
		}
		require.NoError(t, err)
		read := func(document []byte) (tree any) {
			decoder := json.NewDecoder(bytes.NewReader(document))
			decoder.UseNumber()
			require.NoError(t, decoder.Decode(&tree))
			return tree
		}
		require.Equal(t, read(body), read(out))
	})
}
