package node

import "time"

// restTime outlasts the gaps between a file's batches.
const restTime = time.Second

// A workload tells [Config.OnBusy] when long work begins and ends.
type workload struct {
	report  func(busy bool)  // may be nil
	checks  <-chan time.Time // nil unless the node is busy
	stepped bool             // since the last check
}

// step notes one step of long work.
func (w *workload) step() {
	if w.stepped = true; w.checks == nil && w.report != nil {
		w.checks = time.Tick(restTime)
		w.report(true)
	}
}

func (w *workload) check() {
	if !w.stepped {
		w.checks = nil
		w.report(false)
	}
	w.stepped = false
}
