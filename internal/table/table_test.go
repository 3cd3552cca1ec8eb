package table_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"kindred/internal/table"
)

var want = table.Want{Columns: []string{"PM2.5", "temp"}}

// sourceOf makes a file of a strings.Reader, and a stream of any other.
func sourceOf(r io.Reader) table.Source {
	file, isFile := r.(*strings.Reader)
	return table.Source{Name: "dir/site.csv", Stream: !isFile, Open: func() (io.ReadCloser, error) {
		if isFile {
			return io.NopCloser(io.NewSectionReader(file, 0, file.Size())), nil
		}
		return io.NopCloser(r), nil
	}}
}

// readAll returns each row as text: its time, node and values.
func readAll(source io.Reader, want table.Want, options table.Options) ([]string, error) {
	r, err := table.NewReader(sourceOf(source), want, options)
	if err != nil {
		return nil, err
	}
	var rows []string
	for {
		row, err := r.Next()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return rows, err
		}
		at := fmt.Sprint(float64(row.Time.Whole) + float64(row.Time.Nanos)/1e9)
		if row.Time.Date {
			at = time.Unix(row.Time.Whole, int64(row.Time.Nanos)).UTC().Format("2006-01-02 15:04:05.9")
		}
		rows = append(rows, fmt.Sprint(at, " ", row.Node, " ", row.Values))
	}
}

const clean = `time,node,PM2.5,temp
2024-03-01 00:00,north,1500,-3.25
2024-03-14 13:30,Zürich,,0.5
`

var cleanRows = []string{"2024-03-01 00:00:00 north [1500 -3.25]", "2024-03-14 13:30:00 Zürich [NaN 0.5]"}

func edit(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }

func withTimes(header, first, second string) string {
	return edit("time", header, "2024-03-01 00:00", first, "2024-03-14 13:30", second)
}

// Each row is a time and a place. A column that the model does not read was always
// free to change, as long as the rows can be one sensor's.
func TestAMovedSensorIsOneDevice(t *testing.T) {
	for rows, mixed := range map[string]bool{
		"1,lab 2,lab 3,roof 4,roof 5,lab 6,lab":             false,
		"6,roof 5,roof 4,roof 3,lab 2,lab":                  false,
		"1,lab 2,lab 2,roof 3,roof 3,lab 4,lab":             false,
		"1,lab 2,unknown 3,lab 4,NA 5,lab":                  false,
		"1,52.1;4.3 2,52.2;4.3 3,52.1;4.3":                  false,
		"1,lab 2,Lab 3,lab":                                 false,
		"1,lab 2,roof 3,lab":                                true,
		"1,lab 1,lab 1,roof 1,roof 2,lab":                   true,
		"1,lab 2,lab 3,roof 4,lab 5,lab 6,roof 7,lab":       true,
		"1,lab 2,lab 3,lab 2,roof 3,roof":                   true,
		"3,lab 2,lab 1,lab 3,roof 2,roof":                   true,
		"1,lab 2,lab 3,site 4,site 5,roof 6,roof 7,nowhere": false,
	} {
		text := "time,location,PM2.5,temp\n" + strings.ReplaceAll(rows+" ", " ", ",1,2\n")
		for _, members := range [][]string{nil, {"lab"}} {
			want := table.Want{Columns: want.Columns, Others: true, Home: "lab", Members: members}
			for _, source := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
				if _, err := readAll(source, want, table.Options{}); (err != nil) != mixed {
					t.Errorf("%s from a %T, among %v: %v", rows, source, members, err)
				}
			}
		}
	}
}

func TestAStatusMayAlternate(t *testing.T) {
	const text = "time,status,PM2.5,temp\n1,on,1,2\n2,off,1,2\n3,on,1,2\n4,off,1,2\n"
	for _, source := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
		if _, err := readAll(source, table.Want{Columns: want.Columns, Others: true}, table.Options{}); err != nil {
			t.Errorf("from a %T: %v", source, err)
		}
	}
}

func TestWithNoTimesOnlyAPlaceOrAStreamMayChange(t *testing.T) {
	want := table.Want{Columns: want.Columns, Others: true}
	for name, mixed := range map[string]bool{"location": false, "host": false, "status": false, "device": true, "station": true} {
		text := name + ",PM2.5,temp\na,1,2\na,1,2\nb,1,2\nb,1,2\n"
		_, inFile := readAll(strings.NewReader(text), want, table.Options{})
		_, inStream := readAll(iotest.OneByteReader(strings.NewReader(text)), want, table.Options{})
		if (inFile != nil) != mixed || inStream != nil {
			t.Errorf("%s: %v in a file, and %v in a stream", name, inFile, inStream)
		}
	}
}

func variants() map[string]string {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(edit(",", "\t", "\n", "\r\n"))
	return map[string]string{
		"clean":                 clean,
		"BOM":                   "\uFEFF" + clean,
		"UTF-16 with tabs":      utf16,
		"CRLF":                  edit("\n", "\r\n"),
		"CR":                    edit("\n", "\r"),
		"no last line end":      strings.TrimSpace(clean),
		"title":                 "Export of \"temp\n\ntemp,25\nsep=,\n" + clean,
		"empty rows":            edit("\n", "\n\n  \n,,,\n"),
		"ts":                    withTimes("ts", "1709251200000", "1710423000000"),
		"German":                withTimes("Datum,Uhrzeit", "01.03.2024,00:00", "14.03.2024,13:30"),
		"compact with a gap":    withTimes("time", "20240301_0000", "20240314_1330"),
		"closing line":          clean + "EOF\n\n",
		"trailing separator":    edit("\n", ",\n"),
		"on the rows alone":     edit("5\n", "5,\n"),
		"repeated header":       edit("-3.25\n", "-3.25\n\uFEFFtime,node,PM2.5,temp\n"),
		"padding and quotes":    edit(",", ", ", "1500", `" 1500 "`, "node", "node ", "north", "north "),
		"letter case":           edit("time", "TIME", "PM2.5", "pm2.5", "node", "Node"),
		"decomposed accent":     edit("ü", "u\u0308"),
		"decimal commas":        edit(",", ";", "-3.25", "-3,25", "0.5", "0,5"),
		"quoted decimal comma":  edit("-3.25", `"-3,25"`, "0.5", `"0,5"`),
		"thousands point":       edit(",", ";", "1500", "1.500", "-3.25", "-3,25", "0.5", "0,5"),
		"thousands comma":       edit("1500", `"1,500"`),
		"thousands space":       edit("1500", "1\u00a0500"),
		"typography":            edit("-3.25", "−３.２５"),
		"NA":                    edit(",,", ",NA,"),
		"infinity":              edit(",,", ",-Infinity,"),
		"overflow":              edit(",,", ",1e999,"),
		"zones":                 withTimes("timestamp", "2024-03-01T05:30:00+05:30", "2024-03-14 09:30:00.000 -0400"),
		"compact":               withTimes("date", "20240301000000", "20240314T133000Z"),
		"day first":             withTimes("time", "01-03-2024 00:00", "14-03-2024 13:30"),
		"month first":           withTimes("time", "3/1/24 12:00 AM", "3/14/24 1:30 pm"),
		"dots":                  withTimes("time", "01.03.2024", "14.03.2024 13:30:00"),
		"month names":           withTimes("time", "1 Mar 2024", `"March 14, 2024, 13:30 UTC"`),
		"date and time":         withTimes("Date,Time", "29/02/2024,24:00", "14/03/2024,13.30.00"),
		"date, hour and minute": withTimes("date,hour,minute", "2024-02-29,24,0", "20240314,13,30"),
		"and second":            withTimes("Second,Minute,Hour,Date", "0,0,0,1/3/2024", "0.0,30,13,14/3/2024"),
		"minutes twice":         withTimes("date,hour,minute", "2024-03-01,0:00,0", "2024-03-14,13:30,30"),
		"five columns":          withTimes("day,month,year,hour,minute", "1,3,2024,0,0", "14,3,2024,13,30"),
		"on one row alone":      edit("-3.25\n", "-3.25,\n"),
		"comments":              "# columns: time, node, PM2.5, temp\n" + edit("-3.25\n", "-3.25\n# a \"note\n#2024-03-02 00:00,north,1,2\n// more\n"),
		"commented header":      "# " + clean,
		"rows of units":         edit("temp\n", "temp\nUTC,,µg/m3,°C\n,,Avg,Smp\n"),
		"units in names":        edit("time", "Time (UTC)", "PM2.5", "PM2.5 [µg/m³]", "temp", `"Temp, °C (S/N: 1)"`),
		"units in cells":        edit("1500", "1500 µg/m3", "-3.25", "-3.25deg C", "0.5", "0.5 deg C"),
		"spaces":                "Of PM2.5 and temp\n" + edit(",,", " NA  ", ",", "   ", "5\n", "5 \n"),
		"unavailable":           edit(",,", ",unavailable,"),
		"zone in the name":      withTimes(`"Date Time, GMT-01:30"`, "2024-02-29 22:30", "2024-03-14 12:00"),
		"UTC before local":      withTimes("Date (LST),Time (LST),Date (UTC),Time (UTC)", "2/29/2024,19:00,3/1/2024,0:00", "3/14/2024,8:30,3/14/2024,13:30"),
		"Unix seconds":          withTimes("created_at", "1709251200", "1710423000.0"),
		"Unix milliseconds":     withTimes("_time", "1709251200000", "1710423000000"),
		"spreadsheet days":      withTimes("date", "45352", "45365.5625"),
		"digits":                withTimes("time", "202403010000", "202403141330"),
		"JSON Lines": `{"time":"2024-03-01T00:00:00Z","node":"north","PM2":{"5":1500},"temp":"-3.25"}

			{"Temp":5e-1,"time":"2024-03-14T13:30:00Z","node":"Z\u00fcrich","note":"nan","PM2.5":NaN,"TIME":0}`,
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, text := range variants() {
		got, err := readAll(strings.NewReader(text), want, table.Options{})
		if diff := cmp.Diff(cleanRows, got); err != nil || diff != "" {
			t.Errorf("%s: error %v, rows (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestOptions(t *testing.T) {
	for _, c := range []struct {
		text    string
		options table.Options
		want    string
	}{
		{"PM2.5;temp\nMQ;-200,0", table.Options{Missing: []string{"mq", "-200"}}, "0 site [NaN NaN]"},
		{"PM2.5\ttemp\n1,234\t1.234", table.Options{Decimal: "comma"}, "0 site [1.234 1234]"},
		{"PM2.5\ttemp\n1,234\t1.234", table.Options{Decimal: "point"}, "0 site [1234 1.234]"},
		{"PM2.5;temp\n1.234;2.000", table.Options{}, "0 site [1.234 2]"},
		{"PM2.5,temp,t\n1,2,3", table.Options{Rename: []string{"temp=old", "site.csv:T=temp", "other.csv:PM2.5=x"}}, "0 site [1 3]"},
		{"PM2.5,temp,QC\n1,2,9\n3,4,0.0\nbad,,", table.Options{Where: []string{"qc=0,1"}}, "0 site [3 4]"},
		{"PM2.5,temp,f\n1,2,Ok\n3,4,bad\n5,9,ok", table.Options{Where: []string{"f!=BAD", "*.csv:temp<=4"}}, "0 site [1 2]"},
		{"PM2.5,temp\n1,2", table.Options{NodeName: "d*/s{node}"}, "0 ite [1 2]"},
		{"time,PM2.5,temp\n20240101,1,2\n20240199,3,4", table.Options{Where: []string{"temp=2"}}, "2.0240101e+07 site [1 2]"},
		{"time,PM2.5,temp\n01/02/2024,1,2", table.Options{DateOrder: "mdy"}, "2024-01-02 00:00:00 site [1 2]"},
		{"time,PM2.5,temp\n24-01-02,1,2", table.Options{DateOrder: "ymd"}, "2024-01-02 00:00:00 site [1 2]"},
		{"time,node,PM2.5,temp\nnoon,a,1,2", table.Options{TimeColumns: []string{"none"}, NodeColumn: "none"}, "0 site [1 2]"},
		{"t,id,PM2.5,temp\n-1.5,007,1,2", table.Options{TimeColumns: []string{"t"}, NodeColumn: "id"}, "-1.5 007 [1 2]"},
		{"d,m,y,PM2.5,temp\n3,2,2024,1,2", table.Options{TimeColumns: []string{"y", "m", "d"}}, "2024-02-03 00:00:00 site [1 2]"},
		{"time,PM2.5,temp\n45352.354167,1,2", table.Options{}, "2024-03-01 08:30:00 site [1 2]"},
		{"time,PM2.5,temp\n45352.5,1,2", table.Options{}, "45352.5 site [1 2]"},
		{"TS,PM2.5,temp\n11.5,1,2", table.Options{}, "0 site [1 2]"},
		{"Datum,PM2.5,temp\nWGS84,1,2", table.Options{}, "0 site [1 2]"},
		{"node,PM2.5,temp\nTotal,1,2", table.Options{}, "0 Total [1 2]"},
	} {
		got, err := readAll(strings.NewReader(c.text), want, c.options)
		if err != nil || !slices.Equal(got, []string{c.want}) {
			t.Errorf("%q gave %q and error %v, want %q", c.text, got, err, c.want)
		}
	}
}

func TestErrors(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"Title\r\n\r\n" + edit("0.5", "mq"), `dir/site.csv, line 5, column "temp": "mq" is not a number: correct it or, if it stands for a missing value, add --missing mq`},
		{edit("0.5", "$(x)"), `--missing '$(x)'`},
		{edit("0.5", "\x1b[1m"), `"\x1b[1m" is not a number`},
		{edit("0.5", "2²"), "is not a number"},
		{edit("0.5", "(0.5)"), "the minus sign first"},
		{"", "it is empty"},
		{"1,2\n3,4\n", "it has no header"},
		{"PK\x03\x04", "save it as CSV"},
		{`[{"temp":1}]`, "one object a line"},
		{edit("temp", "t"), `no column "temp": the columns are "time", "node", "PM2.5", "t"`},
		{edit("temp", "temp^2"), `"{temp^2}"`},
		{edit("temp", "temp\xb0"), "not UTF-8"},
		{edit("ü", "\xfc"), "not UTF-8"},
		{edit("node", "temp"), `columns 2 and 4 are both called "temp"`},
		{edit("-3.25", "-3,25"), "line 2: the row has 5 fields and the header 4"},
		{edit(",,0.5", ",1,5,3"), "line 3: the row has 5 fields"},
		{edit(",0.5", ""), "line 3: the row has only 3"},
		{edit("-3.25\n", "-3.25\nEOF\n"), "line 3: the row has only 1"},
		{"PM2.5,temp\n1;2\n", "different separators"},
		{edit("north", `"north`), "line 2: a quote is out of place"},
		{edit("Zürich", "North"), "differ only in letter case"},
		{edit("Zürich", ""), "names no node"},
		{edit("Zürich", "a\x00"), "control character"},
		{"day,PM2.5,temp\nMon,1,2\nTotal,1,2\n", "row of totals"},
		{"PM2.5,temp\n1,2\nug/m3,°C\n", `line 3, column "PM2.5": "ug/m3" is not a number`},
		{"PM2.5,temp\n950 W,1\n1.2 kW,2\n", `which have the unit "W": export the column without units`},
		{"PM2.5,temp\n9,1\n9 ppb,2\n", "which have no unit"},
		{"PM2.5,temp\n9,1\n9x,2\n", "--missing 9x"},
		{"PM2.5;temp\n513;1\n7,621;2", "--decimal comma or --decimal point"},
		{"PM2.5;temp\n513;1\n7.621;2", "--decimal comma or --decimal point"},
		{"PM2.5,temp (°C),temp (°F)\n1,2,3", `"temp" could be "temp (°C)" or "temp (°F)"`},
		{"time,a_temp,b_temp,PM2.5\n1,2,3,4", "--wide '{node}_{column}'"},
		{"time,a,b,PM2.5\n1,2,3,4", "--wide temp"},
		{"time,param,value\n1,temp,3\n1,O3,4", `no column "PM2.5": the table has one reading a row, and in the rows that are read "param" holds only "temp", "O3"`},
		{"time,what,mean,max\n1,temp,3,4", "--long 'what,COLUMN'"},
		{"at,param,value\n1,temp,3", "--time-column"},
		{"time,site,param,value\n1,a,temp,3\n2,b,temp,4", "--node-column site, or keep one with --where 'site=a'"},
		{"time,mast,param,value\n1,a,temp,3\n2,a,temp,3\n1,b,temp,4", "--node-column mast"},
		{"time,param,value,unit\n1,temp,3,C\n2,temp,4,F", `"C" and "F": keep one with --where 'unit=C'`},
		{"PM2.5\ttemp\n1,234\t5\n", "--decimal comma or --decimal point"},
		{edit("0.5", `"0,5"`), "does not fit the decimal mark"},
		{withTimes("time", "01/03/2024", "02/03/2024"), "--date-order dmy or --date-order mdy"},
		{withTimes("Datum", "01/03/2024", "02/03/2024"), "--date-order dmy or --date-order mdy"},
		{withTimes("time", "13/03/2024", "03/14/2024"), "does not fit the order dmy"},
		{withTimes("time", "24-03-01", "24-03-02"), "two-digit year"},
		{withTimes("time", "2024-03-01 12:60:00", ""), "line 2"},
		{withTimes("time", "2024-03-01+01:00", ""), "line 2"},
		{withTimes("time", "2024-03-01 00:00:00 CEST", ""), "--zone"},
		{withTimes("date,time", "2024-03-01,1:00 PM EST", ","), "--zone"},
		{withTimes("date,hour,minute", "2024-03-01,1,60", ",,"), `"2024-03-01 1 60" is not a time`},
		{withTimes("time", "23:00", "01:00"), "has no date"},
		{withTimes("time", "2024-03-01", "17"), "all as dates or all as numbers"},
		{withTimes("time", "2024-03-01", ""), `line 3, column "time": "" is not a time`},
		{withTimes("year,month,day", "2024,2,29", "2024,2,30"), `"2024 2 30" is not a time`},
		{`{"PM2.5":1,"temp":2}` + "\n" + `{"PM2.5":1,"temp":2`, "line 2: this is not valid JSON"},
		{`{"PM2.5":1,"temp":2}` + "\n" + `{"node":"a","temp":2}`, `line 2: this object has "node" and the first does not`},
		{`{"PM2.5":1,"temp":2}` + "\n" + `{"Time":5,"temp":2}`, `this object has "Time"`},
		{`{"PM2.5":"1,234","temp":2}`, "not a plain number"},
		{`{"PM2.5":1,"t":2}`, `no column "temp": the columns are "PM2.5", "t"`},
		{`{"a":` + strings.Repeat("[", 1<<19), "nested over 32 deep"},
		{`{"` + strings.Repeat("k", 120000) + `":[` + strings.Repeat("1,", 60000) + `1]}`, "over 512 bytes"},
		{`{"a":[` + strings.Repeat("1,", table.MaxValues) + `1]}`, "over 100000 values"},
		{clean + `"` + strings.Repeat("x\n", table.MaxLine), "line 4: the row is over the limit"},
		{strings.Repeat("x", 2*table.MaxLine), "over the limit"},
	} {
		_, err := readAll(strings.NewReader(c.text), want, table.Options{})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.80q gave error %v, want one with %q", c.text, err, c.want)
		}
	}
}

func TestStreamDeliversEachRowAtOnce(t *testing.T) {
	blocked := errors.New("a stream would wait here")
	for _, name := range []string{"clean", "CR", "CRLF", "UTF-16 with tabs", "JSON Lines"} {
		text := variants()[name]
		if name == "JSON Lines" {
			text += "\n"
		}
		reads := 0
		stream := io.MultiReader(iotest.OneByteReader(strings.NewReader(text)), readerFunc(func([]byte) (int, error) {
			reads++
			return 0, blocked
		}))
		r, err := table.Open(table.Stdin, stream, want, table.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for i := range cleanRows {
			if row, err := r.Next(); err != nil || reads > 0 || row.Line < i+1 || row.Line > 3 {
				t.Errorf("%s: row %+v, error %v, %d reads past the end", name, row, err, reads)
			}
		}
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestOptionalTargetAndTimeText(t *testing.T) {
	text := "year,month,day,hour,temp\n2013, 3,1,0,7\n"
	r, err := table.NewReader(sourceOf(strings.NewReader(text)), table.Want{Columns: want.Columns, Optional: want.Columns[:1]}, table.Options{})
	if err != nil {
		t.Fatal(err)
	}
	row, err := r.Next()
	if err != nil || !math.IsNaN(row.Values[0]) || row.Values[1] != 7 || r.TimeText() != "2013 3 1 0" || r.HasNode() {
		t.Errorf("row %+v at %q, error %v", row, r.TimeText(), err)
	}
}

func TestParseInstant(t *testing.T) {
	instant := time.Date(2024, 1, 31, 13, 30, 0, 0, time.UTC)
	for _, text := range []string{"2024-01-31T14:30:00", "2024-01-31T13:30:00Z", "1706707800", "1706707800000", "1706707800000000000"} {
		if got, err := table.ParseInstant(text, time.FixedZone("", 3600)); err != nil || !got.Equal(instant) {
			t.Errorf("%s is %v, error %v", text, got, err)
		}
	}
}

func TestReadText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "edges.csv")
	if err := os.WriteFile(path, []byte("\uFEFFB;A\r\nn1; n0 \r\n\r\nB;A\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	got, err := table.ReadText(path, "a", "b")
	if diff := cmp.Diff([]table.TextRow{{Cells: []string{"n0", "n1"}, Line: 2}, {Cells: []string{"A", "B"}, Line: 4, Repeat: true}}, got); err != nil || diff != "" {
		t.Errorf("error %v, rows (-want +got):\n%s", err, diff)
	}
}

func TestWriterKeepsNamesText(t *testing.T) {
	var out strings.Builder
	w := table.NewWriter(&out)
	w.Text("=1+1", "@a", "-1", "-1+A1", "a,b")
	w.Number(-0.1, math.NaN())
	if err := errors.Join(w.EndRow(), w.Flush()); err != nil {
		t.Fatal(err)
	}
	if got, want := out.String(), `'=1+1,'@a,-1,'-1+A1,"a,b",-0.1,`+"\n"; got != want {
		t.Errorf("wrote %q, want %q", got, want)
	}
}

// FuzzReader checks that any bytes give rows or one safe line that names the
// file, and that a stream never reads differently from a file without an error.
func FuzzReader(f *testing.F) {
	for _, text := range variants() {
		f.Add(text)
	}
	f.Add("time,param,value,unit\n1,temp,3,C\n1,PM2.5,4,\n")
	f.Add(`{"time":1,"a_temp":2,"note":3}` + "\n" + `{"time":2,"b_temp":2,"b_v":3}`)
	f.Fuzz(func(t *testing.T, text string) {
		rows, err := readAll(strings.NewReader(text), want, table.Options{})
		if err != nil && (!strings.HasPrefix(err.Error(), "dir/site.csv") || strings.ContainsAny(err.Error(), "\n\r\x1b")) {
			t.Fatalf("bad message %q", err)
		}
		// Nor may any layout fail otherwise than with an error.
		for _, wide := range []string{"", "temp", "{node}_{column}"} {
			all := table.Want{Columns: want.Columns, Optional: want.Columns, Others: true, OneOfSeveral: true}
			_, _ = readAll(strings.NewReader(text), all, table.Options{Wide: []string{wide}, Where: []string{"note!=1"}})
		}
		streamed, streamErr := readAll(iotest.OneByteReader(strings.NewReader(text)), want, table.Options{})
		if streamErr == nil && (err != nil || !slices.Equal(rows, streamed)) {
			t.Fatalf("the file gave %q and %v, the stream %q", rows, err, streamed)
		}
	})
}
