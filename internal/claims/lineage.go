package claims

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"hookonce/internal/setting"
)

// Lineage is what the config says about a source's or route's past.
type Lineage struct {
	// Was is its earlier name, after a rename: it keeps that name's claims, keys, receipts and open jobs.
	// `was: null` says that it is new, although it looks like one that has left the config.
	Was *string `yaml:"was" setting:"nullable"`
	// Rekey agrees to a change in how references or effect keys are made. The error that asks for it gives the value.
	Rekey string `yaml:"rekey"`
}

type claimant struct {
	name string
	Lineage
}

func (c claimant) earlierName() string {
	if c.Was == nil {
		return ""
	}
	return *c.Was
}

// trace finds or makes the entry of known for each claimant, and returns their indexes. A new name is
// refused while an entry that resembles it has left the config unexplained.
func trace[T any](kind string, known *[]T, identity func(*T) *Identity, claimants []claimant, resembles func(int, *T) bool) ([]int, error) {
	stored := len(*known)
	at := func(place int) *Identity { return identity(&(*known)[place]) }
	named := func(name string) int {
		return slices.IndexFunc(*known, func(entry T) bool { return slices.Contains(identity(&entry).Names, name) })
	}
	for place := range stored {
		at(place).InConfig = false
	}

	var problems []error
	refuse := func(c claimant, format string, args ...any) {
		problems = append(problems, &setting.Problem{Path: []string{c.name, "was"}, Message: fmt.Sprintf(format, args...)})
	}
	places := make([]int, len(claimants))
	for i, c := range claimants {
		place, earlier := named(c.name), named(c.earlierName())
		switch {
		case place >= 0 && earlier >= 0 && place != earlier:
			refuse(c, "%q and %q each have a history of their own, and two cannot be merged; remove `was`, or choose a name not used before",
				c.name, c.earlierName())
		case place < 0 && earlier >= 0:
			place = earlier
		case place < 0:
			place = len(*known)
			*known = append(*known, *new(T))
			at(place).ID = int16(place + 1)
			if c.earlierName() != "" {
				at(place).Names = []string{c.earlierName()} // a new database must give the same keys as the old one
			}
		}
		entry := at(place)
		if entry.InConfig {
			refuse(c, "%q and %q are, or once were, names of the same %s; give one of them a name not used before", entry.Name, c.name, kind)
		}
		if !slices.Contains(entry.Names, c.name) {
			entry.Names = append(entry.Names, c.name)
		}
		entry.Name, entry.InConfig, entry.Dismissed = c.name, true, false
		places[i] = place
	}

	var dismissed []int
	for i, c := range claimants {
		for old := range stored {
			if places[i] < stored || at(old).InConfig || at(old).Dismissed || !resembles(i, &(*known)[old]) {
				continue
			}
			if c.Was != nil && *c.Was == "" {
				dismissed = append(dismissed, old)
				continue
			}
			refuse(c, "the %s %q is new and %q is gone, which looks like a rename that would forget what was done; "+
				"add `was: %s` to keep its history, or `was: null` if it is a different %s", kind, c.name, at(old).Name, at(old).Name, kind)
			break
		}
	}
	for _, old := range dismissed {
		at(old).Dismissed = true
	}
	return places, errors.Join(problems...)
}

// spaceOrString tells layout, which changes no key, from a space in a quoted string, which does.
var spaceOrString = regexp.MustCompile(`("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\s+`)

// agree accepts the first rule, any rule agreed to before (so that a rollback starts), and a new one whose
// digest the config repeats. Consent to one change is therefore never consent to the next.
func (i *Identity) agree(rule, consent, key, risk string) error {
	sum := sha256.Sum256([]byte(spaceOrString.ReplaceAllString(rule, "$1")))
	digest := fmt.Sprintf("k%x", sum[:4])
	switch {
	case slices.Contains(i.KeyRules, digest):
	case len(i.KeyRules) == 0 || consent == digest:
		i.KeyRules = append(i.KeyRules, digest)
	default:
		return &setting.Problem{Path: []string{i.Name, key}, Message: risk + "; put the old value back, or agree by adding `rekey: " + digest + "`"}
	}
	return nil
}
