package mailaction

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/mail"
	"slices"
	"strings"

	gomail "github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"hookonce/internal/actions/effect"
	"hookonce/internal/job"
)

// maxSubjectBytes keeps the subject within SMTP's limit on a line.
const maxSubjectBytes = 900

// message is a mail whose holes are filled.
type message struct {
	id                  string
	addresses           map[string][]*mail.Address // by header
	subject, text, html string
}

func (c *Config) compose(in effect.Input) (*message, error) {
	scope := in.Variables()
	made := &message{id: in.Key.String(), addresses: map[string][]*mail.Address{}}
	for _, field := range c.addressFields() {
		for _, entry := range field.entries {
			list, err := addressesOf(entry, scope)
			if err != nil {
				return nil, fmt.Errorf("email.%s: %w", field.key, err)
			}
			made.addresses[field.header] = append(made.addresses[field.header], list...)
		}
	}
	if len(made.addresses["From"]) == 0 || len(made.addresses["To"]) == 0 {
		return nil, errors.New("email: from or to is empty for this notice; test it in the route's when")
	}
	subject, err := c.Subject.Render(scope)
	if err != nil {
		return nil, fmt.Errorf("email.subject: %w", err)
	}
	made.subject = headerText(subject, maxSubjectBytes)
	if c.Text != nil {
		if made.text, err = c.Text.Render(scope); err != nil {
			return nil, fmt.Errorf("email.text: %w", err)
		}
	}
	if c.HTML != nil {
		if made.html, err = c.HTML.render(scope); err != nil {
			return nil, fmt.Errorf("email.html: %w", err)
		}
	}
	return made, nil
}

func (m *message) messageID() string {
	sender := m.addresses["From"][0].Address
	return m.id + sender[strings.LastIndexByte(sender, '@'):]
}

func (m *message) seal() (envelope, error) {
	msg := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	for header, addresses := range m.addresses {
		if len(addresses) > 0 {
			msg.SetAddrHeaderFromMailAddress(gomail.AddrHeader(header), addresses...)
		}
	}
	msg.Subject(m.subject)
	msg.SetMessageIDWithValue(m.messageID())
	msg.SetGenHeader("Auto-Submitted", "auto-generated")
	switch {
	case m.html == "":
		msg.SetBodyString(gomail.TypeTextPlain, m.text)
	case m.text == "":
		msg.SetBodyString(gomail.TypeTextHTML, m.html)
	default:
		msg.SetBodyString(gomail.TypeTextPlain, m.text)
		msg.AddAlternativeString(gomail.TypeTextHTML, m.html)
	}
	var data bytes.Buffer
	_, writeErr := msg.WriteTo(&data)
	from, fromErr := msg.GetSender(false)
	recipients, recipientsErr := msg.GetRecipients()
	if errors.Join(writeErr, fromErr, recipientsErr) != nil {
		return envelope{}, errors.New("email: the mail cannot be encoded; check its addresses")
	}
	slices.Sort(recipients)
	return envelope{from: from, recipients: slices.Compact(recipients), data: data.Bytes()}, nil
}

type action struct {
	config *Config
	*Mailer
}

// Open resolves the secrets, and does not connect.
func Open(config *Config) (effect.Action, error) {
	mailer, err := config.SMTP.Open()
	if err != nil {
		return nil, err
	}
	return action{config: config, Mailer: mailer}, nil
}

func (a action) Prepare(in effect.Input) (effect.Effect, error) {
	made, err := a.config.compose(in)
	if err != nil {
		return nil, err
	}
	sealed, err := made.seal()
	if err != nil {
		return nil, err
	}
	return delivery{mailer: a.Mailer, mail: sealed}, nil
}

type delivery struct {
	mailer *Mailer
	mail   envelope
}

func (d delivery) Perform(ctx context.Context) job.Result { return d.mailer.deliver(ctx, d.mail) }

// Check connects and logs in, and sends no mail.
func (m *Mailer) Check(ctx context.Context) error {
	return m.errorOf(m.converse(ctx, func(*smtp.Client) job.Result { return job.Result{Outcome: job.Done} }))
}

// Alert is a plain mail that belongs to no job.
type Alert struct {
	From          string
	To            []string
	Subject, Text string
}

// Send makes one attempt to deliver an alert. Its error quotes no secret.
func (m *Mailer) Send(ctx context.Context, alert Alert) error {
	from, fromErr := mail.ParseAddress(alert.From)
	to, toErr := mail.ParseAddressList(strings.Join(alert.To, ", "))
	if fromErr != nil || toErr != nil {
		return errAddress
	}
	made := message{
		id: rand.Text(), addresses: map[string][]*mail.Address{"From": {from}, "To": to},
		subject: headerText(alert.Subject, maxSubjectBytes), text: alert.Text,
	}
	sealed, err := made.seal()
	if err != nil {
		return err
	}
	return m.errorOf(m.deliver(ctx, sealed))
}

func (m *Mailer) errorOf(result job.Result) error {
	if result.Outcome == job.Done {
		return nil
	}
	return fmt.Errorf("%s: %s", &m.server, result.Detail)
}
