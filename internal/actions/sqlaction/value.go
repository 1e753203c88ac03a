package sqlaction

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgconn"

	"hookonce/internal/expr"
	"hookonce/internal/notice"
)

// value is an argument. It is sent as text, which Postgres reads as the type of its place, so numbers stay exact.
type value struct {
	kind expr.Kind
	text []byte // JSON for a list or a map; nil for null
}

func valueOf(result expr.Value) (value, error) {
	switch kind := result.Kind(); kind {
	case expr.Null:
		return value{}, nil
	case expr.List, expr.Map:
		text, err := result.AppendJSON(nil)
		return value{kind: kind, text: text}, err
	default:
		text, err := result.Text()
		return value{kind: kind, text: []byte(text)}, err
	}
}

// shape is as much of a parameter's type as changes how a value is written.
type shape struct {
	array bool
	// output names the output function of the type, or of an array's element. A domain shares its base type's.
	output string
}

const shapesOfTypes = `SELECT own.typoutput = 'array_out'::regproc, coalesce(element.typoutput, own.typoutput)::text
	FROM unnest($1::oid[]) WITH ORDINALITY AS given (id, place)
	JOIN pg_catalog.pg_type own ON own.oid = given.id
	LEFT JOIN pg_catalog.pg_type element ON element.oid = own.typelem AND own.typoutput = 'array_out'::regproc
	ORDER BY place`

// describe asks the server for the shapes of a statement's parameters.
func describe(ctx context.Context, conn *pgconn.PgConn, sql string) ([]shape, error) {
	description, err := conn.Prepare(ctx, "", sql, nil)
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(description.ParamOIDs))
	for i, id := range description.ParamOIDs {
		ids[i] = strconv.FormatUint(uint64(id), 10)
	}
	result := conn.ExecParams(ctx, shapesOfTypes, [][]byte{[]byte("{" + strings.Join(ids, ",") + "}")}, nil, nil, nil).Read()
	shapes := make([]shape, len(ids))
	for i, row := range result.Rows {
		shapes[i] = shape{array: string(row[0]) == "t", output: string(row[1])}
	}
	return shapes, result.Err
}

// smallDecimal bounds the numbers that are worth reading as a whole number.
var smallDecimal = regexp.MustCompile(`^[-\d.]{1,100}([eE][-+]?\d{1,2})?$`)

// maxUnixSeconds is far beyond any date in seconds, and far below today in milliseconds.
const maxUnixSeconds = 100_000_000_000

func (v value) as(to shape) []byte {
	switch {
	case v.kind == expr.Null:
		return nil
	case to.array && v.kind == expr.List:
		list, _ := expr.NewScope(&notice.Notice{Body: v.text}).Field()
		return appendArray(nil, list, shape{output: to.output})
	case to.array:
		return v.text
	}
	switch to.output {
	case "json_out", "jsonb_out":
		return v.asJSON()
	case "byteaout":
		return hex.AppendEncode([]byte(`\x`), v.text)
	case "int2out", "int4out", "int8out":
		if v.kind == expr.Decimal && smallDecimal.Match(v.text) {
			if number, ok := new(big.Rat).SetString(string(v.text)); ok && number.IsInt() {
				return number.Num().Append(nil, 10)
			}
		}
	case "timestamptz_out", "timestamp_out":
		if seconds, err := strconv.ParseInt(string(v.text), 10, 64); err == nil && v.kind == expr.Int && seconds < maxUnixSeconds {
			return time.Unix(seconds, 0).UTC().AppendFormat(nil, time.RFC3339)
		}
	}
	return v.text
}

// asJSON keeps text as text, even if it looks like JSON. Text that is not UTF-8 is left for Postgres to refuse.
func (v value) asJSON() []byte {
	isText := v.kind == expr.String || v.kind == expr.Bytes || v.kind == expr.Time || v.kind == expr.Duration
	if !isText || !utf8.Valid(v.text) {
		return v.text
	}
	text, _ := json.Marshal(string(v.text)) // a string cannot fail
	return text
}

var arrayEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func appendArray(out []byte, list expr.Value, element shape) []byte {
	out = append(out, '{')
	start := len(out)
	for item := range list.Items() {
		if len(out) > start {
			out = append(out, ',')
		}
		switch {
		case item.IsNull():
			out = append(out, "NULL"...)
		case item.Kind() == expr.List && !strings.HasPrefix(element.output, "json"):
			out = appendArray(out, item, element)
		default:
			single, _ := valueOf(item) // the whole list has been encoded once
			out = append(out, `"`+arrayEscaper.Replace(string(single.as(element)))+`"`...)
		}
	}
	return append(out, '}')
}
