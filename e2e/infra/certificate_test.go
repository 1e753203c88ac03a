package infra

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"hookonce/internal/local"
)

// certificate is good for a server or a client on loopback, and is its own authority.
type certificate struct {
	chain, key         string
	chainFile, keyFile string
}

func newCertificate(t *testing.T) certificate {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: rand.Text()}, IPAddresses: []net.IP{net.ParseIP(local.Host)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	chainDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	dir := t.TempDir()
	c := certificate{
		chain: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: chainDER})),
		key:   string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})),
	}
	c.chainFile, c.keyFile = writeFile(t, filepath.Join(dir, "chain.pem"), c.chain), writeFile(t, filepath.Join(dir, "key.pem"), c.key)
	return c
}

// servedAt reports whether a new connection to the address meets this certificate.
func (c certificate) servedAt(address string) bool {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(c.chain))
	conn, err := tls.Dial("tcp", address, &tls.Config{RootCAs: roots})
	return err == nil && conn.Close() == nil
}
