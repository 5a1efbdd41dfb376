package html

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// browser is a Chromium with one tab. It starts when a test first needs it.
type browser struct {
	ctx   context.Context
	close func()
}

// idleBrowsers has those that no test is using. One keeps about one core busy.
var idleBrowsers = make(chan *browser, 2)

func TestMain(m *testing.M) {
	for range cap(idleBrowsers) {
		idleBrowsers <- &browser{close: func() {}}
	}
	m.Run()
	for range cap(idleBrowsers) {
		(<-idleBrowsers).close()
	}
}

// borrowBrowser waits for one, which is the test's until it ends. So a test that opens several pages needs a subtest for each.
func borrowBrowser(t testing.TB) context.Context {
	t.Helper()
	b := <-idleBrowsers
	t.Cleanup(func() { idleBrowsers <- b })
	if b.ctx != nil {
		return b.ctx
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium()), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(patience))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, _ := chromedp.NewContext(allocator)
	if err := chromedp.Do(ctx); err != nil {
		stop()
		t.Fatalf("starting chromium: %v", err)
	}
	*b = browser{ctx, func() { _ = chromedp.Cancel(ctx); stop() }}
	return ctx
}

func chromium() string {
	path, _ := exec.LookPath("chromium")
	return path
}

// patience is generous, for a machine that is busy with other work.
const patience = 2 * time.Minute

// tab is an open page. Its test fails if the page writes to the console or requests anything.
type tab struct {
	testing.TB
	ctx context.Context

	mutex      sync.Mutex
	complaints []string
}

func open(t testing.TB, html []byte) *tab {
	t.Helper()
	if chromium() == "" {
		t.Skip("needs a browser: install chromium, or run .ci/web")
	}
	shared := borrowBrowser(t)
	path := filepath.Join(t.TempDir(), "page.html")
	if err := os.WriteFile(path, html, 0o666); err != nil {
		t.Fatal(err)
	}
	address := (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()
	ctx, cancel := context.WithTimeout(shared, patience)
	p := &tab{TB: t, ctx: ctx}
	t.Cleanup(func() {
		defer cancel()
		if complaints := p.takeComplaints(); len(complaints) > 0 {
			t.Errorf("the page should be silent, but:\n%s", strings.Join(complaints, "\n"))
		}
	})
	if err := chromedp.Listen(ctx, func(event any) { p.hear(event, address) }); err != nil {
		t.Fatal(err)
	}
	p.do(chromedp.EmulateViewport(1280, 800), chromedp.Navigate(address))
	return p
}

func (p *tab) hear(event any, address string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if e.Request.URL != address && e.Request.URL != "data:," {
			p.complaints = append(p.complaints, "requested "+e.Request.URL)
		}
	case *runtime.EventExceptionThrown:
		p.complaints = append(p.complaints, "threw "+e.ExceptionDetails.Exception.Description)
	case *runtime.EventConsoleAPICalled:
		p.complaints = append(p.complaints, fmt.Sprint("called console.", e.Type))
	case *log.EventEntryAdded:
		p.complaints = append(p.complaints, "logged "+e.Entry.Text)
	}
}

func (p *tab) takeComplaints() (complaints []string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	complaints, p.complaints = p.complaints, nil
	return complaints
}

// do takes some steps, and waits until the page has drawn what came of them.
func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.Fatal(err)
	}
	for !ask[bool](p, `new Promise(done => requestAnimationFrame(() => done(document.body?.ariaBusy === "false")))`) {
		if complaints := p.takeComplaints(); len(complaints) > 0 {
			p.Fatalf("the page did not finish drawing:\n%s", strings.Join(complaints, "\n"))
		}
	}
}

func ask[T any](p *tab, expression string, args ...any) T {
	p.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](fmt.Sprintf(expression, args...), chromedp.EvalAwaitPromise))
	if err != nil {
		p.Fatal(err)
	}
	return value
}

func (p *tab) press(keys string) {
	p.Helper()
	p.do(chromedp.KeyEvent(keys))
}

type box struct{ X, Y, Width, Height float64 }

func (p *tab) box(selector string) box {
	p.Helper()
	return ask[box](p, `(e => {
		e.scrollIntoView({block: "nearest"});
		const {x: X, y: Y, width: Width, height: Height} = e.getBoundingClientRect();
		return {X, Y, Width, Height};
	})(document.querySelector(%q))`, selector)
}

func (b box) centre() (x, y float64) { return b.X + b.Width/2, b.Y + b.Height/2 }

func (p *tab) click(selector string) {
	p.Helper()
	p.do(chromedp.MouseClickXY(p.box(selector).centre()))
}

// text returns what a reader sees in some elements, with single spaces.
func (p *tab) text(selector string) string {
	p.Helper()
	return strings.Join(strings.Fields(ask[string](p, `[...document.querySelectorAll(%q)].map(e => e.innerText).join(" ")`, selector)), " ")
}

func (p *tab) shows(selector string, phrases ...string) {
	p.Helper()
	text := p.text(selector)
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			p.Errorf("%s lacks %q:\n%s", selector, phrase, text)
		}
	}
}

// drawing identifies what is on the lanes.
func (p *tab) drawing() string {
	p.Helper()
	return fingerprint(ask[string](p, `document.getElementById("lanes-canvas").toDataURL()`))
}

// media has the page laid out for a medium, such as print, or for the screen if it is empty.
func media(name string) chromedp.Action[chromedp.Void] {
	return func(ctx context.Context, _ *chromedp.Target) (chromedp.Void, error) {
		_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: name})
		return chromedp.Void{}, err
	}
}
