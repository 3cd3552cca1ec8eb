// Package dashboard serves a page that shows a network, now and from its nodes'
// history. It only reads.
package dashboard

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"net"
	"net/http"

	"golang.org/x/sync/errgroup"

	"kindred/client"
	"kindred/internal/web"
)

//go:embed page
var embedded embed.FS

// A Dashboard shows the network of one node.
type Dashboard struct {
	// First must answer once. From then on any member will do.
	First *client.Node
	// LatLon says that the nodes' positions are a latitude and a longitude.
	LatLon bool
	// Truth, if not "", names a column of true values of the nodes' first target,
	// from which no model learns. Errors are then against it, and not the labels.
	Truth string
}

// Serve answers browsers until ctx ends, and closes the listener.
func (d Dashboard) Serve(ctx context.Context, listener net.Listener) error {
	page, _ := fs.Sub(embedded, "page") // the name is valid
	o := newObserver(d.First, d.Truth)
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServerFS(page))
	mux.Handle("/api/fleet", answer(func(r *http.Request) (any, error) {
		return o.latest().view(r.FormValue("column"), d.LatLon), nil
	}))
	mux.Handle("/api/node", answer(func(r *http.Request) (any, error) {
		return o.latest().detail(r.FormValue("node"), r.FormValue("column"))
	}))
	mux.Handle("/api/series", answer(func(r *http.Request) (any, error) { return o.latest().chart(r) }))
	mux.Handle("/api/explain", answer(func(r *http.Request) (any, error) { return o.latest().explain(r) }))
	mux.HandleFunc("/api/series.csv", func(w http.ResponseWriter, r *http.Request) {
		if c, err := o.latest().chart(r); !failed(w, err) {
			w.Header().Set("Content-Type", "text/csv; charset=utf-8")
			_ = c.writeCSV(w) // a browser that has gone needs no reply
		}
	})
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'")
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})

	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error { o.run(ctx); return nil })
	tasks.Go(func() error { return web.Serve(ctx, listener, web.ByAddressOnly(handler)) })
	return tasks.Wait()
}

// answer serves as JSON what get returns.
func answer(get func(*http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v, err := get(r)
		var body []byte
		if err == nil {
			body, err = json.Marshal(v)
		}
		if !failed(w, err) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(body) // a browser that has gone needs no reply
		}
	}
}

var (
	errNoNode   = errors.New("no such node")
	errBadQuery = errors.New("since and step must be numbers of milliseconds, and buckets a count")
)

// failed answers with an error, if there is one.
func failed(w http.ResponseWriter, err error) bool {
	switch {
	case errors.Is(err, errNoNode):
		http.Error(w, err.Error(), http.StatusNotFound)
	case errors.Is(err, errBadQuery):
		http.Error(w, err.Error(), http.StatusBadRequest)
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
	return err != nil
}
