package speed

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"

	controlv1 "kindred/proto/kindred/control/v1"
)

// readings draws rows of the target and then its features. Each kind of sensor
// obeys another linear model.
type readings struct {
	random   *rand.Rand
	features int
}

func newReadings(features int) readings {
	return readings{rand.New(rand.NewPCG(1, 2)), features}
}

// appendRows adds count rows from a sensor of the given kind.
func (r readings) appendRows(values []float64, kind, count int) []float64 {
	for range count {
		target := len(values)
		values = append(values, 0.1*r.random.NormFloat64())
		for j := range r.features {
			x := r.random.NormFloat64()
			values = append(values, x)
			values[target] += float64(1+(kind+j)%5) / 5 * x
		}
	}
	return values
}

func (r readings) columns() []string { return append([]string{"y"}, featureNames(r.features)...) }

func (r readings) rows(kind, count int) *controlv1.Rows {
	return &controlv1.Rows{Columns: r.columns(), Values: r.appendRows(nil, kind, count)}
}

// near returns the rows as another sensor in the same air would read them.
func (r readings) near(air *controlv1.Rows) *controlv1.Rows {
	rows := &controlv1.Rows{Columns: air.Columns, Times: air.Times}
	for _, v := range air.Values {
		rows.Values = append(rows.Values, v+r.random.NormFloat64()/10)
	}
	return rows
}

// feed gives a node rows through its control service.
func (r readings) feed(ctx context.Context, s station, kind, count int) error {
	_, err := s.control.Inject(ctx, &controlv1.InjectRequest{Rows: r.rows(kind, count)})
	return err
}

// writeCSV saves a row for each second, with a time column.
func (r readings) writeCSV(path string, rows int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file) // keeps its first error for Flush
	line := []byte("time," + strings.Join(r.columns(), ",") + "\n")
	_, _ = out.Write(line)
	var row []float64
	for i := range rows {
		line = strconv.AppendInt(line[:0], int64(1_700_000_000+i), 10)
		row = r.appendRows(row[:0], 0, 1)
		for _, v := range row {
			line = strconv.AppendFloat(append(line, ','), v, 'f', 6, 64)
		}
		_, _ = out.Write(append(line, '\n'))
	}
	return cmp.Or(out.Flush(), file.Close())
}

// json returns one row as a sensor would publish it.
func (r readings) json() []byte {
	row, object := r.appendRows(nil, 0, 1), make(map[string]float64)
	for i, name := range r.columns() {
		object[name] = row[i]
	}
	text, _ := json.Marshal(object) // finite numbers always encode
	return text
}
