package claims

import "time"

// SetClock lets a test give the store a wrong idea of Postgres's time.
func (s *Store) SetClock(postgres time.Time) { s.setClock(postgres) }
