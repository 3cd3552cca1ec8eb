package daemon

import (
	"os"
	"runtime"
)

// busyThreads are for the learning, the disk and the network. With one, Go looks at
// the network only every 10 ms while the learning goes on, and queries wait for that.
const busyThreads = 3

// manageThreads gives the process one thread, and returns the function that adds more
// while the node is busy. At other times, waking threads for its messages costs more
// than they save. It does neither if the user has set GOMAXPROCS.
func manageThreads() (onBusy func(bool)) {
	if os.Getenv("GOMAXPROCS") != "" {
		return nil
	}
	runtime.GOMAXPROCS(1)
	return func(busy bool) {
		if busy {
			runtime.GOMAXPROCS(busyThreads)
		} else {
			runtime.GOMAXPROCS(1)
		}
	}
}
