// Package child runs a program that must not outlive this process.
package child

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// Process is a running or finished program.
type Process struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error
}

// Start runs cmd in its own process group, so that Ctrl-C reaches only us and we choose the order of shutdown.
// On Linux it is sent onOurDeath if this process dies first.
func Start(cmd *exec.Cmd, onOurDeath syscall.Signal) (*Process, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	signalOnParentDeath(cmd.SysProcAttr, onOurDeath)

	process := &Process{cmd: cmd, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The kernel signals when the starting thread ends, so that thread is kept for as long as the child lives.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			process.err = cmd.Wait()
			close(process.done)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return process, nil
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed once the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for the process to end, and returns an error unless it exited with status 0.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Signal signals the process, if it still runs.
func (p *Process) Signal(signal os.Signal) {
	_ = p.cmd.Process.Signal(signal) // Fails only when the process has ended.
}

// Stop signals the process, kills it if it still runs after patience, and returns what Wait does.
func (p *Process) Stop(signal os.Signal, patience time.Duration) error {
	p.Signal(signal)
	kill := time.AfterFunc(patience, func() { p.Signal(os.Kill) })
	defer kill.Stop()
	return p.Wait()
}
