package worker

import (
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"time"

	"github.com/rs/zerolog"

	"hookonce/internal/actions"
	"hookonce/internal/claims"
	"hookonce/internal/expr"
	"hookonce/internal/job"
)

// plan is a job that has been judged and prepared, so that nothing but the action is left after its start.
type plan struct {
	*claims.Work
	Finding
	effect actions.Effect
	token  int64
}

// plan works out what to do with a job. A panic here is certainly not an effect, so it makes a dead letter.
func (r *route) plan(work *claims.Work) (p *plan) {
	p = &plan{Work: work, token: rand.Int64N(1<<63-1) + 1}
	defer func() {
		if fault := recover(); fault != nil {
			r.logPanic(work.Job.ID, fault)
			p.stop(job.DeadLetter, job.CausePanic, "")
		}
	}()
	if work.Erased {
		p.stop(job.Skipped, job.CauseErased, "")
		return p
	}
	work.Notice.Source = r.source(&work.Job).Name
	scope := expr.NewScope(&work.Notice)
	if p.Finding = r.Judge(&work.Job, &work.Notice, scope); p.Stop != nil {
		return p
	}
	var err error
	if p.effect, err = r.action.Prepare(actions.Input{Notice: &work.Notice, Scope: scope, Key: p.EffectKey}); err != nil {
		p.stop(job.DeadLetter, job.CauseExpression, err.Error())
	}
	return p
}

// screen stops a job that only a person may let run. Their "not done" is that consent.
func (r *route) screen(p *plan, now time.Time) {
	j, expires := &p.Job, time.Duration(r.config.Expires)
	switch identical := r.worker.identical[p.Notice.Source]; {
	case p.Stop != nil:
	case p.Flaw == claims.Identical && j.ReleasedAt.IsZero() && identical == "skip":
		p.stop(job.Skipped, job.CauseIdentical, "")
	case p.Flaw == claims.Identical && j.ReleasedAt.IsZero() && identical != "run":
		p.stop(job.NeedsReview, job.CauseIdentical, "")
	case expires > 0 && now.Sub(j.ReceivedAt) > expires && (j.ReleasedAt.IsZero() || j.ReleasedAt.Sub(j.ReceivedAt) <= expires):
		p.stop(job.NeedsReview, job.CauseExpired, "")
	}
}

func (p *plan) stop(state job.State, cause, detail string) {
	p.Stop = &job.Judged{State: state, Cause: cause, Detail: detail, Keys: p.Keys}
}

func (r *route) logPanic(id int64, fault any) {
	logPanic(r.log.With().Int64("job", id).Logger(), fault, "panic in a job")
}

// logPanic leaves out the panic's value, which may quote a payload.
func logPanic(log zerolog.Logger, fault any, message string) {
	log.Error().Str("type", fmt.Sprintf("%T", fault)).Bytes("stack", debug.Stack()).Msg(message)
}
