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
	mux.Handle("/api/fleet", answer(o, func(s *snapshot, r *http.Request) (fleetView, error) {
		return s.view(r.FormValue("column"), d.LatLon), nil
	}))
	mux.Handle("/api/node", answer(o, (*snapshot).detail))
	mux.Handle("/api/series", answer(o, (*snapshot).chart))
	mux.Handle("/api/explain", answer(o, (*snapshot).explain))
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

// answer serves as JSON what get finds in the latest snapshot.
func answer[T any](o *observer, get func(*snapshot, *http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if v, err := get(o.latest(), r); !failed(w, err) {
			w.Header().Set("Content-Type", "application/json")
			failed(w, json.NewEncoder(w).Encode(v)) // which writes nothing if v cannot be encoded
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
