package input

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"kindred/internal/table"
)

// Open is [table.Open] for every kind of file that netctl reads: also workbooks,
// compressed files, and text in other encodings.
func Open(path string, stdin io.Reader, want table.Want, options table.Options) (_ *table.Reader, err error) {
	source := table.File(path, stdin)
	switch strings.ToLower(filepath.Ext(path)) {
	case ".xlsx", ".xlsm":
		return openWorkbook(path, want, options)
	case ".gz":
		source.Open = func() (io.ReadCloser, error) { return openGzip(path) }
	}
	if name := options.Encoding.For(path); name != "" {
		if source.Encoding, err = htmlindex.Get(name); err != nil {
			return nil, fmt.Errorf("--encoding %s is not known: give a name such as windows-1252, latin1, shift_jis or utf-16le", table.Quote(name))
		}
	}
	return table.NewReader(source, want, options)
}

func openGzip(path string) (io.ReadCloser, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	text, err := gzip.NewReader(file)
	if err != nil {
		file.Close()
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{text, file}, nil
}
