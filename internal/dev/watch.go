package dev

import (
	"io/fs"
	"os"
	"time"
)

const pollEvery = 200 * time.Millisecond

// watch follows a path rather than a file, so it also sees an editor's rename-and-replace.
type watch struct {
	path          string
	loaded, found fs.FileInfo // nil while there is no file
}

// newWatch must come before the file is read, so that no later edit is missed.
func newWatch(path string) *watch {
	info, _ := os.Stat(path)
	return &watch{path: path, loaded: info, found: info}
}

// changed reports each change once, after it has stood for a whole poll: a file that is being written is not read.
func (w *watch) changed() bool {
	before := w.found
	w.found, _ = os.Stat(w.path)
	if !sameVersion(before, w.found) || sameVersion(w.loaded, w.found) {
		return false
	}
	w.loaded = w.found
	return true
}

func sameVersion(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size()
}
