package discovery

import (
	"fmt"
	"io"
	"net"
	"net/netip"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"kindred/discovery/overlay"
)

func port(n int) netip.AddrPort {
	return netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), uint16(n))
}

func TestLibraryLinesGetTheirLevelAndAreNotRepeated(t *testing.T) {
	core, logs := observer.New(zap.InfoLevel)
	var tcpOnlyProbes int
	l := &libraryLog{log: zap.New(core), onTCPOnly: func() { tcpOnlyProbes++ }}
	for i := range 100 {
		fmt.Fprintf(l, "[DEBUG] memberlist: Stream connection from=%v\n", port(i))
		fmt.Fprintf(l, "[ERR] memberlist: Failed fallback TCP ping: timeout %ds\n", i)
		fmt.Fprintf(l, "[WARN] memberlist: Was able to connect to n%d over TCP but UDP probes failed\n", i)
		fmt.Fprintf(l, "[ERR] memberlist: Decrypt packet failed: no installed keys from=%v\n", port(i))
		fmt.Fprintf(l, "[WARN] memberlist: handler queue full, dropping message (%d)\n", i)
	}
	if logs.Len() != 2 || logs.FilterLevelExact(zap.WarnLevel).Len() != 2 || tcpOnlyProbes != 100 {
		t.Errorf("%d probes counted; logged %v", tcpOnlyProbes, logs.All())
	}
	if !l.due("Decrypt packet", time.Now().Add(warnEvery)) {
		t.Error("a lasting fault is never logged again")
	}
}

func TestMemoryOfTheLostIsBounded(t *testing.T) {
	var v view
	var book addressBook
	now := time.Now()
	const churned = 1000
	for i := range churned {
		now = now.Add(time.Second)
		r := &record{id: fmt.Sprint(i, "#0"), name: fmt.Sprint(i), addr: port(i)}
		v.put(r, now)
		v.remove(r.name, r.id, now)
		book.miss(r.addr, r.name, now)
	}
	saved := book.worthSaving(nil)
	if len(v.lost) != maxLost || v.lost["999"] == nil || v.digest != 0 || len(book) != maxAbsent || len(saved) != savedAbsent || saved[0] != port(999).String() {
		t.Errorf("%d lost, digest %x, %d to call, and it would save %v", len(v.lost), v.digest, len(book), saved)
	}
	if !v.expire(now.Add(lostFor)) || len(v.lost) != 1 {
		t.Errorf("a day on, %d are still listed", len(v.lost))
	}
}

func TestAStreamIsReadNoFurtherThanTheLimit(t *testing.T) {
	s, err := listen(port(0))
	if err != nil {
		t.Fatal(err)
	}
	defer s.close()
	conn, err := net.Dial("tcp", s.addr.String())
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		_, _ = conn.Write(make([]byte, 2*maxStreamBytes))
		_ = conn.Close()
	}()
	if n, _ := io.Copy(io.Discard, <-s.streams); n != maxStreamBytes {
		t.Errorf("read %d bytes", n)
	}
}

// FuzzMeta checks that whatever a peer says of itself is refused, or fits the overlay.
func FuzzMeta(f *testing.F) {
	f.Add(meta{metaHeader{HasPosition: true, X: 1, Radius: 2, Listed: 1}, []uint64{hash("a")}, []uint64{7}, "v1"}.encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := decodeMeta(data)
		if err != nil {
			return
		}
		var v view
		v.put(&record{id: "b#0", name: "b", meta: m}, time.Now())
		members := v.members(Member{Member: overlay.Member{Name: "a"}})
		if err := members[1].Check(); err != nil {
			t.Fatal(err)
		}
		overlay.NewFleet([]overlay.Member{members[0].Member, members[1].Member})
	})
}
