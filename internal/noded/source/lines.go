package source

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"go.bug.st/serial"
	"golang.org/x/text/encoding"

	"kindred/internal/noded/trouble"
	"kindred/internal/table"
)

// tornTime is how soon after a port opens a line may end that began before: the
// time of 240 characters at 9600 baud.
const tornTime = 250 * time.Millisecond

func (r *runner) readSerial(ctx context.Context, s *sensor) {
	spot := r.Board.Add(trouble.Topic{
		Code: "sensor-absent", Subject: s.String(),
		Remedy: "check the cable and the path, and that the node's user may open the port (on Debian, the group dialout); the node keeps trying",
	})
	spot.Retry(ctx, func() error {
		port, err := serial.Open(s.Serial, &serial.Mode{BaudRate: cmp.Or(s.Baud, defaultBaud)})
		if err != nil {
			return err
		}
		defer port.Close()
		defer context.AfterFunc(ctx, func() { port.Close() })()
		spot.Set(nil)
		return r.readLines(ctx, s, port, time.Now().Add(tornTime))
	})
}

func (r *runner) readStdin(ctx context.Context, s *sensor) {
	err := r.readLines(ctx, s, table.Decode(r.Stdin, encoding.Nop), time.Time{})
	if errors.Is(err, io.EOF) {
		err = errors.New("it has ended")
	}
	if ctx.Err() == nil {
		r.Board.Add(trouble.Topic{Code: "sensor-absent", Subject: s.String(), Remedy: "restart the node together with the program that feeds it"}).Set(err)
	}
}

// readLines sends each line until the input fails. A first line that ends before
// wholeAfter is marked as torn.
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
			r.send(ctx, message{from: s, text: text, torn: time.Now().Before(wholeAfter)})
		}
		overlong, wholeAfter = err != nil, time.Time{}
	}
	return ctx.Err()
}
