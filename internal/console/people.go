package console

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"hookonce/internal/secret"
)

// sessionLength covers a shift.
const sessionLength = 12 * time.Hour

// person is an operator or a viewer.
type person struct {
	Name   string
	CanAct bool
	token  *secret.Value
}

// currentToken is empty while a rotated file holds too short a token.
func (p *person) currentToken() string {
	if token := strings.TrimSpace(p.token.Reveal()); len(token) >= minTokenLength {
		return token
	}
	return ""
}

// sessionKey follows from the token alone, so every replica knows it, and a new token ends all sessions.
func (p *person) sessionKey() ([]byte, error) {
	token := p.currentToken()
	if token == "" {
		return nil, errors.New("the token is too short")
	}
	key := sha256.Sum256([]byte("hookonce console session\x00" + token))
	return key[:], nil
}

func (p *person) session(expires time.Time) (string, error) {
	key, err := p.sessionKey()
	if err != nil {
		return "", err
	}
	return jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.RegisteredClaims{Subject: p.Name, ExpiresAt: jwt.NewNumericDate(expires)}).SignedString(key)
}

type people []*person

func (all people) named(name string) *person {
	if i := slices.IndexFunc(all, func(p *person) bool { return p.Name == name }); i >= 0 {
		return all[i]
	}
	return nil
}

// withToken returns nil unless exactly one person has the token.
func (all people) withToken(token string) *person {
	var found people
	token = strings.TrimSpace(token)
	for _, p := range all {
		if sameSecret(token, p.currentToken()) {
			found = append(found, p)
		}
	}
	if len(found) != 1 {
		return nil
	}
	return found[0]
}

// sameSecret compares digests, so its time tells neither content nor length. Nothing matches an empty secret.
func sameSecret(given, known string) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(known))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1 && known != ""
}

func (all people) withSession(session string) *person {
	var (
		claims jwt.RegisteredClaims
		p      *person
	)
	_, err := jwt.ParseWithClaims(session, &claims, func(*jwt.Token) (any, error) {
		if p = all.named(claims.Subject); p == nil {
			return nil, errors.New("no such operator")
		}
		return p.sessionKey()
	}, jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Name}), jwt.WithExpirationRequired())
	if err != nil {
		return nil
	}
	return p
}
