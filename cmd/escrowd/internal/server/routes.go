package server

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/mesh"
)

type handler struct {
	Options
	member    *mesh.Member
	metrics   *metrics
	deadlines deadlines
}

// request is one that has been read whole. None of its memory may outlast its answer.
type request struct {
	*fasthttp.RequestCtx
	query url.Values
}

func newHandler(member *mesh.Member, options Options) *handler {
	return &handler{
		Options: options, member: member,
		metrics:   newMetrics(member, options.Credentials, options.Journal),
		deadlines: deadlines{patience: options.patience()},
	}
}

// route is the paths that start and end in a certain way. If named, a name stands between.
type route struct {
	label, method, start, end string
	named, open               bool
	parameters                []string // of its query
	serve                     func(h *handler, r *request, name string) answer
}

const batchPath = "/v1/batch"

// routes is searched in order. Paths are taken as they were sent, since a name may have "//" or ".." in it.
var routes = []route{
	{label: "spend", method: http.MethodPost, start: "/v1/counters/", end: "/spend", named: true, serve: (*handler).spend},
	{label: "deposit", method: http.MethodPost, start: "/v1/counters/", end: "/deposit", named: true, serve: (*handler).deposit},
	{label: "status", method: http.MethodGet, start: "/v1/counters/", named: true, parameters: []string{"period"}, serve: (*handler).status},
	{label: "counters", method: http.MethodGet, start: "/v1/counters", parameters: []string{"prefix", "after", "limit"}, serve: (*handler).counters},
	{label: "settle", method: http.MethodPost, start: "/v1/holds/", end: "/settle", named: true, serve: (*handler).settle},
	{label: "batch", method: http.MethodPost, start: batchPath, serve: (*handler).batch},
	{label: "stranded", method: http.MethodGet, start: "/v1/stranded", parameters: []string{"after", "limit"}, serve: (*handler).stranded},
	{label: "drain", method: http.MethodPost, start: "/v1/drain", serve: (*handler).drain},
	{label: "members", method: http.MethodGet, start: "/v1/members", serve: (*handler).members},
	{label: "remove", method: http.MethodDelete, start: "/v1/members/", named: true, parameters: []string{"force"}, serve: (*handler).remove},
	{label: "healthz", method: http.MethodGet, start: "/healthz", open: true, serve: (*handler).healthz},
	{label: "livez", method: http.MethodGet, start: "/livez", open: true, serve: (*handler).livez},
}

func findRoute(path string) (_ *route, escapedName string) {
	for i := range routes {
		rest, starts := strings.CutPrefix(path, routes[i].start)
		if name, ends := strings.CutSuffix(rest, routes[i].end); starts && ends && (routes[i].named || name == "") {
			return &routes[i], name
		}
	}
	return &noRoute, ""
}

// parseQuery refuses what would be ignored, as a misplaced period would spend from another counter. A probe may add anything.
func (r *route) parseQuery(query []byte) (url.Values, error) {
	if len(query) == 0 || r.open {
		return nil, nil
	}
	if len(r.parameters) == 0 {
		return nil, errors.New("this route takes no query; the terms of a change go in its body")
	}
	values, err := url.ParseQuery(string(query))
	if err != nil {
		return nil, errors.New("the query cannot be read; percent-encode its values")
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(r.parameters, name) || len(values[name]) > 1 {
			return nil, fmt.Errorf("%s is unknown, or given twice; this route takes %s", wording.Quote(name), wording.List(r.parameters))
		}
	}
	return values, nil
}

var noRoute = route{label: "other"}

func (h *handler) serve(r *fasthttp.RequestCtx) {
	defer h.limitAnswerTime(r)
	path := string(r.URI().PathOriginal())
	if path == "/metrics" && h.answersTo(r.Host()) {
		h.metrics.page(r)
		return
	}
	route, name := findRoute(path)
	answer := h.answer(r, route, name)
	h.metrics.observe(route.label, answer.code, time.Since(r.Time()))
	answer.writeTo(r)
}

func (h *handler) answer(r *fasthttp.RequestCtx, route *route, escapedName string) answer {
	name, err := url.PathUnescape(escapedName)
	switch {
	case !h.answersTo(r.Host()):
		return refusal(http.StatusForbidden, "forbidden", "a server with no token answers only to localhost and to its own address; set token_file to use another Host")
	case route.open:
	case !h.isAuthorized(&r.Request.Header):
		return unauthorized(r)
	case !h.Credentials.needsToken() && len(r.Request.Header.Peek("Origin")) > 0: // which a browser sends with every change, so no web page can spend on loopback
		return refusal(http.StatusForbidden, "forbidden", "a server with no token takes no requests from web pages")
	}
	switch {
	case route == &noRoute, route.label == "status" && r.IsPost() && strings.Contains(escapedName, "/"): // a misspelt /spend
		return refusal(http.StatusNotFound, "not_found", "there is no such route; try POST /v1/counters/NAME/spend")
	case string(r.Method()) != route.method && (!r.IsHead() || route.method != http.MethodGet):
		r.Response.Header.Set("Allow", route.method)
		return refusal(http.StatusMethodNotAllowed, "method_not_allowed", "this path takes "+route.method+"; a change is a POST to /v1/counters/NAME/spend or /deposit")
	case err != nil || !isName(name):
		return invalid(nameRule)
	}
	query, err := route.parseQuery(r.URI().QueryString())
	if err != nil {
		return invalid(err.Error())
	}
	conn := connOf(r)
	conn.Busy()
	defer conn.Idle()
	return route.serve(h, &request{r, query}, name)
}

func (h *handler) isAuthorized(header *fasthttp.RequestHeader) bool {
	return !h.Credentials.needsToken() || h.Credentials.accepts(header.Peek("Authorization"))
}

func unauthorized(r *fasthttp.RequestCtx) answer {
	r.Response.Header.Set("WWW-Authenticate", "Bearer")
	return refusal(http.StatusUnauthorized, "unauthorized", "send the token of token_file, as Authorization: Bearer TOKEN")
}

// answersTo keeps out a web page whose own name has been made to resolve to loopback, as no token does then.
func (h *handler) answersTo(hostAndPort []byte) bool {
	if h.Credentials.needsToken() || len(hostAndPort) == 0 { // a browser always sends one
		return true
	}
	host := (&url.URL{Host: string(hostAndPort)}).Hostname()
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || host == h.Host
	}
	if certificate := h.Credentials.certificate(); certificate != nil && certificate.Leaf.VerifyHostname(host) == nil {
		return true
	}
	return isSameName(host, "localhost") || isSameName(host, h.Host)
}

func isSameName(a, b string) bool {
	return strings.EqualFold(strings.TrimSuffix(a, "."), strings.TrimSuffix(b, "."))
}
