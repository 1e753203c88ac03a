package senders

import (
	"context"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"
)

const (
	certificateHeader   = "Paypal-Cert-Url"
	certificateTimeout  = 5 * time.Second
	maxCertificateBytes = 64 << 10
	maxCertificates     = 32
)

var (
	errCertificateHost        = errors.New("its certificate's address is not one of PayPal's own")
	errCertificateUntrusted   = errors.New("its certificate is not a valid one of PayPal's")
	errCertificateUnreachable = errors.New("PayPal's certificate could not be fetched")

	// The caller names the certificate, so the whole address is matched: no other host, port, path or query.
	certificateURL = regexp.MustCompile(`^https://api(-m)?\.(sandbox\.)?paypal\.com/v1/notifications/certs/[A-Za-z0-9_-]{1,128}$`)

	paypalCertificates = newCertificates(http.DefaultTransport, nil)
)

// certificates fetches and keeps PayPal's signing certificates.
type certificates struct {
	transport http.RoundTripper // used directly, so no redirect is followed
	roots     *x509.CertPool    // nil for the system's
	fetches   *rate.Limiter     // strangers must not make us flood PayPal
	flights   singleflight.Group

	mutex sync.Mutex
	known map[string]*x509.Certificate
}

func newCertificates(transport http.RoundTripper, roots *x509.CertPool) *certificates {
	return &certificates{transport: transport, roots: roots, fetches: rate.NewLimiter(2, 10), known: map[string]*x509.Certificate{}}
}

func (c *certificates) get(ctx context.Context, address string, now time.Time) (*rsa.PublicKey, error) {
	c.mutex.Lock()
	certificate := c.known[address]
	c.mutex.Unlock()
	if certificate != nil && now.Before(certificate.NotAfter) {
		return certificate.PublicKey.(*rsa.PublicKey), nil
	}
	if !certificateURL.MatchString(address) {
		return nil, errCertificateHost
	}
	if ctx.Err() != nil {
		return nil, errCertificateUnreachable
	}
	// The fetch outlives its first caller, so that a slow one still serves the sender's retry.
	flight := c.flights.DoChan(address, func() (any, error) { return c.fetch(context.WithoutCancel(ctx), address, now) })
	select {
	case <-ctx.Done():
		return nil, errCertificateUnreachable
	case result := <-flight:
		return result.Val.(*rsa.PublicKey), result.Err
	}
}

func (c *certificates) fetch(ctx context.Context, address string, now time.Time) (*rsa.PublicKey, error) {
	chain, err := c.download(ctx, address)
	if err != nil {
		return nil, err
	}
	certificate := c.trusted(chain, now)
	if certificate == nil {
		return nil, errCertificateUntrusted
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if len(c.known) >= maxCertificates {
		clear(c.known)
	}
	c.known[address] = certificate
	return certificate.PublicKey.(*rsa.PublicKey), nil
}

func (c *certificates) download(ctx context.Context, address string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, certificateTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || !c.fetches.Allow() {
		return nil, errCertificateUnreachable
	}
	resp, err := c.transport.RoundTrip(req)
	if err != nil {
		return nil, errCertificateUnreachable
	}
	defer resp.Body.Close()
	chain, err := io.ReadAll(io.LimitReader(resp.Body, maxCertificateBytes))
	switch {
	case err != nil || resp.StatusCode >= http.StatusInternalServerError || resp.StatusCode == http.StatusTooManyRequests:
		return nil, errCertificateUnreachable
	case resp.StatusCode != http.StatusOK:
		return nil, errCertificateUntrusted
	}
	return chain, nil
}

// trusted returns the first certificate of a PEM chain, if it is PayPal's, in date and has an RSA key.
func (c *certificates) trusted(chain []byte, now time.Time) *x509.Certificate {
	block, rest := pem.Decode(chain)
	if block == nil {
		return nil
	}
	leaf, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return nil
	}
	intermediates := x509.NewCertPool()
	intermediates.AppendCertsFromPEM(rest)
	_, err = leaf.Verify(x509.VerifyOptions{
		Roots: c.roots, Intermediates: intermediates, CurrentTime: now, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny},
	})
	if _, isRSA := leaf.PublicKey.(*rsa.PublicKey); err != nil || !isRSA || !strings.HasSuffix(leaf.Subject.CommonName, ".paypal.com") {
		return nil
	}
	return leaf
}
