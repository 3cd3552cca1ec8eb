package output

import (
	"io"
	"time"

	"github.com/schollz/progressbar/v3"

	"kindred/internal/cli"
)

// redrawEvery is often enough to look alive and rare enough to cost nothing.
const redrawEvery = 100 * time.Millisecond

// A Progress is a bar that is drawn only on a terminal.
type Progress struct{ bar *progressbar.ProgressBar }

// NewProgress starts a bar on w, which should be standard error. A total of 0
// or less means that the end is not known.
func NewProgress(w io.Writer, title string, total int64) *Progress {
	if total <= 0 {
		total = -1
	}
	return &Progress{progressbar.NewOptions64(total,
		progressbar.OptionSetVisibility(IsTerminal(w)),
		progressbar.OptionSetWriter(w),
		progressbar.OptionSetDescription(cli.Plain(title)),
		progressbar.OptionThrottle(redrawEvery),
		progressbar.OptionClearOnFinish(),
	)}
}

// Add advances the bar by n. It is safe for concurrent use.
func (p *Progress) Add(n int64) { _ = p.bar.Add64(n) } // a bar that cannot be drawn is no reason to stop

// Close wipes the bar from the terminal.
func (p *Progress) Close() { _ = p.bar.Finish() } // as in Add
