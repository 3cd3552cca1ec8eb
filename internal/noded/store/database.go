package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"sync"

	"google.golang.org/protobuf/proto"
)

// The database's buckets. Those of blocks and summaries are keyed by a block's
// id, and each of the others has one value. A value is a message of state.proto,
// sealed with a checksum, since bbolt has none for its pages.
const (
	blocksBucket    = "blocks"
	summariesBucket = "summaries"
	marksBucket     = "marks"
	eventsBucket    = "events"
	ledgerBucket    = "ledger"
	formatBucket    = "format"
)

// format is the version of the database and of the journal.
const format = 1

// A key names a value.
type key struct {
	bucket string
	id     uint64 // of a block, or 0 for a bucket's only value
}

func (k key) bytes() []byte {
	if k.id == 0 {
		return []byte("value")
	}
	return binary.BigEndian.AppendUint64(nil, k.id)
}

func (k key) compare(other key) int {
	return cmp.Or(cmp.Compare(k.bucket, other.bucket), cmp.Compare(k.id, other.id))
}

// A database is history's file, and the changes that are on their way to it. Those
// stay in memory until a commit has worked, and so for good if there is no file.
// One goroutine may get and put while another commits.
type database struct {
	file
	fresh int // bytes that have been put since the last commit began

	mu      sync.Mutex
	changes changes
	newest  uint64 // the greatest id that the file has had
}

type changes map[key]*change

// A change is a value's latest state.
type change struct {
	value []byte // sealed; nil deletes it
	begun bool   // a commit has begun since it was made
	// stored says that the file has it. A bucket's only value is kept even then, for
	// the case that the file must be rebuilt.
	stored bool
}

// put stores a message, and returns the size of its encoding.
func (d *database) put(k key, m proto.Message) int {
	value := appendSealed(nil, m)
	d.set(k, value)
	return len(value) - crc32.Size
}

func (d *database) deleteBlock(id uint64) {
	d.set(key{blocksBucket, id}, nil)
	d.set(key{summariesBucket, id}, nil)
}

func (d *database) set(k key, value []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch old := d.changes[k]; {
	case value == nil && d.path == "":
		delete(d.changes, k)
		return
	case old != nil && bytes.Equal(old.value, value):
		return
	case old == nil || old.begun:
		d.fresh += len(value)
	}
	d.changes[k] = &change{value: value}
}

// get passes a value to use, which must not keep it.
func (d *database) get(k key, use func(data []byte) error) error {
	d.mu.Lock()
	c := d.changes[k]
	d.mu.Unlock()
	if c == nil {
		return d.read(k, use)
	}
	return unseal(c.value, use)
}

func (d *database) newestStored() uint64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.newest
}

// begin returns what the next commit must write. That includes what an earlier one is
// still writing, in case that one fails.
func (d *database) begin() changes {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, c := range d.changes {
		c.begun = true
	}
	d.fresh = 0
	return maps.Clone(d.changes)
}

// commit makes changes durable, and returns any damage that it came across.
func (d *database) commit(batch changes) (damage, err error) {
	if damage, err = d.update(batch); err != nil {
		return damage, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for k, c := range batch {
		if c.stored, d.newest = true, max(d.newest, k.id); k.id != 0 && d.changes[k] == c {
			delete(d.changes, k)
		}
	}
	return damage, nil
}

var (
	errDamaged = errors.New("it is damaged")
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// appendSealed appends a message and its checksum.
func appendSealed(to []byte, m proto.Message) []byte {
	start := len(to)
	to = append(make([]byte, 0, start+proto.Size(m)+crc32.Size), to...)
	to, _ = proto.MarshalOptions{UseCachedSize: true}.MarshalAppend(to, m) // it fails only on text that is not UTF-8, which nothing lets in
	return appendChecksum(to, to[start:])
}

func appendChecksum(to, data []byte) []byte {
	return binary.BigEndian.AppendUint32(to, crc32.Checksum(data, castagnoli))
}

// unseal passes a value to use, without its checksum.
func unseal(value []byte, use func(data []byte) error) error {
	end := len(value) - crc32.Size
	if end < 0 || binary.BigEndian.Uint32(value[end:]) != crc32.Checksum(value[:end], castagnoli) {
		return fmt.Errorf("%w: a value is missing or has a wrong checksum", errDamaged)
	}
	return use(value[:end])
}

// into returns a use for a value, which merges it into m.
func into(m proto.Message) func([]byte) error {
	return func(data []byte) error { return proto.UnmarshalOptions{Merge: true}.Unmarshal(data, m) }
}
