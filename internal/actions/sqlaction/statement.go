package sqlaction

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// noRowMark is a setting that does not exist. Reading it is how plain SQL raises an error that we can
// recognise, whatever the server's language, without a function of ours in the database.
const noRowMark = "hookonce.no_row_changed"

var (
	writeVerbs   = []string{"INSERT", "UPDATE", "DELETE", "MERGE"}
	queryVerbs   = []string{"SELECT", "VALUES", "TABLE", "(", "INSERT", "UPDATE", "DELETE"}
	controlVerbs = []string{"BEGIN", "START", "COMMIT", "END", "ROLLBACK", "ABORT", "SAVEPOINT", "RELEASE", "PREPARE"}
	sessionVerbs = []string{"RESET", "DISCARD", "DEALLOCATE", "EXECUTE", "LISTEN", "UNLISTEN", "LOAD", "COPY", "DECLARE"}
	ownSettings  = []string{"SYNCHRONOUS_COMMIT", "IDLE_IN_TRANSACTION_SESSION_TIMEOUT"}

	errControl = errors.New("transaction control is not allowed, as all statements and the receipt share one transaction; remove it")
	errWith    = errors.New("cannot read the WITH clause; write WITH name AS (query), ... and then the statement")
)

// statement is a configured statement, ready to be sent.
type statement struct {
	verb   string
	params []string // the argument behind each $n
	// guarded fails on the server unless the statement changes a row, so the commit can be sent along with it.
	guarded string
	// stepwise is sent when the commit waits for our check: as written, wherever the command tag can tell.
	stepwise   string
	countByTag bool
	// oneTrip means that the statement cannot end the transaction, and that guarded is all the check it needs.
	oneTrip bool
}

func (s *statement) isQuery() bool { return slices.Contains(queryVerbs, s.verb) }

func compile(config Statement, isArg func(name string) bool) (*statement, error) {
	tokens, err := lex(config.SQL, isArg)
	if err != nil {
		return nil, err
	}
	for len(tokens) > 0 && tokens[len(tokens)-1].is(";") {
		tokens = tokens[:len(tokens)-1]
	}
	if err := refuseUnsafe(tokens); err != nil {
		return nil, err
	}
	text, params := numberArguments(config.SQL, tokens)
	if tokens, err = lex(text, func(string) bool { return false }); err != nil {
		return nil, err
	}
	parsed, err := parseQuery(tokens)
	if err != nil {
		return nil, err
	}
	compiled := &statement{verb: parsed.main[0].text, params: params, guarded: text, stepwise: text}
	compiled.oneTrip = compiled.isQuery()
	switch {
	case config.Optional, !parsed.mainWrites() && len(parsed.writes) == 0:
	case compiled.verb == "MERGE", len(parsed.writes) == 0 && mayRecheckSubquery(tokens):
		compiled.countByTag, compiled.oneTrip = true, false
	case len(parsed.writes) == 0:
		compiled.guarded, compiled.countByTag = parsed.guard(text), true
	default:
		compiled.guarded = parsed.guard(text)
		compiled.stepwise = compiled.guarded
	}
	return compiled, nil
}

// mayRecheckSubquery finds a statement whose meaning the guard could change. When a row turns out to have
// been updated meanwhile, Postgres runs a subquery again inside WITH, but not outside: a volatile one would act twice.
func mayRecheckSubquery(tokens []token) bool {
	var subquery, waitsForRows bool
	for i, each := range tokens {
		after := func(text string) bool { return i > 0 && tokens[i-1].is(text) }
		subquery = subquery || after("(") && slices.ContainsFunc([]string{"SELECT", "WITH", "VALUES", "TABLE"}, each.is)
		waitsForRows = waitsForRows || each.is("UPDATE") && !after("DO") || each.is("DELETE") || each.is("SHARE")
	}
	return subquery && waitsForRows
}

func refuseUnsafe(tokens []token) error {
	if len(tokens) == 0 {
		return errors.New("the statement is empty; write one, or remove this entry")
	}
	for i, each := range tokens {
		switch {
		case each.is(";"):
			return errors.New("this holds several statements; give each its own entry in the list")
		case each.is("$") && i+1 < len(tokens) && tokens[i+1].kind == word:
			return errors.New("numbered parameters such as $1 are not supported; write @name and give name under args")
		case each.is("{") && i+1 < len(tokens) && tokens[i+1].is("{"):
			return errors.New("a statement has no {{ }} holes; write @name and give name under args")
		}
	}
	switch first := tokens[0]; {
	case slices.ContainsFunc(controlVerbs, first.is), first.is("DO") && slices.ContainsFunc(tokens, endsTransaction):
		return errControl
	case slices.ContainsFunc(sessionVerbs, first.is):
		return fmt.Errorf("%s is not allowed on a connection that jobs share; remove it", first.text)
	case first.is("SET"):
		return refuseSet(tokens[1:])
	}
	return nil
}

// endsTransaction looks into the body of a DO. What it misses, Postgres refuses at run time.
func endsTransaction(body token) bool {
	if body.kind != literal {
		return false
	}
	tokens, _ := lex(body.text, func(string) bool { return false })
	for i := 1; i+1 < len(tokens); i++ {
		if (tokens[i].is("COMMIT") || tokens[i].is("ROLLBACK")) && (tokens[i+1].is(";") || tokens[i+1].is("AND")) &&
			slices.ContainsFunc([]string{";", "BEGIN", "THEN", "ELSE", "LOOP"}, tokens[i-1].is) {
			return true
		}
	}
	return false
}

func refuseSet(rest []token) error {
	switch {
	case slices.ContainsFunc(rest, func(t token) bool { return t.is("TRANSACTION") }):
		return errControl
	case len(rest) < 2 || !rest[0].is("LOCAL") && !rest[0].is("CONSTRAINTS"):
		return errors.New("SET would outlast the job on a connection that jobs share; write SET LOCAL")
	case slices.Contains(ownSettings, strings.ToUpper(rest[1].text)):
		return errors.New("hookonce sets this itself, to keep the receipt safe; remove the statement")
	}
	return nil
}

// numberArguments gives each use of an argument a parameter of its own, so that each gets the type of its place.
func numberArguments(sql string, tokens []token) (text string, params []string) {
	var out strings.Builder
	from := tokens[0].start
	for i, each := range tokens {
		if each.kind != argument {
			continue
		}
		params = append(params, each.text)
		out.WriteString(sql[from:each.start])
		if i > 0 && tokens[i-1].kind == word && tokens[i-1].end == each.start {
			out.WriteByte(' ')
		}
		out.WriteString("$" + strconv.Itoa(len(params)))
		if onlyTestedForNull(tokens, i) {
			out.WriteString("::text")
		}
		from = each.end
	}
	out.WriteString(sql[from:tokens[len(tokens)-1].end])
	return out.String(), params
}

// onlyTestedForNull finds `@name IS [NOT] NULL`, from which Postgres can infer no type.
func onlyTestedForNull(tokens []token, at int) bool {
	rest := tokens[at+1:]
	if at == 0 || len(rest) < 2 || !rest[0].is("IS") {
		return false
	}
	return (rest[1].is("NULL") || len(rest) > 2 && rest[1].is("NOT") && rest[2].is("NULL")) &&
		slices.ContainsFunc([]string{"(", ",", "WHERE", "AND", "OR", "NOT", "WHEN", "SELECT"}, tokens[at-1].is)
}

// query is a statement split at the end of its WITH clause.
type query struct {
	with   []token
	writes []write // the WITH queries that write
	main   []token
}

type write struct {
	name token
	body []token
}

func (q query) mainWrites() bool { return slices.ContainsFunc(writeVerbs, q.main[0].is) }

func parseQuery(tokens []token) (query, error) {
	for len(tokens) > 2 && tokens[0].is("(") && afterParens(tokens, 0) == len(tokens) {
		tokens = tokens[1 : len(tokens)-1]
	}
	if !tokens[0].is("WITH") {
		return query{main: tokens}, nil
	}
	var parsed query
	at := 1
	is := func(text string) bool { return at >= 0 && at < len(tokens) && tokens[at].is(text) }
	if is("RECURSIVE") {
		at++
	}
	for {
		name := at
		for at = afterWord(tokens, at, "AS"); is("NOT") || is("MATERIALIZED"); {
			at++
		}
		if !is("(") {
			return query{}, errWith
		}
		open := at
		if at = afterParens(tokens, open); at < open+3 {
			return query{}, errWith
		}
		body := tokens[open+1 : at-1]
		inner, err := parseQuery(body)
		if err != nil {
			return query{}, err
		}
		if inner.mainWrites() {
			parsed.writes = append(parsed.writes, write{name: tokens[name], body: inner.main})
		}
		if is("SEARCH") {
			at = afterWord(tokens, at, "SET") + 1
		}
		if is("CYCLE") {
			at = afterWord(tokens, at, "USING") + 1
		}
		if at <= open || at >= len(tokens) {
			return query{}, errWith
		}
		if !is(",") {
			parsed.with, parsed.main = tokens[:at], tokens[at:]
			return parsed, nil
		}
		at++
	}
}

// guard rewrites the statement so that it fails unless one of its writes changes a row. The main query
// becomes the last WITH query, and is still run first and to its end.
func (q query) guard(text string) string {
	var out strings.Builder
	changed := "(SELECT count(*) FROM hookonce_main)"
	if !q.mainWrites() {
		changed += " * 0"
	}
	if len(q.with) == 0 {
		out.WriteString("WITH ")
	} else {
		from := q.with[0].start
		for _, each := range q.writes {
			end := each.body[len(each.body)-1].end
			out.WriteString(text[from:end] + missingReturning(each.body))
			changed += " + (SELECT count(*) FROM " + text[each.name.start:each.name.end] + ")"
			from = end
		}
		out.WriteString(text[from:q.with[len(q.with)-1].end] + ", ")
	}
	out.WriteString("hookonce_main AS MATERIALIZED (" + text[q.main[0].start:q.main[len(q.main)-1].end])
	if q.mainWrites() {
		out.WriteString(missingReturning(q.main))
	}
	out.WriteString(") SELECT pg_catalog.current_setting('" + noRowMark + "') WHERE ")
	if len(q.writes) == 0 {
		return out.String() + "NOT EXISTS (SELECT FROM hookonce_main)"
	}
	return out.String() + changed + " = 0"
}

// missingReturning names no column, so it needs no SELECT grant and brings in no row security policy.
func missingReturning(write []token) string {
	if afterWord(write, 0, "RETURNING") < 0 {
		return " RETURNING 1"
	}
	return ""
}
