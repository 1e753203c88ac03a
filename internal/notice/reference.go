package notice

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// maxText keeps a reference far below the size that a Postgres index entry allows.
	maxText     = 255
	keptPrefix  = 64
	digestLabel = "sha256:"
	hashedMark  = "~" + digestLabel
)

var partEscaper = strings.NewReplacer(`\`, `\\`, ":", `\:`)

// Reference makes a storable reference from a sender's id, or from the parts of a composite one.
// An ordinary id stays as it is. For one count of parts, different parts never give the same result.
func Reference(parts ...string) string {
	if len(parts) == 1 {
		return Label(parts[0])
	}
	escaped := make([]string, len(parts))
	for i, part := range parts {
		escaped[i] = partEscaper.Replace(part)
	}
	return Label(strings.Join(escaped, ":"))
}

// DigestReference is the reference of a notice that has no id of its own.
func DigestReference(body []byte) string {
	sum := sha256.Sum256(body)
	return digestLabel + hex.EncodeToString(sum[:])
}

// Label makes a sender's text fit for an index, a log and a terminal. Text that is too long or not
// printable keeps a readable start and ends in a hash of the whole, so it stays distinct.
func Label(text string) string {
	if len(text) <= maxText && utf8.ValidString(text) &&
		!strings.ContainsFunc(text, unprintable) && !strings.Contains(text, hashedMark) {
		return text
	}
	start := strings.Map(func(r rune) rune {
		if unprintable(r) {
			return '?'
		}
		return r
	}, strings.ToValidUTF8(text[:min(len(text), keptPrefix)], "?"))
	sum := sha256.Sum256([]byte(text))
	return start + hashedMark + hex.EncodeToString(sum[:])
}

// unprintable uses only properties that Unicode has frozen: a newer table must not change a reference.
func unprintable(r rune) bool { return unicode.IsControl(r) }
