package table

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

const (
	// defaultNodeColumn is used if a table has it. Any other must be there.
	defaultNodeColumn = "node"
	// None in place of the node or time column says that there is no such column.
	None = "none"
)

// Options are what the user says about the files. The zero value is the default.
type Options struct {
	NodeColumn  string
	NodeName    string   // a name, or a pattern for files' names
	TimeColumns []string // if empty, they are found by their usual names
	Missing     []string // further spellings of a missing value
	DateOrder   string   // "dmy", "mdy" or "ymd"; if empty, the file must show it
	Decimal     string   // "point" or "comma"; if empty, the file must show it
	Join        []string // FILE or FILE=NODE,NODE

	Rename   PerFile
	Where    PerFile
	Long     PerFile
	Wide     PerFile
	Zone     PerFile
	Encoding PerFile
	Sheet    PerFile
}

// AddFlags declares the flags that set o.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	perFile := func(p *PerFile, name, usage string) { flags.StringArrayVar((*[]string)(p), name, nil, usage) }
	flags.StringVar(&o.NodeColumn, "node-column", defaultNodeColumn, "the `column` that names each row's node, or none")
	flags.StringVar(&o.NodeName, "node-name", "", "the node of files with no node column: a `name`, or a pattern for their names such as '*_{node}'")
	flags.StringSliceVar(&o.TimeColumns, "time-column", nil, "the `columns` that hold the time, or none (default: those with the usual names)")
	perFile(&o.Zone, "zone", "the `[FILE:]zone` of times that name none, such as Europe/Paris or -05:00 (default UTC)")
	flags.StringArrayVar(&o.Missing, "missing", nil, "`text` or a number that stands for a missing value (repeatable)")
	flags.Var(choice{&o.DateOrder, []string{dayFirst, monthFirst, yearFirst}}, "date-order", "how to read a date such as 01/02/2024")
	flags.Var(choice{&o.Decimal, []string{"point", "comma"}}, "decimal", "the decimal mark, where a number such as 1,234 leaves it open")
	perFile(&o.Rename, "rename", "call a column by another name: `[FILE:]OLD=NEW` (repeatable)")
	perFile(&o.Where, "where", "keep only the rows with `[FILE:]COL=A,B`; also != < <= > >= (repeatable)")
	flags.StringArrayVar(&o.Join, "join", nil, "give a reference or weather file's readings to all nodes, or to some: `FILE[=A,B]` (repeatable)")
	perFile(&o.Long, "long", "the table has one reading a row, in the columns `[FILE:]NAME,VALUE`")
	perFile(&o.Wide, "wide", "the table has one column a node: the `[FILE:]column` that they hold, or a pattern such as '{node}_{column}'")
	perFile(&o.Encoding, "encoding", "the text's `[FILE:]encoding`, such as windows-1252 (default UTF-8)")
	perFile(&o.Sheet, "sheet", "the `[FILE:]sheet` of a workbook (default: the one with the columns)")
}

// A choice is a flag that takes one of a few words.
type choice struct {
	value *string
	words []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.words, "|") }

func (c choice) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("choose one of %s", strings.Join(c.words, ", "))
	}
	*c.value = word
	return nil
}

// PerFile is the values of an option. One that begins with FILE: is for that file only.
type PerFile []string

// filePrefix tells a file, which ends in an extension or in *, from the start of
// a value such as -05:00.
var filePrefix = regexp.MustCompile(`^([^=]*?(?:\*|\.[A-Za-z]{2,6})):`)

// split returns the values that are for every file, and those that name this one.
func (p PerFile) split(path string) (general, specific []string) {
	for _, value := range p {
		if m := filePrefix.FindStringSubmatch(value); m == nil {
			general = append(general, value)
		} else if NamesFile(m[1], path) {
			specific = append(specific, value[len(m[0]):])
		}
	}
	return general, specific
}

// all returns the values that hold for a file, those that name it last.
func (p PerFile) all(path string) []string { return slices.Concat(p.split(path)) }

// For returns the value that holds for a file: the last that names it, or else
// the last that names none, or else "".
func (p PerFile) For(path string) string {
	all := append([]string{""}, p.all(path)...)
	return all[len(all)-1]
}

// NamesFile reports whether a pattern, as in the shell, fits a path or its last part.
func NamesFile(pattern, path string) bool {
	pattern, path = filepath.Clean(pattern), filepath.Clean(path)
	return slices.ContainsFunc([]string{path, filepath.Base(path)}, func(name string) bool {
		fits, _ := filepath.Match(pattern, name) // a malformed pattern may still be a name
		return fits || pattern == name
	})
}
