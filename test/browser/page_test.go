//go:build integration

// Package browser tests the pages that netctl makes, in headless Chromium. With
// $KINDRED_SCREENSHOTS set to a folder, it leaves pictures of them there.
package browser

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"kindred/internal/netctl/fleet/fleettest"
)

// markup is a name that must stay text on a page.
const markup = "<b id=injected>x"

// A look is how a page is shown.
type look struct {
	name, scheme string
	width        int64
}

var looks = []look{{"light", "light", 1400}, {"dark", "dark", 1400}, {"phone", "light", 390}}

// A page is a tab of a browser that can reach only loopback. Any exception in its
// scripts fails the test.
type page struct {
	t   *testing.T
	ctx context.Context
}

func newPage(t *testing.T) page {
	ctx, stopBrowser := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath("chromium"), chromedp.NoSandbox, chromedp.DisableGPU, chromedp.WSURLReadTimeout(2 * time.Minute),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	})...)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for m, err := range messages { // an error is the tab's closing
			if err == nil && m.Type == chromedp.ConsoleException {
				t.Errorf("%s:%d: %s", m.URL, m.Line+1, m.Text)
			}
		}
	}()
	t.Cleanup(func() { closeTab(); stopBrowser(); <-done })
	return page{t, ctx}
}

func (p page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.t.Fatal(err)
	}
}

// open loads a page afresh.
func (p page) open(url string, l look) {
	p.t.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: l.scheme}}
	if _, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		p.t.Fatal(err)
	}
	p.do(chromedp.Navigate("about:blank"), chromedp.EmulateViewport(l.width, 900), chromedp.Navigate(url))
}

// eval returns the value of a JavaScript expression.
func eval[T any](p page, expression string) T {
	p.t.Helper()
	v, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		p.t.Fatalf("%s: %v", expression, err)
	}
	return v
}

// await waits until a JavaScript expression is true.
func (p page) await(condition string) {
	p.t.Helper()
	fleettest.Eventually(p.t, func() error {
		if !eval[bool](p, "Boolean("+condition+")") {
			return fmt.Errorf("%s is not so of:\n%.3000s", condition, eval[string](p, "document.body.innerText"))
		}
		return nil
	})
}

// inspect checks what no page may have, and saves a picture of it under a name.
func (p page) inspect(name string) {
	p.t.Helper()
	for fault, condition := range map[string]string{
		"a name became markup":      `document.getElementById("injected") !== null`,
		"it is wider than the view": `document.documentElement.scrollWidth > document.documentElement.clientWidth`,
		"one is in the plural":      `/(^|\n)(groups|nodes up|open events)\n1(\n|$)/.test(document.getElementById("totals")?.innerText)`,
		"a number is missing":       `/NaN|undefined|Infinity/.test(document.body.innerHTML.replace(/base64,[^"]*/g, ""))`,
	} {
		if eval[bool](p, condition) {
			p.t.Errorf("%s: %s", name, fault)
		}
	}
	if dir := os.Getenv("KINDRED_SCREENSHOTS"); dir != "" {
		picture, err := chromedp.Run(p.ctx, chromedp.FullScreenshot(100))
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name+".png"), picture, 0o600)
		}
		if err != nil {
			p.t.Fatal(err)
		}
	}
}
