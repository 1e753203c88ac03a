// Package secret keeps secrets out of the configuration file: the file only says where each one is.
package secret

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"time"
)

// rereadAfter bounds how long a rotated file goes unnoticed.
const rereadAfter = time.Second

var refPattern = regexp.MustCompile(`^(env:[A-Za-z_][A-Za-z0-9_]*|file:.+)$`)

// Ref says where a secret is: env:NAME or file:PATH. It is safe to print.
type Ref string

// IsRef reports whether text has the form of a Ref.
func IsRef(text string) bool { return refPattern.MatchString(text) }

// UnmarshalText refuses a literal secret, without repeating it.
func (r *Ref) UnmarshalText(text []byte) error {
	if !IsRef(string(text)) {
		return errors.New("a secret must not stand in this file; put it in a variable or a file, and write env:NAME or file:PATH")
	}
	*r = Ref(text)
	return nil
}

// Open reads the secret. A missing or empty one is an error.
func (r Ref) Open() (*Value, error) {
	// A Ref made by conversion may be a secret itself, which the error of a read would quote as a path.
	if !IsRef(string(r)) {
		return nil, errors.New("no place is given for a secret; write env:NAME or file:PATH")
	}
	text, err := r.read()
	if err != nil {
		return nil, err
	}
	value := &Value{ref: r}
	value.last.Store(&reading{text: text, at: time.Now()})
	return value, nil
}

// OpenText reads a setting that is either a secret's place or plain text. The result gives its current value.
func OpenText(text string) (func() string, error) {
	if !IsRef(text) {
		return func() string { return text }, nil
	}
	value, err := Ref(text).Open()
	if err != nil {
		return nil, err
	}
	return value.Reveal, nil
}

func (r Ref) read() (string, error) {
	if name, ok := strings.CutPrefix(string(r), "env:"); ok {
		text := os.Getenv(name)
		if strings.TrimSpace(text) == "" {
			return "", fmt.Errorf("the variable %s is empty or not set; set it to the secret", name)
		}
		return text, nil
	}
	path := strings.TrimPrefix(string(r), "file:")
	content, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("cannot read the secret: %w; check the path and its permissions", err)
	}
	// Editors and `echo` add a byte order mark or a line end that is no part of the secret.
	text := strings.TrimRight(strings.TrimPrefix(string(content), "\ufeff"), "\r\n")
	if strings.TrimSpace(text) == "" {
		return "", fmt.Errorf("the file %s is empty; write the secret into it", path)
	}
	return text, nil
}

// Value is an opened secret. It prints as its Ref, never as its content.
type Value struct {
	ref  Ref
	last atomic.Pointer[reading]
}

type reading struct {
	text string
	at   time.Time
}

// Reveal returns the current content. A file is read again once a second, so rotation needs no restart;
// while it is missing or empty, as in the middle of a rewrite, the last content stands.
func (v *Value) Reveal() string {
	last := v.last.Load()
	if !strings.HasPrefix(string(v.ref), "file:") || time.Since(last.at) < rereadAfter {
		return last.text
	}
	text, err := v.ref.read()
	if err != nil {
		text = last.text
	}
	v.last.Store(&reading{text: text, at: time.Now()})
	return text
}

func (v *Value) String() string { return string(v.ref) }
