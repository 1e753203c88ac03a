// Package setting has the value types of hookonce.yaml, and the error that points at a place in it.
package setting

import (
	"errors"
	"fmt"
	"strings"
)

// Problem is a mistake in the configuration. Package config turns its path into a file and line.
type Problem struct {
	Path    []string // keys from the top; a list's index is its decimal text
	Message string   // the cause and the remedy
}

func (p *Problem) Error() string {
	if len(p.Path) == 0 {
		return p.Message
	}
	return strings.Join(p.Path, ".") + ": " + p.Message
}

// Bad reports a mistake in the value of key.
func Bad(key, message string) error { return &Problem{Path: []string{key}, Message: message} }

// Under places err, and each error joined in it, below path. It returns nil for nil.
func Under(err error, path ...string) error {
	var placed []error
	for _, problem := range Problems(err) {
		placed = append(placed, &Problem{Path: append(path[:len(path):len(path)], problem.Path...), Message: problem.Message})
	}
	return errors.Join(placed...)
}

// Item places err below the list entry key[index].
func Item(err error, key string, index int) error { return Under(err, key, fmt.Sprint(index)) }

// Problems lists the errors joined in err. One that is no Problem gets an empty path.
func Problems(err error) []*Problem {
	if err == nil {
		return nil
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var all []*Problem
		for _, each := range joined.Unwrap() {
			all = append(all, Problems(each)...)
		}
		return all
	}
	if problem, ok := errors.AsType[*Problem](err); ok {
		if inner := errors.Unwrap(err); inner != nil {
			return Problems(inner)
		}
		return []*Problem{problem}
	}
	return []*Problem{{Message: err.Error()}}
}
