// Package checkpoint keeps one blob of state in a folder, so that a crash or a
// power cut at any moment leaves the last state that was saved, or the next.
package checkpoint

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/gofrs/flock"
)

// The files in the folder.
const (
	Current  = "state"
	Previous = Current + previousSuffix
	staged   = Current + stagedSuffix
	// ReleasedFile holds version 1. It and its previous copy are read if there is
	// no later state, and never changed, so that a downgrade finds them.
	ReleasedFile = "checkpoint"

	previousSuffix = ".previous"
	stagedSuffix   = ".new"
	// AsideSuffix marks the latest damaged copy of a file, kept for inspection.
	AsideSuffix = ".damaged"
)

// A Store is a folder that one process holds. One goroutine uses it at a time.
type Store struct {
	dir  string
	lock *flock.Flock

	closed  bool
	damaged []string // files to set aside, so that they never replace a good copy
}

// Open creates the folder if need be and locks it. A full or read-only disk is
// no error here: Save reports it, and tries again.
func Open(dir string) (*Store, error) {
	s := &Store{dir: dir, lock: lockOf(dir)}
	switch err := makeDir(dir); {
	case errors.Is(err, syscall.EROFS), errors.Is(err, syscall.ENOSPC):
		return s, nil
	case err != nil:
		return nil, fmt.Errorf("cannot make the data folder: %w; give --data-dir a folder that this user can write to", err)
	}
	if err := s.takeLock(); err != nil {
		return nil, err
	}
	s.finishInterruptedSave()
	return s, nil
}

func (s *Store) takeLock() error {
	switch locked, err := s.lock.TryLock(); {
	case err != nil:
		return fmt.Errorf("cannot lock the data folder: %w; give --data-dir a local folder that this user owns", err)
	case !locked:
		return fmt.Errorf("another noded is using the data folder %s; stop it, or give each node its own --name or --data-dir", s.dir)
	}
	return nil
}

// Hold makes sure that the folder is there and this process's, which it is unless
// Open could not make it. What has appeared in it since, as when a card is mounted
// late, was never loaded and must not be replaced.
func (s *Store) Hold() error {
	if s.lock.Locked() {
		return nil
	}
	if err := makeDir(s.dir); err != nil {
		return err
	}
	for _, name := range [...]string{Current, Previous, ReleasedFile} {
		if _, err := os.Lstat(s.path(name)); err == nil {
			return fmt.Errorf("%s has appeared since the start, and is left untouched; restart noded to resume from it", s.path(name))
		}
	}
	return s.takeLock()
}

// Load is [Read] for the holder of the folder. The next Save sets the damaged
// files aside.
func (s *Store) Load() (Saved, error) {
	saved, err := Read(s.dir)
	s.damaged = saved.damaged
	return saved, err
}

// Save returns once the payload is on the disk. The copy that it replaces
// becomes the previous one. After a failure, Load still finds a good copy.
func (s *Store) Save(payload []byte) error {
	if s.closed {
		return fs.ErrClosed
	}
	if err := s.Hold(); err != nil {
		return err
	}
	if err := s.replace(encode(version, payload)); err != nil {
		_ = os.Remove(s.path(staged)) // it may never have been made
		return err
	}
	return nil
}

// Close releases the folder.
func (s *Store) Close() error {
	s.closed = true
	return s.lock.Close()
}

func (s *Store) path(name string) string { return filepath.Join(s.dir, name) }

func (s *Store) replace(file []byte) error {
	if err := writeSynced(s.path(staged), file); err != nil {
		return err
	}
	for ; len(s.damaged) > 0; s.damaged = s.damaged[1:] {
		if err := s.moveIfPresent(s.damaged[0], s.damaged[0]+AsideSuffix); err != nil {
			return err
		}
	}
	if err := s.moveIfPresent(Current, Previous); err != nil {
		return err
	}
	if err := os.Rename(s.path(staged), s.path(Current)); err != nil {
		return err
	}
	return SyncDir(s.dir)
}

func (s *Store) moveIfPresent(from, to string) error {
	if err := os.Rename(s.path(from), s.path(to)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// finishInterruptedSave completes a save that was cut between its two renames,
// and discards one that was cut earlier. On a read-only disk it can do neither,
// and Load makes do.
func (s *Store) finishInterruptedSave() {
	if _, err := os.Lstat(s.path(Current)); errors.Is(err, fs.ErrNotExist) {
		if _, err := readFile(s.path(staged)); err == nil || errors.Is(err, ErrNewer) {
			_ = os.Rename(s.path(staged), s.path(Current))
			return
		}
	}
	_ = os.Remove(s.path(staged))
}

// lockOf locks the folder itself, which needs no write. Windows cannot.
func lockOf(dir string) *flock.Flock {
	if runtime.GOOS == "windows" {
		return flock.New(filepath.Join(dir, "lock"))
	}
	return flock.New(dir, flock.SetFlag(os.O_RDONLY))
}

// makeDir is [os.MkdirAll] whose new folders outlive a power cut.
func makeDir(dir string) error {
	parent := filepath.Dir(filepath.Clean(dir))
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return os.MkdirAll(dir, 0o700) // nothing to make, but it refuses a file
	}
	if err := makeDir(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return SyncDir(parent)
}

func writeSynced(path string, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return cmp.Or(err, f.Sync(), f.Close())
}

// SyncDir makes a folder's entries durable. Windows has no call for it.
func SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return cmp.Or(f.Sync(), f.Close())
}
