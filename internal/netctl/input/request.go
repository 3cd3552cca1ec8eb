// Package input turns files into each node's readings, in order of time.
package input

import (
	"io"
	"slices"
	"strings"

	"kindred/internal/lists"
	"kindred/internal/table"
)

// A Request says what to read.
type Request struct {
	Paths   []string // [table.Stdin] stands for Stdin
	Stdin   io.Reader
	Options table.Options

	// Targets are the models' targets. Features are the columns that a node
	// measures itself: those that features are made of, and monitored ones. Each
	// must be in some file, and hold only numbers and missing values.
	Targets, Features []string

	// Require, if not nil, lets the files lack some of those columns. It returns
	// the ones that it misses all the same.
	Require func(has func(column string) bool) (absent []string)
	// Home and Members are as in [table.Want]. Home also says that the nodes are
	// running, and have other readings too.
	Home    string
	Members []string

	TimeText bool // keep the spelling of times, for [Series.TimeText]
	Text     bool // keep the text in other columns, for [Series.Cell]
	// Progress, if not nil, is told of rows as they are read, from any goroutine.
	Progress func(rows int64)
}

// Want returns what to ask of each table: the targets and then the features, each once.
func (q Request) Want() table.Want {
	want := table.Want{Columns: lists.Distinct(slices.Concat(q.Targets, q.Features)), Others: true, OneOfSeveral: len(q.Files()) > 1, Home: q.Home, Members: q.Members}
	if want.OneOfSeveral || q.Require != nil {
		want.Optional = want.Columns
	}
	return want
}

// Files returns the paths, and those further ones that --join names.
func (q Request) Files() []string {
	paths := slices.Clone(q.Paths)
	for _, value := range q.Options.Join {
		if file, _ := splitJoin(value); !slices.ContainsFunc(paths, func(path string) bool { return table.NamesFile(file, path) }) {
			paths = append(paths, file)
		}
	}
	return paths
}

// joins returns whether --join names a file, and for which nodes.
func (q Request) joins(path string) (joined bool, nodes []string) {
	for _, value := range q.Options.Join {
		if file, names := splitJoin(value); table.NamesFile(file, path) {
			if names == nil {
				return true, nil
			}
			joined, nodes = true, append(nodes, names...)
		}
	}
	return joined, nodes
}

// splitJoin parses FILE or FILE=A,B.
func splitJoin(value string) (path string, nodes []string) {
	at := strings.LastIndexByte(value, '=')
	if at < 0 || strings.Contains(value[at:], "/") {
		return value, nil
	}
	for name := range strings.SplitSeq(value[at+1:], ",") {
		nodes = append(nodes, strings.TrimSpace(name))
	}
	return value[:at], nodes
}
