package postgres

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// account is the user that Postgres runs as. Postgres refuses root, so root switches to another; the zero value is
// the current user.
type account struct {
	switchTo *syscall.Credential
}

// accountFor keeps existing data with its owner, so that one run under sudo does not lock that owner out.
func accountFor(dataDir string) (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	if owner, err := statOwner(dataDir); err == nil && owner.Uid != 0 {
		return account{&syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}}, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return account{}, fmt.Errorf("root cannot run Postgres: %w; run as another user", err)
	}
	// The ids are negative on macOS.
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	return account{&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, nil
}

func statOwner(path string) (*syscall.Stat_t, error) {
	var stat syscall.Stat_t
	return &stat, syscall.Stat(path, &stat)
}

// own gives path, and all below it, to the account.
func (a account) own(path string) error {
	if a.switchTo == nil {
		return nil
	}
	if owner, err := statOwner(path); err != nil || owner.Uid == a.switchTo.Uid {
		return err
	}
	return filepath.WalkDir(path, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, int(a.switchTo.Uid), int(a.switchTo.Gid))
	})
}

// reaches reports whether the account may pass through dir, an absolute path without links, and all above it.
func (a account) reaches(dir string) bool {
	if a.switchTo == nil {
		return true
	}
	stat, err := statOwner(dir)
	if err != nil {
		return false
	}
	search := uint32(0o001)
	switch {
	case stat.Uid == a.switchTo.Uid:
		search = 0o100
	case stat.Gid == a.switchTo.Gid:
		search = 0o010
	}
	return os.FileMode(stat.Mode)&os.FileMode(search) != 0 && (dir == "/" || a.reaches(filepath.Dir(dir)))
}

// command prepares a Postgres program that works on files in dir.
func (a account) command(dir, program string, args ...string) (*exec.Cmd, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir = "/"
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "PG") })
	cmd.Env = append(cmd.Env, "LC_ALL=C")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: a.switchTo}
	if !a.reaches(dir) && !allowTraversal(cmd.SysProcAttr) {
		return nil, fmt.Errorf("root cannot run Postgres, and other users cannot reach %s: "+
			"run as another user, or in a directory whose parents all users may enter", dir)
	}
	return cmd, nil
}
