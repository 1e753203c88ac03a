package ops

import (
	"encoding/base64"
	"encoding/binary"
	"math"
	"slices"

	"hookonce/internal/job"
)

// Snapshot is jobs as a person was shown them. It travels as text, so one process can apply what another counted.
type Snapshot struct{ targets []target }

// anyVersion is the version of a job of which a person saw only the state and the attempt.
const anyVersion = -1

// SnapshotOf is one job, as its page showed it.
func SnapshotOf(id int64, state job.State, attempt int32) Snapshot {
	return Snapshot{[]target{{id: id, version: anyVersion, attempt: attempt, state: state}}}
}

// Snapshot has the jobs that the plan would change. It leaves out any backfill.
func (p *Plan) Snapshot() Snapshot { return Snapshot{p.targets} }

// Len is the number of its jobs.
func (s Snapshot) Len() int { return len(s.targets) }

// Selector names its jobs by id.
func (s Snapshot) Selector() Selector {
	return Selector{IDs: mapped(s.targets, func(t *target) int64 { return t.id })}
}

// Narrow keeps only those jobs of the plan that are still as the snapshot has them. Groups stays as it was.
func (p *Plan) Narrow(s Snapshot) {
	shown := make(map[int64]target, len(s.targets))
	for _, t := range s.targets {
		shown[t.id] = t
	}
	p.targets = slices.DeleteFunc(p.targets, func(now target) bool {
		then := shown[now.id]
		if then.version == anyVersion {
			then.version = now.version
		}
		return !then.unchanged(&job.Job{State: now.state, Attempt: now.attempt, Version: now.version})
	})
	p.routings, p.Backfill, p.Count = nil, 0, len(p.targets)
}

// MarshalText takes about six bytes a job.
func (s Snapshot) MarshalText() ([]byte, error) {
	var (
		packed []byte
		last   int64
	)
	for _, t := range s.targets {
		for _, number := range []int64{t.id - last, int64(t.version), int64(t.attempt), int64(slices.Index(job.States, t.state))} {
			packed = binary.AppendVarint(packed, number)
		}
		last = t.id
	}
	return base64.RawURLEncoding.AppendEncode(nil, packed), nil
}

// UnmarshalText reads what MarshalText wrote.
func (s *Snapshot) UnmarshalText(text []byte) error {
	damaged := invalid("the snapshot is damaged; ask for a new preview")
	packed, err := base64.RawURLEncoding.AppendDecode(nil, text)
	if err != nil {
		return damaged
	}
	s.targets = nil
	for id := int64(0); len(packed) > 0; {
		var numbers [4]int64
		for i := range numbers {
			var size int
			if numbers[i], size = binary.Varint(packed); size <= 0 {
				return damaged
			}
			packed = packed[size:]
		}
		version, attempt, state := numbers[1], numbers[2], numbers[3]
		if max(version, attempt) > math.MaxInt32 || min(version, attempt) < anyVersion || state < 0 || state >= int64(len(job.States)) {
			return damaged
		}
		id += numbers[0]
		s.targets = append(s.targets, target{id: id, version: int32(version), attempt: int32(attempt), state: job.States[state]})
	}
	return nil
}
