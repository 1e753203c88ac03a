package mailaction

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/textproto"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wneessen/go-mail/smtp"

	"hookonce/internal/actions/effect"
	"hookonce/internal/job"
)

const (
	quitWait = 250 * time.Millisecond

	closingCode      = 421
	loginNeededCode  = 530
	firstRefusalCode = 500
)

var (
	errNoStartTLS = errors.New("the server does not offer STARTTLS; use smtps://, or set tls: none to send in the clear")
	errNoLogin    = errors.New("the server offers no PLAIN, LOGIN or CRAM-MD5 login; check the port, or remove the username")

	enhancedCode = regexp.MustCompile(`^[245]\.\d{1,3}\.\d{1,3}\b`)
)

// envelope is a finished mail. It is rendered before dialling, so no failure can submit half of it.
type envelope struct {
	from       string
	recipients []string
	data       []byte
}

// converse connects and logs in, runs talk, and hangs up. Each mail has a connection of its own.
// It drives the protocol itself because the outcome turns on whether the final dot was sent.
func (m *Mailer) converse(ctx context.Context, talk func(*smtp.Client) job.Result) job.Result {
	if effect.Expired(ctx) != nil {
		return effect.TooLate()
	}
	to, err := m.endpoint()
	if err != nil {
		return job.Result{Outcome: job.NotDone, Cause: "no-connection", Detail: err.Error(), Unhealthy: true}
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(to.host, to.port))
	if err != nil {
		return effect.Unreachable(ctx, err)
	}
	hangUp := func() { _ = conn.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	client, err := greet(conn, to)
	if err != nil {
		return notGreeted(ctx, err)
	}
	result := talk(client)
	if result.Outcome != job.Uncertain && effect.Expired(ctx) == nil {
		defer time.AfterFunc(quitWait, hangUp).Stop()
		_ = client.Quit() // the outcome is settled
	}
	return result
}

func greet(conn net.Conn, to endpoint) (*smtp.Client, error) {
	secure := &tls.Config{ServerName: to.host, MinVersion: tls.VersionTLS12}
	if to.tls == implicitTLS {
		conn = tls.Client(conn, secure)
	}
	client, err := smtp.NewClient(conn, to.host)
	if err != nil {
		return nil, err
	}
	name, err := os.Hostname()
	if err != nil {
		name = "localhost"
	}
	if err := client.Hello(name); err != nil {
		return nil, err
	}
	switch offered, _ := client.Extension("STARTTLS"); {
	case to.tls == implicitTLS, to.tls == noTLS:
	case offered:
		if err := client.StartTLS(secure); err != nil {
			return nil, err
		}
	case to.tls == startTLS:
		return nil, errNoStartTLS
	}
	if to.username == "" {
		return client, nil
	}
	// Whether the password may travel in the clear was decided above.
	_, offered := client.Extension("AUTH")
	switch mechanisms := strings.Fields(strings.ToUpper(offered)); {
	case slices.Contains(mechanisms, "PLAIN"):
		return client, client.Auth(smtp.PlainAuth("", to.username, to.password, to.host, true))
	case slices.Contains(mechanisms, "LOGIN"):
		return client, client.Auth(smtp.LoginAuth(to.username, to.password, to.host, true))
	case slices.Contains(mechanisms, "CRAM-MD5"):
		return client, client.Auth(smtp.CRAMMD5Auth(to.username, to.password))
	}
	return nil, errNoLogin
}

// notGreeted is never a refusal, whatever the code: the server has not seen this mail.
func notGreeted(ctx context.Context, err error) job.Result {
	result := effect.Unreachable(ctx, err)
	if reply, ok := errors.AsType[*textproto.Error](err); ok {
		result.Cause, result.Detail = causeOf(reply), describe(reply, "the greeting or the login")
	}
	if errors.Is(err, errNoStartTLS) || errors.Is(err, errNoLogin) {
		result.Detail = err.Error()
	}
	return result
}

func (m *Mailer) deliver(ctx context.Context, mail envelope) job.Result {
	return m.converse(ctx, func(client *smtp.Client) job.Result {
		if err := client.Mail(mail.from); err != nil {
			return failed(ctx, err, "the sender", job.NotDone)
		}
		for i, recipient := range mail.recipients {
			if err := client.Rcpt(recipient); err != nil {
				return failed(ctx, err, fmt.Sprintf("recipient %d", i+1), job.NotDone)
			}
		}
		body, err := client.Data()
		if err != nil {
			return failed(ctx, err, "DATA", job.NotDone)
		}
		_, err = body.Write(mail.data)
		if err = errors.Join(err, client.Text.W.Flush(), effect.Expired(ctx)); err != nil {
			_ = client.Close() // any further command would send the final dot first
			return failed(ctx, err, "the text", job.NotDone)
		}
		if err := body.Close(); err != nil {
			return failed(ctx, err, "the final dot", job.Uncertain)
		}
		return job.Result{Outcome: job.Done, Detail: "the server accepted the message"}
	})
}

// failed judges the error of one step. unanswered is the outcome if the server gave no clear reply.
func failed(ctx context.Context, err error, step string, unanswered job.Outcome) job.Result {
	reply, ok := errors.AsType[*textproto.Error](err)
	if !ok || reply.Code/100 != 4 && reply.Code/100 != 5 {
		return effect.Interrupted(ctx, err, unanswered, "no answer came to "+step)
	}
	result := job.Result{
		Outcome: job.NotDone, Cause: causeOf(reply), Detail: describe(reply, step),
		Unhealthy: reply.Code == closingCode || reply.Code == loginNeededCode,
	}
	if reply.Code >= firstRefusalCode && !result.Unhealthy {
		result.Outcome = job.Refused
	}
	return result
}

func causeOf(reply *textproto.Error) string { return "smtp-" + strconv.Itoa(reply.Code) }

// describe leaves out the reply's text, which often quotes an address.
func describe(reply *textproto.Error, step string) string {
	return "the server answered " + strings.TrimSpace(strconv.Itoa(reply.Code)+" "+enhancedCode.FindString(reply.Msg)) + " to " + step
}
