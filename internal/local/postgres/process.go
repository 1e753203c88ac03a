package postgres

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"hookonce/internal/local"
	"hookonce/internal/local/child"
)

const (
	fastShutdown      = syscall.SIGINT
	immediateShutdown = syscall.SIGQUIT
	patience          = time.Minute
	pollInterval      = 5 * time.Millisecond
)

// postmaster is what postmaster.pid says; the zero value if there is no such file.
type postmaster struct {
	pid, port int
	ready     bool
}

func (d directory) postmaster() postmaster {
	const pidLine, portLine, statusLine = 0, 3, 7
	content, _ := os.ReadFile(d.pidFile())
	lines := append(strings.Split(string(content), "\n"), make([]string, statusLine)...)
	pid, _ := strconv.Atoi(lines[pidLine])
	port, _ := strconv.Atoi(lines[portLine])
	return postmaster{pid: pid, port: port, ready: strings.TrimSpace(lines[statusLine]) == "ready"}
}

// takeServerLock returns the server lock once no process of an earlier server is left. The caller holds the owner
// lock, so any such server has lost its owner, and is told to end.
func (d directory) takeServerLock(ctx context.Context) (*os.File, error) {
	lock, err := os.OpenFile(d.serverLock(), os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	orphan := d.postmaster().pid
	for syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		if orphan > 0 {
			_ = syscall.Kill(orphan, immediateShutdown) // It may have just ended.
			orphan = 0
		}
		select {
		case <-ctx.Done():
			return nil, errors.Join(fmt.Errorf("wait for the earlier Postgres in %s to end: %w", d, ctx.Err()), lock.Close())
		case <-time.After(pollInterval):
		}
	}
	return lock, nil
}

// launch starts the server on existing data, and returns once it accepts connections.
func (s *Server) launch(ctx context.Context) error {
	lock, err := s.dir.takeServerLock(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	// Postgres trusts a stale file whose pid is a zombie's or was reused. One started by hand still holds its port.
	if stale := s.dir.postmaster(); local.PortIsFree(stale.port) {
		_ = os.Remove(s.dir.pidFile()) // Usually absent.
	}
	if s.port == 0 {
		if s.port, err = s.dir.choosePort(); err != nil {
			return err
		}
	}
	log, err := os.OpenFile(s.dir.logFile(), os.O_CREATE|os.O_WRONLY|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	cmd, err := s.runAs.command(string(s.dir), filepath.Join(s.binDir, "postgres"), s.arguments()...)
	if err != nil {
		return err
	}
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = log, log, []*os.File{lock}
	process, err := child.Start(cmd, immediateShutdown)
	if err != nil {
		return err
	}
	for s.dir.postmaster() != (postmaster{pid: process.PID(), port: s.port, ready: true}) {
		select {
		case <-process.Done():
			reason, _ := readLine(s.dir.logFile())
			return fmt.Errorf("the server in %s ended at once:\n%s", s.dir, reason)
		case <-ctx.Done():
			_ = process.Stop(immediateShutdown, patience)
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
	s.process = process
	return nil
}

func (s *Server) arguments() []string {
	// Statements and their errors quote values, so they stay out of the log. The client still gets each error.
	settings := map[string]string{
		"log_min_messages":        "log",
		"log_min_error_statement": "panic",
		"log_error_verbosity":     "terse",
		"max_connections":         "200",
	}
	maps.Copy(settings, s.options.Settings)
	settings["listen_addresses"] = local.Host
	settings["unix_socket_directories"] = ""
	settings["port"] = strconv.Itoa(s.port)

	args := []string{"-D", s.dir.data()}
	for name, value := range settings {
		args = append(args, "-c", name+"="+value)
	}
	return args
}
