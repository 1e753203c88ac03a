package senders

import (
	"context"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"time"
)

// paypalKey is a webhook id, which is part of the signed text, and the certificate's key once that is known.
// The algorithm is fixed, whatever a request says.
type paypalKey struct {
	webhookID string
	public    *rsa.PublicKey
	private   *rsa.PrivateKey
}

// paypalSecret is the longer form of a secret, which pins a certificate for one webhook id.
type paypalSecret struct {
	WebhookID   string `json:"webhook_id"`
	Certificate string `json:"certificate_pem"`
}

func composePayPal(m *method, in *incoming, stamp string) []message {
	text := m.fill(in, stamp)[0]
	text.after = strconv.AppendUint([]byte("|"), uint64(crc32.ChecksumIEEE(in.Body)), 10)
	return []message{text}
}

func openPayPal(secret []byte) (key, error) {
	text := strings.TrimSpace(string(secret))
	if !strings.HasPrefix(text, "{") {
		return paypalKey{webhookID: text}, nil
	}
	var both paypalSecret
	err := json.Unmarshal(secret, &both)
	k := readPEM([]byte(both.Certificate))
	if err != nil || both.WebhookID == "" || k.public == nil {
		return nil, errors.New("the webhook's id, or JSON with webhook_id and certificate_pem")
	}
	k.webhookID = both.WebhookID
	return k, nil
}

func openCertificate(text []byte) (key, error) {
	if k := readPEM(text); k.public != nil {
		return k, nil
	}
	return nil, errors.New("a PEM certificate with an RSA key")
}

// readPEM reads the first block: a certificate or, for tests and drills, a private key.
func readPEM(text []byte) (k paypalKey) {
	block, _ := pem.Decode(text)
	if block == nil {
		return k
	}
	if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
		k.public, _ = certificate.PublicKey.(*rsa.PublicKey)
	} else if private, err := x509.ParsePKCS1PrivateKey(block.Bytes); err == nil {
		k.public, k.private = &private.PublicKey, private
	}
	return k
}

func generatePayPal() ([]byte, error) {
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	block := &pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(private)}
	return json.Marshal(paypalSecret{rand.Text(), string(pem.EncodeToMemory(block))})
}

func (k paypalKey) digest(text message) []byte {
	sum := sha256.Sum256(slices.Concat(text.before, []byte(k.webhookID), text.after))
	return sum[:]
}

func (k paypalKey) matches(text message, signatures [][]byte) bool {
	digest := k.digest(text)
	return anyOfFirst(signatures, func(signature []byte) bool {
		return rsa.VerifyPKCS1v15(k.public, crypto.SHA256, digest, signature) == nil
	})
}

func (k paypalKey) sign(text message) ([]byte, error) {
	if k.private == nil {
		return nil, ErrPublicKey
	}
	return rsa.SignPKCS1v15(nil, k.private, crypto.SHA256, k.digest(text))
}

// withCertificate completes k. A pinned certificate is trusted as the operator gave it, and nothing is fetched.
func (s *Sender) withCertificate(ctx context.Context, in *incoming, k paypalKey, now time.Time) (key, error) {
	var err error
	switch {
	case k.public != nil:
	case s.pinned != nil:
		k.public = s.pinned.key(0).(paypalKey).public
	default:
		if k.public, err = s.certificates.get(ctx, in.header(certificateHeader), now); err != nil {
			return nil, err
		}
	}
	return k, nil
}
