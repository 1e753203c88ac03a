//go:build !linux

package postgres

import "syscall"

// Only Linux can let one process pass through closed parents.
func allowTraversal(*syscall.SysProcAttr) bool { return false }
