package app

import (
	"bufio"
	"io"
	"sync"
	"time"

	"github.com/rs/zerolog"
)

// flushAfter is all the log that a kill can lose.
const flushAfter = 20 * time.Millisecond

// NewLog returns a JSON log that writes its lines in bunches, as one system call a line would cost a busy
// receiver more than its signatures do. Call flush before the process exits.
func NewLog(out io.Writer, level zerolog.Level) (log zerolog.Logger, flush func()) {
	zerolog.TimeFieldFormat = "2006-01-02T15:04:05.000Z07:00"
	w := &bunchWriter{buffer: bufio.NewWriterSize(out, 64<<10)}
	return zerolog.New(w).Level(level).With().Timestamp().Logger(), w.flush
}

type bunchWriter struct {
	mu     sync.Mutex
	buffer *bufio.Writer
}

func (w *bunchWriter) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(line) > w.buffer.Available() {
		_ = w.buffer.Flush() // whole lines only, as processes may share a file; Write repeats the error
	}
	if w.buffer.Buffered() == 0 {
		time.AfterFunc(flushAfter, w.flush)
	}
	return w.buffer.Write(line)
}

func (w *bunchWriter) flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	_ = w.buffer.Flush()
}
