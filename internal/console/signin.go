package console

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/go-chi/chi/v5/middleware"
)

const (
	sessionCookie = "hookonce_session"
	// linkGrace lets a link be opened in a second browser. After it, the link in a history or a log is worthless.
	linkGrace = 10 * time.Minute
)

// link lets one person in without their token. Only the sign-in gate's lock guards firstUse.
type link struct {
	code     string
	person   *person
	firstUse time.Time
}

// SignInLink returns a path that signs the named operator in, until ten minutes after its first use. It holds no
// token, works in this process only, and replaces any earlier link.
func (c *Console) SignInLink(name string) string {
	l := &link{code: rand.Text(), person: c.people.named(name)}
	c.link.Store(l)
	return "/signin?code=" + l.code
}

func (l *link) redeem(code string) *person {
	if l == nil || !sameSecret(code, l.code) {
		return nil
	}
	if l.firstUse.IsZero() {
		l.firstUse = time.Now()
	}
	if time.Since(l.firstUse) > linkGrace {
		return nil
	}
	return l.person
}

type signInView struct{ Next, Trouble string }

func (c *Console) signInPage(w http.ResponseWriter, r *http.Request) {
	switch code := r.URL.Query().Get("code"); {
	case c.signedIn(r) != nil:
		seeOther(w, r, r.FormValue("next"))
	case code != "":
		c.signIn(w, r, func() *person { return c.link.Load().redeem(code) })
	default:
		c.render(w, http.StatusOK, page{Template: "signin", Title: "Sign in", View: signInView{Next: r.FormValue("next")}})
	}
}

func (c *Console) signInWithToken(w http.ResponseWriter, r *http.Request) {
	token := r.PostFormValue("token")
	c.signIn(w, r, func() *person { return c.people.withToken(token) })
}

func (c *Console) signIn(w http.ResponseWriter, r *http.Request, identify func() *person) {
	var session string
	p, err := c.admit(c.signInGate, r, identify)
	if err == nil {
		session, err = p.session(time.Now().Add(sessionLength))
	}
	if err != nil {
		t := c.explain(w, err)
		c.render(w, t.status, page{Template: "signin", Title: "Sign in", View: signInView{r.FormValue("next"), t.Message}})
		return
	}
	c.log.Info().Str("operator", p.Name).Msg("signed in to the console")
	setCookie(w, r, sessionCookie, session, sessionLength)
	seeOther(w, r, r.FormValue("next"))
}

func (c *Console) admit(g *gate, r *http.Request, identify func() *person) (*person, error) {
	from := middleware.GetClientIPAddr(r.Context())
	p, err := g.admit(from, identify)
	if err != nil {
		c.complaints.Warn().Stringer("from", from).Err(err).Msg("the console refused a token")
	}
	return p, err
}

func signOut(w http.ResponseWriter, r *http.Request) {
	clearCookie(w, r, sessionCookie)
	seeOther(w, r, "/signin")
}

func (c *Console) signedIn(r *http.Request) *person {
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return nil
	}
	return c.people.withSession(cookie.Value)
}

func (c *Console) bearer(r *http.Request) (*person, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return nil, errNoToken
	}
	return c.admit(c.apiGate, r, func() *person { return c.people.withToken(token) })
}

// askToSignIn brings the person back to a page that they asked for. A form that they sent is not repeated.
func askToSignIn(w http.ResponseWriter, r *http.Request) {
	target := "/signin"
	if r.Method == http.MethodGet && r.RequestURI != "/" {
		target += "?next=" + url.QueryEscape(r.URL.RequestURI())
	}
	seeOther(w, r, target)
}

// seeOther redirects within the console: anything but a plain path leads to the overview.
func seeOther(w http.ResponseWriter, r *http.Request, target string) {
	// A browser reads a backslash as a slash and drops a tab or line end, so either could make "//host".
	misread := strings.Contains(target, `\`) || strings.ContainsFunc(target, unicode.IsControl)
	if _, err := url.Parse(target); err != nil || misread || !strings.HasPrefix(target, "/") || strings.HasPrefix(target, "//") {
		target = "/"
	}
	http.Redirect(w, r, target, http.StatusSeeOther)
}

// setCookie is Lax, not Strict, so that a link in an alert opens its page. No GET changes anything.
func setCookie(w http.ResponseWriter, r *http.Request, name, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: strings.HasPrefix(r.Header.Get("X-Forwarded-Proto"), "https") || strings.HasPrefix(r.Header.Get("Origin"), "https:"),
	})
}

func clearCookie(w http.ResponseWriter, r *http.Request, name string) {
	setCookie(w, r, name, "", -time.Second)
}
