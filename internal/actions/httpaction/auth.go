package httpaction

import (
	"encoding/base64"
	"errors"

	"hookonce/internal/actions/effect"
	"hookonce/internal/secret"
)

// Auth makes the Authorization header.
type Auth struct {
	// Bearer is where the token is: env:NAME or file:PATH.
	Bearer secret.Ref `yaml:"bearer"`
	// Username is for basic authentication: text, env:NAME or file:PATH.
	Username string `yaml:"username"`
	// Password is env:NAME or file:PATH. It may be left out where the username is the secret.
	Password secret.Ref `yaml:"password"`
}

func (a *Auth) validate() error {
	switch {
	case (a.Bearer == "") == (a.Username == ""), a.Bearer != "" && a.Password != "":
		return errors.New("give either bearer, or username and password")
	case a.Bearer == "" && a.Password == "" && !secret.IsRef(a.Username):
		return errors.New("a username without a password is a credential; add password, or write the username as env:NAME")
	}
	return nil
}

func (a *Auth) refs() []secret.Ref {
	if secret.IsRef(a.Username) {
		return []secret.Ref{secret.Ref(a.Username), a.Password}
	}
	return []secret.Ref{a.Bearer, a.Password}
}

// String shows the header with each secret as its place.
func (a *Auth) String() string {
	if a.Bearer != "" {
		return "Bearer " + string(a.Bearer)
	}
	return "Basic " + a.Username + " " + string(a.Password)
}

func (a *Auth) header(reveal func(secret.Ref) string) string {
	if a.Bearer != "" {
		return "Bearer " + effect.OneLine(reveal(a.Bearer))
	}
	username := a.Username
	if secret.IsRef(username) {
		username = reveal(secret.Ref(username))
	}
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(username+":"+reveal(a.Password)))
}
