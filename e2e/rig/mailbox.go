package rig

import (
	"io"
	"log"
	"net"
	"net/mail"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/require"
)

// Mailbox is an SMTP destination that accepts and records every mail.
type Mailbox struct {
	// URL is the value for `smtp`.
	URL string

	mu    sync.Mutex
	mails []Mail
}

// Mail is one accepted message. Its Body is as it was sent, transfer encoding included.
type Mail struct {
	To     []string
	Header mail.Header
	Body   string
	At     time.Time
}

// NewMailbox starts a mailbox for the length of the test.
func NewMailbox(t testing.TB) *Mailbox {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	m := &Mailbox{URL: "smtp://" + listener.Addr().String()}
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &mailSession{mailbox: m}, nil }))
	server.ErrorLog = log.New(io.Discard, "", 0)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _, _ = server.Close(), listener.Close() })
	return m
}

// Mails returns the mails so far, in order.
func (m *Mailbox) Mails() []Mail {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.mails)
}

// Effects returns the subject of each mail so far, in order.
func (m *Mailbox) Effects() (subjects []string) {
	for _, mail := range m.Mails() {
		subjects = append(subjects, mail.Header.Get("Subject"))
	}
	return subjects
}

type mailSession struct {
	mailbox *Mailbox
	to      []string
}

func (s *mailSession) Mail(string, *smtp.MailOptions) error {
	s.to = nil
	return nil
}

func (s *mailSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.to = append(s.to, to)
	return nil
}

func (s *mailSession) Data(data io.Reader) error {
	message, err := mail.ReadMessage(data)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(message.Body)
	if err != nil {
		return err
	}
	s.mailbox.mu.Lock()
	defer s.mailbox.mu.Unlock()
	s.mailbox.mails = append(s.mailbox.mails, Mail{s.to, message.Header, string(body), time.Now()})
	return nil
}

func (*mailSession) Reset() {}

func (*mailSession) Logout() error { return nil }
