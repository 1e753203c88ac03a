package sqlaction

import (
	"errors"
	"regexp"
	"strings"
)

type tokenKind uint8

const (
	word     tokenKind = iota // a keyword, a bare name or a number
	quoted                    // a "quoted name"
	literal                   // a string constant of any kind
	argument                  // @name
	symbol                    // any other single character
)

type token struct {
	kind       tokenKind
	text       string // a word in upper case, an argument's name, or what stands between quotes
	start, end int
}

func (t token) is(text string) bool { return (t.kind == word || t.kind == symbol) && t.text == text }

var dollarTag = regexp.MustCompile(`^\$([\pL_][\pL\d_]*)?\$`)

// lex splits sql as Postgres does, leaving out comments. isArg settles `a<@b` and `a@@b`,
// where the @ may also be the end of an operator.
func lex(sql string, isArg func(name string) bool) ([]token, error) {
	var tokens []token
	for at := 0; at < len(sql); {
		rest := sql[at:]
		switch {
		case rest[0] <= ' ':
			at++
		case strings.HasPrefix(rest, "--"):
			at += strings.IndexAny(rest+"\n", "\r\n")
		case strings.HasPrefix(rest, "/*"):
			length := commentLength(rest)
			if length < 0 {
				return nil, errors.New("a /* comment is never closed; add */")
			}
			at += length
		default:
			next := firstToken(rest)
			if next.end < 0 {
				return nil, errors.New("a quote is never closed; add the closing one")
			}
			if next.kind == argument && at > 0 && strings.IndexByte("<@^", sql[at-1]) >= 0 && !isArg(next.text) {
				next = token{kind: symbol, text: "@", end: 1}
			}
			next.start, next.end = at, at+next.end
			tokens = append(tokens, next)
			at = next.end
		}
	}
	return tokens, nil
}

// firstToken reads the token that sql starts with. Its end is negative if a quote stays open.
func firstToken(sql string) token {
	switch first := sql[0]; {
	case first == '\'':
		return quotedToken(literal, sql, 0, false)
	case first == '"':
		return quotedToken(quoted, sql, 0, false)
	case strings.HasPrefix(sql, "E'"), strings.HasPrefix(sql, "e'"):
		return quotedToken(literal, sql, 1, true)
	case first == '$' && dollarTag.MatchString(sql):
		tag := dollarTag.FindString(sql)
		body, _, closed := strings.Cut(sql[len(tag):], tag)
		if !closed {
			return token{end: -1}
		}
		return token{kind: literal, text: body, end: len(body) + 2*len(tag)}
	case first == '@' && len(sql) > 1 && isLetter(sql[1]):
		end := 1 + wordLength(sql[1:])
		return token{kind: argument, text: sql[1:end], end: end}
	case isLetter(first) || isDigit(first):
		end := wordLength(sql)
		return token{kind: word, text: strings.ToUpper(sql[:end]), end: end}
	}
	return token{kind: symbol, text: sql[:1], end: 1}
}

func quotedToken(kind tokenKind, sql string, open int, backslashes bool) token {
	quote := sql[open]
	for at := open + 1; at < len(sql); at++ {
		switch {
		case backslashes && sql[at] == '\\', sql[at] == quote && at+1 < len(sql) && sql[at+1] == quote:
			at++
		case sql[at] == quote:
			single := string(quote)
			return token{kind: kind, text: strings.ReplaceAll(sql[open+1:at], single+single, single), end: at + 1}
		}
	}
	return token{end: -1}
}

// commentLength measures a block comment, which may nest. It is negative if the comment stays open.
func commentLength(sql string) int {
	depth := 0
	for at := 0; at+1 < len(sql); at++ {
		switch sql[at : at+2] {
		case "/*":
			depth++
			at++
		case "*/":
			depth--
			at++
			if depth == 0 {
				return at + 1
			}
		}
	}
	return -1
}

func wordLength(sql string) int {
	length := 0
	for length < len(sql) && (isLetter(sql[length]) || isDigit(sql[length]) || sql[length] == '$') {
		length++
	}
	return length
}

func isLetter(c byte) bool { return c == '_' || c >= 0x80 || 'a' <= c|0x20 && c|0x20 <= 'z' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// afterParens returns the index that follows the parenthesis which closes tokens[open], or -1.
func afterParens(tokens []token, open int) int {
	depth := 0
	for at := open; at < len(tokens); at++ {
		switch {
		case tokens[at].is("("):
			depth++
		case tokens[at].is(")"):
			if depth--; depth == 0 {
				return at + 1
			}
		}
	}
	return -1
}

// afterWord returns the index that follows the first keyword outside parentheses, from index from on, or -1.
func afterWord(tokens []token, from int, keyword string) int {
	for at := from; at >= 0 && at < len(tokens); {
		switch {
		case tokens[at].is(keyword):
			return at + 1
		case tokens[at].is("("):
			at = afterParens(tokens, at)
		default:
			at++
		}
	}
	return -1
}
