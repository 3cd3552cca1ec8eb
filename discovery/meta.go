package discovery

import (
	"encoding/binary"
	"errors"
	"hash/fnv"
	"net/netip"
	"slices"
	"strings"

	"kindred/discovery/overlay"
)

// maxVersion is the length of the version that Go stamps on an untagged commit.
const maxVersion = 40

// meta is what a node says of itself, in memberlist's 512 bytes: the header, a
// hash of each listed neighbour, and then the fingerprints and the version, each
// after its length in a byte. Numbers are big-endian. The first release ends after
// the neighbours, and every release ignores what a later one appends.
type meta struct {
	metaHeader
	listed       []uint64
	fingerprints []uint64
	version      string
}

type metaHeader struct {
	Boot uint64
	// Model is zero. In the first release it was the fingerprint of the only model,
	// so such a node takes this one for a member with another model.
	Model uint64
	// Seniority is the node's uptime in milliseconds when it found that another
	// had its name, and 0 before.
	Seniority    uint64
	RPCHost      [16]byte
	RPCPort      uint16
	HasPosition  bool
	X, Y, Radius float64
	Nearest      uint16
	Listed       uint8
}

var errMeta = errors.New("it is not a Kindred node")

// meta describes this node when it advertises host.
func (g *Gossip) meta(host netip.Addr) meta {
	if !g.rpc.Addr().IsUnspecified() {
		host = g.rpc.Addr()
	}
	m := meta{fingerprints: g.Fingerprints, version: g.Version[:min(len(g.Version), maxVersion)], metaHeader: metaHeader{
		Boot: g.boot, Seniority: g.seniority,
		RPCHost: host.As16(), RPCPort: g.rpc.Port(),
		Radius: g.Choice.Radius, Nearest: uint16(g.Choice.Nearest),
		Listed: uint8(len(g.Choice.Listed)),
	}}
	if p := g.Choice.Position; p != nil {
		m.HasPosition, m.X, m.Y = true, p.X, p.Y
	}
	for _, name := range g.Choice.Listed {
		m.listed = append(m.listed, hash(name))
	}
	return m
}

func (m meta) encode() []byte {
	data, _ := binary.Append(nil, binary.BigEndian, m.metaHeader) // fails only on types of no fixed size
	data, _ = binary.Append(data, binary.BigEndian, m.listed)
	data, _ = binary.Append(append(data, uint8(len(m.fingerprints))), binary.BigEndian, m.fingerprints)
	return append(append(data, uint8(len(m.version))), m.version...)
}

func decodeMeta(data []byte) (meta, error) {
	var m meta
	n, err := binary.Decode(data, binary.BigEndian, &m.metaHeader)
	if err != nil || m.Listed > overlay.MaxListed || m.choice().Check() != nil {
		return m, errMeta
	}
	var ok bool
	if m.listed, data, ok = decodeWords(data[n:], m.Listed); ok && len(data) == 0 {
		return m, nil
	}
	if ok {
		m.fingerprints, data, ok = decodeWords(data[1:], data[0])
	}
	if !ok || len(data) == 0 || len(data) <= int(data[0]) {
		return m, errMeta
	}
	m.version = strings.ToValidUTF8(string(data[1:][:data[0]]), "")
	return m, nil
}

func decodeWords(data []byte, count uint8) (words []uint64, rest []byte, ok bool) {
	words = slices.Grow(words, int(count))[:count]
	n, err := binary.Decode(data, binary.BigEndian, words)
	return words, data[n:], err == nil
}

func (m meta) rpc() netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom16(m.RPCHost).Unmap(), m.RPCPort)
}

// choice leaves out the listed names, which only the view can restore.
func (m meta) choice() overlay.Choice {
	c := overlay.Choice{Radius: m.Radius, Nearest: int(m.Nearest)}
	if m.HasPosition {
		c.Position = &overlay.Position{X: m.X, Y: m.Y}
	}
	return c
}

func (m meta) member(name string, gossip netip.AddrPort) Member {
	return Member{
		Member: overlay.Member{Name: name, Choice: m.choice()},
		Addr:   m.rpc().String(), GossipAddr: gossip.String(), Fingerprints: m.fingerprints, Version: m.version,
	}
}

func hash(text string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(text)) // a hash's Write cannot fail
	return h.Sum64()
}
