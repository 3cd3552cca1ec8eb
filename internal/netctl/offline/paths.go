package offline

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"kindred/internal/cli"
	"kindred/internal/netctl/input"
	"kindred/internal/table"
)

// CheckPaths refuses, before any work, an input that is given twice and an output
// that would destroy something or cannot be written. It skips outputs that are "".
// A table with the columns own is taken for an earlier output, and may be replaced.
func (j Job) CheckPaths(own []string, outputs ...string) error {
	inputs, err := j.inputs()
	if err != nil {
		return cli.Misuse(err)
	}
	outputs = slices.DeleteFunc(outputs, func(path string) bool { return path == "" })
	for i, path := range outputs {
		info, err := os.Stat(path)
		switch exists := err == nil; {
		case path == table.Stdin:
			return cli.Misuse(errors.New("standard output is for the summary: give each output a file's name"))
		case slices.ContainsFunc(outputs[:i], func(other string) bool { return filepath.Clean(other) == filepath.Clean(path) }):
			return cli.Misuse(fmt.Errorf("%s is named for two outputs: give each a file of its own", path))
		case exists && info.IsDir():
			return cli.Misuse(fmt.Errorf("%s is a folder: name a file in it", path))
		case exists && info.Mode().IsRegular() && inputs.has(info):
			return cli.Misuse(fmt.Errorf("%s is an input file, and would be overwritten: name another file for the output", path))
		case exists && info.Mode().IsRegular() && j.holdsReadings(path, own):
			return cli.Misuse(fmt.Errorf("%s holds readings, which would be overwritten: delete it, or name another file for the output", path))
		}
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return fmt.Errorf("cannot write %s: %w: make its folder first", path, withoutPath(err))
		}
	}
	return nil
}

// A fileSet finds a file under any of its names. Its key spares comparing each
// of thousands of files with every other.
type fileSet map[[2]int64][]fs.FileInfo

func fileKey(info fs.FileInfo) [2]int64 { return [2]int64{info.Size(), info.ModTime().UnixNano()} }

func (s fileSet) add(info fs.FileInfo) { s[fileKey(info)] = append(s[fileKey(info)], info) }

func (s fileSet) has(info fs.FileInfo) bool {
	return slices.ContainsFunc(s[fileKey(info)], func(other fs.FileInfo) bool { return os.SameFile(info, other) })
}

func (j Job) inputs() (fileSet, error) {
	inputs := make(fileSet)
	for _, path := range (input.Request{Paths: j.Files, Options: j.Table}).Files() {
		info, err := os.Stat(path)
		if stdin, ok := j.Stdin.(*os.File); ok && path == table.Stdin {
			info, err = stdin.Stat()
		}
		if err != nil {
			continue // reading it will say what is wrong
		}
		if inputs.has(info) {
			return nil, fmt.Errorf("%s is given twice, and its rows would count double: name it once", path)
		}
		inputs.add(info)
	}
	for _, path := range []string{j.Edges, j.Config} {
		if info, err := os.Stat(path); err == nil {
			inputs.add(info)
		}
	}
	return inputs, nil
}

// holdsReadings reports whether a file could be an input. The first of them is
// taken for the output by a slip such as --trace *.csv.
func (j Job) holdsReadings(path string, own []string) bool {
	has := func(columns []string) bool {
		r, err := input.Open(path, nil, table.Want{Columns: columns, IgnoreNode: true, IgnoreTime: true}, j.Table)
		if err != nil {
			return false
		}
		defer r.Close()
		return true
	}
	return has(j.Settings.Columns) && !has(own)
}
