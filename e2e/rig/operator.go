package rig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"hookonce/internal/job"
	"hookonce/internal/local/child"
	"hookonce/internal/ops"
	"hookonce/internal/testkit"
)

// Output is what a command printed, and its exit code.
type Output struct {
	Stdout, Stderr string
	Code           int
}

// Try runs `hookonce` to its end.
func (r *Rig) Try(args ...string) Output {
	r.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(r.binary("hookonce"), args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = r.Dir, r.environment(nil), &stdout, &stderr
	process, err := child.Start(cmd, syscall.SIGKILL)
	require.NoError(r.t, err)
	defer time.AfterFunc(testkit.Patience, func() { process.Signal(syscall.SIGKILL) }).Stop()
	_ = process.Wait() // the code says it
	return Output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Run runs `hookonce`, requires that it succeeds, and returns its standard output.
func (r *Rig) Run(args ...string) string {
	r.t.Helper()
	output := r.Try(args...)
	require.Zero(r.t, output.Code, "hookonce %v\n%s%s", args, output.Stdout, output.Stderr)
	return output.Stdout
}

// JSON is Run with --json, decoded.
func JSON[T any](r *Rig, args ...string) (result T) {
	r.t.Helper()
	require.NoError(r.t, json.Unmarshal([]byte(r.Run(append(slices.Clone(args), "--json")...)), &result))
	return result
}

// Status runs `hookonce status`.
func (r *Rig) Status() ops.Status {
	r.t.Helper()
	return JSON[ops.Status](r, "status")
}

// Jobs runs `hookonce jobs` with these selectors.
func (r *Rig) Jobs(selectors ...string) []ops.Job {
	r.t.Helper()
	return JSON[[]ops.Job](r, append([]string{"jobs"}, selectors...)...)
}

// Job returns the one job that the selectors pick.
func (r *Rig) Job(selectors ...string) ops.Job {
	r.t.Helper()
	jobs := r.Jobs(selectors...)
	require.Len(r.t, jobs, 1)
	return jobs[0]
}

// ID is a job's id as an argument.
func ID(j ops.Job) string { return strconv.FormatInt(j.ID, 10) }

// Show runs `hookonce show`.
func (r *Rig) Show(j ops.Job) ops.Detail {
	r.t.Helper()
	return JSON[ops.Detail](r, "show", ID(j))
}

// Ops reads what the commands would, without the cost of a process. It suits waiting.
func (r *Rig) Ops() *ops.Ops { return r.ops }

// Counts are the numbers of jobs in the states that have any.
type Counts map[job.State]int64

// Await waits until the installation's jobs are exactly these.
func (r *Rig) Await(want Counts) {
	r.t.Helper()
	r.AwaitStatus(fmt.Sprint("the jobs are ", want), func(status *ops.Status) bool {
		got := Counts(maps.Clone(status.Jobs))
		maps.DeleteFunc(got, func(state job.State, count int64) bool { return count == want[state] })
		return len(got) == 0
	})
}

// AwaitRoute waits until a route's status satisfies done, and returns it.
func (r *Rig) AwaitRoute(name, what string, done func(ops.RouteStatus) bool) (route ops.RouteStatus) {
	r.t.Helper()
	r.AwaitStatus(name+": "+what, func(status *ops.Status) bool {
		i := slices.IndexFunc(status.Routes, func(route ops.RouteStatus) bool { return route.Name == name })
		if i >= 0 {
			route = status.Routes[i]
		}
		return i >= 0 && done(route)
	})
	return route
}

// AwaitStatus waits until the status satisfies done. It outwaits a database that is away.
func (r *Rig) AwaitStatus(what string, done func(*ops.Status) bool) {
	r.t.Helper()
	await(r, what, func() (*ops.Status, error) { return r.ops.Status(r.t.Context()) }, done)
}

// AwaitJob waits until a job satisfies done, and returns it.
func (r *Rig) AwaitJob(what string, done func(ops.Job) bool) (found ops.Job) {
	r.t.Helper()
	await(r, what, func() ([]ops.Job, error) {
		jobs, _, err := r.ops.Jobs(r.t.Context(), ops.Selector{})
		return jobs, err
	}, func(jobs []ops.Job) bool {
		i := slices.IndexFunc(jobs, done)
		if i >= 0 {
			found = jobs[i]
		}
		return i >= 0
	})
	return found
}

// await shows what it read last if the wait is in vain.
func await[T any](r *Rig, what string, read func() (T, error), done func(T) bool) {
	r.t.Helper()
	var (
		last T
		err  error
		met  bool
	)
	defer func() {
		if !met {
			text, _ := json.Marshal(last)
			r.t.Logf("last seen: %.4000s (error: %v)", text, err)
		}
	}()
	testkit.Eventually(r.t, what, func() bool {
		last, err = read()
		met = err == nil && done(last)
		return met
	})
}
