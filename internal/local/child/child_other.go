//go:build !linux

package child

import "syscall"

// Only Linux has a signal for the death of a parent.
func signalOnParentDeath(*syscall.SysProcAttr, syscall.Signal) {}
