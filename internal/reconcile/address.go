package reconcile

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"hookonce/internal/setting"
)

const (
	cursorHole = "cursor"
	pageHole   = "page"
)

// position is what fills the holes of an address.
type position struct {
	since, until time.Time
	cursor       string
	page         int
}

// holes widens the window to whole seconds, the unit of most APIs.
func (p position) holes() map[string]string {
	holes := map[string]string{cursorHole: p.cursor, pageHole: strconv.Itoa(p.page)}
	for name, at := range map[string]time.Time{"since": p.since, "until": p.until.Add(time.Second)} {
		at = at.Truncate(time.Second).UTC()
		holes[name] = at.Format(time.RFC3339)
		holes[name+"_unix"] = strconv.FormatInt(at.Unix(), 10)
		holes[name+"_ms"] = strconv.FormatInt(at.UnixMilli(), 10)
	}
	return holes
}

var (
	hole = regexp.MustCompile(`\{\{\s*(\w+)\s*\}\}`)
	// cursorParameter is left out while there is no cursor.
	cursorParameter = regexp.MustCompile(`^[^=]*=\{\{\s*cursor\s*\}\}$`)
	keyParameter    = regexp.MustCompile(`(?i)[?&](\w*api_?key|\w*access_token|token|key|secret|password)=[^{&]`)
)

// address is a list's URL, with holes behind its host.
type address string

// parseAddress never repeats the text.
func parseAddress(text string) (address, error) {
	a := address(strings.TrimSpace(text))
	known := position{}.holes()
	filled := hole.ReplaceAllStringFunc(string(a), func(found string) string {
		if _, ok := known[holeName(found)]; ok {
			return "x"
		}
		return found
	})
	parsed, err := url.Parse(filled)
	switch {
	case strings.Contains(filled, "{{"):
		return "", setting.Bad("url", "has an unknown hole; use "+strings.Join(slices.Sorted(maps.Keys(known)), ", "))
	case err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https" || strings.ContainsAny(filled, "# "):
		return "", setting.Bad("url", "write the API's address as https://HOST/PATH, with no space or #fragment")
	case parsed.User != nil || keyParameter.MatchString(string(a)):
		return "", setting.Bad("url", "a credential must not stand in this file; send it with api_key or headers")
	case !strings.Contains(string(a), "://"+parsed.Host):
		return "", setting.Bad("url", "a host is never a hole, or an answer could send the key anywhere; write it out")
	}
	if rest := string(a)[len(parsed.Scheme+"://"+parsed.Host):]; rest != "" && rest[0] != '/' && rest[0] != '?' {
		return "", setting.Bad("url", "a host is never a hole; write a / before the first {{")
	}
	return a, nil
}

func holeName(found string) string { return strings.Trim(found, "{} \t\r\n") }

func (a address) has(name string) bool {
	return slices.ContainsFunc(hole.FindAllString(string(a), -1), func(found string) bool { return holeName(found) == name })
}

func (a address) at(p position) (*url.URL, error) {
	text, query, _ := strings.Cut(string(a), "?")
	parameters := slices.DeleteFunc(strings.Split(query, "&"), func(parameter string) bool {
		return parameter == "" || p.cursor == "" && cursorParameter.MatchString(parameter)
	})
	if len(parameters) > 0 {
		text += "?" + strings.Join(parameters, "&")
	}
	holes := p.holes()
	parsed, err := url.Parse(hole.ReplaceAllStringFunc(text, func(found string) string {
		return strings.ReplaceAll(url.QueryEscape(holes[holeName(found)]), "+", "%20")
	}))
	if err != nil {
		return nil, errBadNext
	}
	return parsed, nil
}
