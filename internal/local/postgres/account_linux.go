package postgres

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// allowTraversal lets a process pass through closed parents, such as /root, without opening them to anyone else.
// The capability allows reading but no writing. Containers often withhold it.
func allowTraversal(attributes *syscall.SysProcAttr) bool {
	attributes.AmbientCaps = []uintptr{unix.CAP_DAC_READ_SEARCH}
	available, err := unix.PrctlRetInt(unix.PR_CAPBSET_READ, unix.CAP_DAC_READ_SEARCH, 0, 0, 0)
	return err == nil && available == 1
}
