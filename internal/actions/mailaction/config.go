// Package mailaction sends one mail for a job, over SMTP.
package mailaction

import (
	"errors"
	"fmt"
	"strings"

	"hookonce/internal/actions/effect"
	"hookonce/internal/expr"
	"hookonce/internal/setting"
)

// Config is a route's `email` action.
type Config struct {
	// SMTP is the mail server: a URL such as smtp://mail.example.com:587, env:NAME, or a mapping.
	SMTP Server `yaml:"smtp"`
	// From is the sender, such as Shop <shop@example.com>.
	From *expr.Template `yaml:"from"`
	// To lists the recipients, one an entry. An entry may have {{ }} holes, and is left out if it comes out empty.
	To effect.List[*expr.Template] `yaml:"to"`
	// Cc lists recipients of a copy.
	Cc effect.List[*expr.Template] `yaml:"cc"`
	// Bcc lists recipients whom the others do not see.
	Bcc effect.List[*expr.Template] `yaml:"bcc"`
	// ReplyTo is where answers go. By default they go to the sender.
	ReplyTo *expr.Template `yaml:"reply_to"`
	// Subject is text with {{ }} holes.
	Subject *expr.Template `yaml:"subject"`
	// Text is the plain body, with {{ }} holes. At least one of text and html is needed.
	Text *expr.Template `yaml:"text"`
	// HTML is the HTML body. Each {{ }} hole is escaped for its place.
	HTML *HTML `yaml:"html"`
}

// addressField is a setting that holds addresses.
type addressField struct {
	key, header string
	entries     []*expr.Template
}

func (c *Config) addressFields() []addressField {
	fields := []addressField{{"from", "From", []*expr.Template{c.From}}, {"to", "To", c.To}, {"cc", "Cc", c.Cc}, {"bcc", "Bcc", c.Bcc}}
	if c.ReplyTo != nil {
		fields = append(fields, addressField{"reply_to", "Reply-To", []*expr.Template{c.ReplyTo}})
	}
	return fields
}

// Validate needs no secret and no network.
func (c *Config) Validate() error {
	problems := []error{setting.Under(c.SMTP.Validate(), "smtp")}
	for _, field := range c.addressFields() {
		for _, entry := range field.entries {
			problems = append(problems, setting.Under(validateAddress(entry), field.key))
		}
	}
	if len(c.To) == 0 {
		problems = append(problems, setting.Bad("to", `missing; write a recipient, such as "{{ body.email }}"`))
	}
	if c.Subject == nil {
		problems = append(problems, setting.Bad("subject", "missing; write the mail's subject"))
	}
	if c.Text == nil && c.HTML == nil {
		problems = append(problems, setting.Bad("text", "the mail has no body; write text, html or both"))
	}
	return errors.Join(problems...)
}

// Describe says in a line what one job may do.
func (c *Config) Describe() string {
	var recipients []string
	for _, list := range [][]*expr.Template{c.To, c.Cc, c.Bcc} {
		for _, entry := range list {
			recipients = append(recipients, entry.String())
		}
	}
	return effect.OneLine(fmt.Sprintf("one mail to %s through %s", strings.Join(recipients, ", "), &c.SMTP))
}

// Render shows the mail of one job.
func (c *Config) Render(in effect.Input) (string, error) {
	mail, err := c.compose(in)
	if err != nil {
		return "", err
	}
	lines := []string{"through " + c.SMTP.String() + ":"}
	for _, field := range c.addressFields() {
		for _, address := range mail.addresses[field.header] {
			lines = append(lines, field.header+": "+strings.TrimSpace(address.Name+" <"+address.Address+">"))
		}
	}
	lines = append(lines, "Subject: "+mail.subject, "Message-ID: <"+mail.messageID()+">")
	for _, body := range []string{mail.text, mail.html} {
		if body != "" {
			lines = append(lines, "", strings.TrimRight(body, "\n"))
		}
	}
	return strings.Join(lines, "\n"), nil
}
