// Package html writes a run's timeline and a comparison's report as web pages.
// Each is one file that loads nothing. docs/bugs.md says how to read a timeline.
package html

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"regexp"
	"strings"
)

//go:embed web/*.html web/*.css web/*.js
var web embed.FS

// frame is what every page's template is given.
type frame struct {
	Policy  string
	Style   template.CSS
	Script  template.JS
	Content any
}

// render writes the page made of web/NAME.html, NAME.css and NAME.js.
func render(to io.Writer, name string, content any) error {
	style, script := source("base.css")+source(name+".css"), link(name+".js", map[string]bool{})
	layout, err := template.New("frame.html").Funcs(template.FuncMap{"svg": svgOf, "isLong": hasLongWord}).ParseFS(web, "web/frame.html", "web/"+name+".html")
	if err != nil {
		return err
	}
	// The browser runs this script and this style alone, and fetches nothing.
	policy := fmt.Sprintf("default-src 'none'; script-src %s; style-src %s; img-src data:; base-uri 'none'; form-action 'none'",
		fingerprint(script), fingerprint(style))
	return layout.Execute(to, frame{policy, template.CSS(style), template.JS(script), content})
}

// source returns a file with the line ends that a browser would give it, whatever the checkout's.
func source(name string) string {
	text, err := web.ReadFile("web/" + name)
	if err != nil {
		panic(err) // the names are constants, or in embedded files
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

var importLine = regexp.MustCompile(`(?m)^import \{[^}]*\} from "\./(.+)";\n`)

// link makes one module of many, by putting each in the place of its first import.
// So they share a scope, and no two may declare the same name.
func link(name string, linked map[string]bool) string {
	if linked[name] {
		return ""
	}
	linked[name] = true
	return importLine.ReplaceAllStringFunc(source(name), func(line string) string {
		return link(importLine.FindStringSubmatch(line)[1], linked)
	})
}

func fingerprint(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
