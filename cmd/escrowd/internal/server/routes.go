package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/escrowsim/escrowsim/mesh"
)

type handler struct {
	Options
	member    *mesh.Member
	tokenHash [sha256.Size]byte
	metrics   *metrics
}

func newHandler(member *mesh.Member, options Options) *handler {
	return &handler{Options: options, member: member, tokenHash: sha256.Sum256([]byte(options.Token)), metrics: newMetrics(member)}
}

// route is the paths that start and end in a certain way. If named, a name stands between.
type route struct {
	label, method, start, end string
	named, open               bool
	serve                     func(h *handler, w http.ResponseWriter, r *http.Request, name string) answer
}

// routes is searched in order. http.ServeMux would redirect a name that has "//" or ".." in it.
var routes = []route{
	{label: "spend", method: http.MethodPost, start: "/v1/counters/", end: "/spend", named: true, serve: (*handler).spend},
	{label: "deposit", method: http.MethodPost, start: "/v1/counters/", end: "/deposit", named: true, serve: (*handler).deposit},
	{label: "status", method: http.MethodGet, start: "/v1/counters/", named: true, serve: (*handler).status},
	{label: "drain", method: http.MethodPost, start: "/v1/drain", serve: (*handler).drain},
	{label: "members", method: http.MethodGet, start: "/v1/members", serve: (*handler).members},
	{label: "remove", method: http.MethodDelete, start: "/v1/members/", named: true, serve: (*handler).remove},
	{label: "healthz", method: http.MethodGet, start: "/healthz", open: true, serve: (*handler).health},
}

func findRoute(r *http.Request) (_ *route, escapedName string) {
	// EscapedPath would turn a %2F into a slash if the client left anything else unescaped.
	path := r.URL.RawPath
	if path == "" {
		path = r.URL.EscapedPath()
	}
	for i := range routes {
		rest, starts := strings.CutPrefix(path, routes[i].start)
		if name, ends := strings.CutSuffix(rest, routes[i].end); starts && ends && (routes[i].named || name == "") {
			return &routes[i], name
		}
	}
	return &noRoute, ""
}

var noRoute = route{label: "other"}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/metrics" {
		h.metrics.page.ServeHTTP(w, r)
		return
	}
	start := time.Now()
	route, name := findRoute(r)
	answer := h.answer(w, r, route, name)
	h.metrics.observe(route.label, answer.code, time.Since(start))
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(answer.code)
	_, _ = io.WriteString(w, answer.body) // the client has gone
}

func (h *handler) answer(w http.ResponseWriter, r *http.Request, route *route, escapedName string) answer {
	name, err := url.PathUnescape(escapedName)
	switch {
	case route.open:
	case h.Token != "" && !h.hasToken(r):
		w.Header().Set("WWW-Authenticate", "Bearer")
		return refusal(http.StatusUnauthorized, "unauthorized", "send the token of token_file, as Authorization: Bearer TOKEN")
	case h.Token == "" && r.Header.Get("Origin") != "": // which a browser sends with every change, so no web page can spend on loopback
		return refusal(http.StatusForbidden, "forbidden", "a server with no token takes no requests from web pages")
	}
	switch {
	case route == &noRoute, route.label == "status" && r.Method == http.MethodPost && strings.Contains(escapedName, "/"): // a misspelt /spend
		return refusal(http.StatusNotFound, "not_found", "there is no such route; try POST /v1/counters/NAME/spend")
	case r.Method != route.method && (r.Method != http.MethodHead || route.method != http.MethodGet):
		w.Header().Set("Allow", route.method)
		return refusal(http.StatusMethodNotAllowed, "method_not_allowed", "this path takes "+route.method+"; a change is a POST to /v1/counters/NAME/spend or /deposit")
	case err != nil || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return invalid("a name is UTF-8 text with no control characters")
	}
	return route.serve(h, w, r, name)
}

// hasToken compares hashes, so that the time tells nothing of the token or its length.
func (h *handler) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given := sha256.Sum256([]byte(strings.TrimSpace(token)))
	return subtle.ConstantTimeCompare(given[:], h.tokenHash[:]) == 1 && strings.EqualFold(scheme, "Bearer")
}
