// Package trouble keeps track of what fails among a node's sensors and brokers, where
// nobody is watching: it retries, counts, logs sparingly and lists what is still wrong.
package trouble

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"go.uber.org/zap"

	controlv1 "kindred/proto/kindred/control/v1"
)

const (
	// logPeriod spares the SD card when something fails for weeks.
	logPeriod = 10 * time.Minute
	// Retries begin quickly, for a restart, and never get so rare that a
	// repair goes unnoticed for long.
	firstRetry = 200 * time.Millisecond
	lastRetry  = 10 * time.Second
)

// A Registry holds the things that can fail. It is safe for concurrent use.
type Registry struct {
	log *zap.Logger

	mu       sync.Mutex // guards trackers, and what changes in each
	trackers []*Tracker
}

// NewRegistry returns a registry that logs to log.
func NewRegistry(log *zap.Logger) *Registry { return &Registry{log: log} }

// A Part describes one thing that can fail.
type Part struct {
	Code    string // for scripts
	Subject string // what it is, such as "serial port /dev/ttyUSB0"
	Remedy  string
	Column  string // the one that it gives, if there is just one
	// Linger keeps a failure listed this long although a success has followed,
	// so that one that comes and goes can be seen.
	Linger time.Duration
	// MaxPause, if it is not zero, replaces the longest time between retries.
	MaxPause time.Duration
}

// A Diagnosis is a failure whose cause is not its part's usual one. It is
// listed with a code and a remedy of its own.
type Diagnosis struct{ Code, Cause, Remedy string }

func (d Diagnosis) Error() string { return d.Cause }

func (p Part) diagnose(err error) Diagnosis {
	d := Diagnosis{p.Code, err.Error(), p.Remedy}
	errors.As(err, &d)
	return d
}

// A Tracker records the failures of one part.
type Tracker struct {
	registry *Registry
	part     Part

	last     Diagnosis // of the last failure
	failing  bool
	count    uint64
	failedAt time.Time
	loggedAt map[string]time.Time // by code
	warned   bool                 // the log's last word is that it fails
}

// Add returns the tracker of a new part.
func (r *Registry) Add(part Part) *Tracker {
	r.mu.Lock()
	defer r.mu.Unlock()
	t := &Tracker{registry: r, part: part, loggedAt: make(map[string]time.Time)}
	r.trackers = append(r.trackers, t)
	return t
}

// Problems lists what is wrong now. It never waits for I/O.
func (r *Registry) Problems() []*controlv1.Problem {
	r.mu.Lock()
	defer r.mu.Unlock()
	var problems []*controlv1.Problem
	for _, t := range r.trackers {
		if t.failing || (t.count > 0 && time.Since(t.failedAt) < t.part.Linger) {
			cause := t.part.Subject + ": " + t.last.Cause
			if t.count > 1 {
				cause += fmt.Sprintf(" (%d failures since the node started)", t.count)
			}
			problems = append(problems, &controlv1.Problem{Code: t.last.Code, Cause: cause, Remedy: t.last.Remedy, Column: t.part.Column})
		}
	}
	return problems
}

// Set records the outcome of an attempt: a failure, or nil for a success.
func (t *Tracker) Set(err error) { t.record(err, true) }

// Note records a failure that is already over, and so only lingers.
func (t *Tracker) Note(err error) { t.record(err, false) }

func (t *Tracker) record(err error, lasts bool) {
	t.registry.mu.Lock()
	warn, recovered := false, err == nil && t.warned
	if t.failing = err != nil && lasts; err != nil {
		t.last, t.failedAt = t.part.diagnose(err), time.Now()
		t.count++
		if warn = t.failedAt.Sub(t.loggedAt[t.last.Code]) >= logPeriod; warn {
			t.loggedAt[t.last.Code] = t.failedAt
		}
	}
	t.warned = t.failing && (warn || t.warned)
	count, remedy := t.count, t.last.Remedy
	t.registry.mu.Unlock()

	if warn {
		t.registry.log.Warn(t.part.Subject+" fails", zap.Error(err), zap.Uint64("failures", count), zap.String("remedy", remedy))
	} else if recovered {
		t.registry.log.Info(t.part.Subject + " works")
	}
}

// Retry runs attempt until ctx ends, recording each failure and pausing after
// it. An attempt that gets going should say so with Set(nil).
func (t *Tracker) Retry(ctx context.Context, attempt func() error) {
	for pause := firstRetry; ; pause = min(2*pause, cmp.Or(t.part.MaxPause, lastRetry)) {
		began := time.Now()
		err := attempt()
		if ctx.Err() != nil {
			return
		}
		t.Set(err)
		if time.Since(began) > lastRetry {
			pause = firstRetry
		}
		select {
		case <-time.After(pause/2 + rand.N(pause/2)): // a fleet must not return all at once
		case <-ctx.Done():
			return
		}
	}
}
