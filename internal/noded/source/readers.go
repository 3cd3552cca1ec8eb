package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"go.bug.st/serial"
	"golang.org/x/text/encoding"

	"kindred/internal/noded/trouble"
	"kindred/internal/table"
)

// partialTime is how soon after a port opens a line may end that began before: the
// time of 240 characters at 9600 baud.
const partialTime = 250 * time.Millisecond

// absenceTracker returns where to report that a sensor cannot be read at all.
func (r *runner) absenceTracker(s *sensor, remedy string) *trouble.Tracker {
	return r.Problems.Add(trouble.Part{Code: "sensor-absent", Subject: s.String(), Remedy: remedy})
}

func (r *runner) readSerial(ctx context.Context, s *sensor) {
	tracker := r.absenceTracker(s, "check the cable and the path, and that the node's user may open the port (on Debian, the group dialout); the node keeps trying")
	tracker.Retry(ctx, func() error {
		port, err := serial.Open(s.Serial, &serial.Mode{BaudRate: cmp.Or(s.Baud, defaultBaud)})
		if err != nil {
			return err
		}
		defer port.Close()
		defer context.AfterFunc(ctx, func() { port.Close() })()
		tracker.Set(nil)
		return r.readLines(ctx, s, port, time.Now().Add(partialTime))
	})
}

func (r *runner) readStdin(ctx context.Context, s *sensor) {
	err := r.readLines(ctx, s, table.Decode(r.Stdin, encoding.Nop), time.Time{})
	if errors.Is(err, io.EOF) {
		err = errors.New("it has ended")
	}
	if ctx.Err() == nil {
		r.absenceTracker(s, "restart the node together with the program that feeds it").Set(err)
	}
}

// readLines sends each line until the input fails. A first line that ends before
// wholeAfter is marked as partial.
func (r *runner) readLines(ctx context.Context, s *sensor, input io.Reader, wholeAfter time.Time) error {
	lines, overlong := table.NewLines(input), false
	for ctx.Err() == nil {
		text, err := lines.Next()
		switch {
		case errors.Is(err, table.ErrLineTooLong):
			s.unreadable.Set(errTooLong)
		case err != nil:
			return err
		case !overlong:
			r.send(ctx, message{from: s, text: text, partial: time.Now().Before(wholeAfter)})
		}
		overlong, wholeAfter = err != nil, time.Time{}
	}
	return ctx.Err()
}

// contents is what a file held when it was read.
type contents struct {
	text string
	// written is when, in Unix nanoseconds, or 0 for a file that the kernel makes
	// up at each read. The size of those is not the length of their text.
	written int64
}

func (r *runner) poll(ctx context.Context, s *sensor) {
	tracker := r.absenceTracker(s, "check the path, the driver and the wiring; the node keeps trying")
	ticker := time.NewTicker(s.every())
	defer ticker.Stop()
	var last contents
	for {
		now, err := readFile(s.File)
		if tracker.Set(err); err == nil {
			r.send(ctx, message{from: s, text: now.text, stored: last == contents{}, stale: now == last && now.written != 0})
			last = now
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

// readFile reads the one file that matches a pattern. Linux numbers hwmon and
// IIO devices in the order that it finds them, so a fixed path may not last.
func readFile(pattern string) (c contents, err error) {
	paths, _ := filepath.Glob(pattern) // Validate has checked it
	if len(paths) > 1 {
		return c, fmt.Errorf("%d files match, such as %s and %s: make the pattern narrower", len(paths), paths[0], paths[1])
	}
	file, err := os.Open(append(paths, pattern)[0])
	if err != nil {
		return c, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, table.MaxLine+1))
	if len(text) > table.MaxLine {
		return c, errTooLong
	}
	if info, err := file.Stat(); err == nil && info.Size() == int64(len(text)) {
		c.written = info.ModTime().UnixNano()
	}
	c.text = string(text)
	return c, err
}
