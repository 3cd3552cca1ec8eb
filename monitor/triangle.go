package monitor

import "math"

// A triangle is the lower half of a symmetric matrix, row after row, so that its
// first rows are a triangle too. The filter works on matrices of a few rows in every
// step, for which gonum's calls cost more than the arithmetic.
type triangle []float64

func triangleSize(rows int) int { return rows * (rows + 1) >> 1 }

// zeros returns n zeros, in v's memory if that is enough.
func zeros(v []float64, n int) []float64 { return append(v[:0], make([]float64, n)...) }

// row returns row i up to the diagonal.
func (t triangle) row(i int) []float64 { return t[triangleSize(i):][:i+1] }

func (t triangle) at(i, j int) float64 { return t[triangleSize(max(i, j))+min(i, j)] }

func dot(a, b []float64) (sum float64) {
	b = b[:len(a)]
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}

func square(v float64) float64 { return v * v }

// addOuter adds weight·vvᵀ to the first rows.
func (t triangle) addOuter(weight float64, v []float64) {
	for i, a := range v {
		a *= weight
		row := t[:i+1]
		for j, b := range v[:len(row)] {
			row[j] += a * b
		}
		t = t[len(row):]
	}
}

// eliminate is Gaussian elimination of the rows from first up to end, the last first.
// It leaves their Schur complement in the rows above, and in each of them the
// reciprocal of its pivot. A pivot is raised to leastPivot, so the result is always usable.
func (t triangle) eliminate(first, end int, leastPivot float64) {
	for k := end - 1; k >= first; k-- {
		row := t.row(k)
		row[k] = 1 / max(math.Abs(row[k]), leastPivot)
		t.addOuter(-row[k], row[:k])
	}
}

// substitute sets the values of x from first on to those that minimise xᵀTx. Their
// rows must have been eliminated.
func (t triangle) substitute(x []float64, first int) {
	for k := first; k < len(x); k++ {
		row := t.row(k)
		x[k] = -dot(row[:k], x) * row[k]
	}
}

// invert extends the first rows of T⁻¹ with those from first up to end, which must
// have been eliminated (Takahashi, Fagan and Chen, 1973).
func (t triangle) invert(inverse triangle, first, end int) triangle {
	inverse = append(inverse[:triangleSize(first)], make([]float64, triangleSize(end)-triangleSize(first))...)
	for k := first; k < end; k++ {
		row, next, above := t.row(k), inverse.row(k), inverse
		for i, a := range row[:k] {
			sum, row, next := a*above[i], row[:i], next[:i+1]
			for j, v := range above[:i] {
				next[j] += a * v
				sum += row[j] * v
			}
			next[i], above = sum, above[i+1:]
		}
		for j := range k {
			next[j] *= -row[k]
		}
		next[k] = row[k] * (1 - dot(row[:k], next))
	}
	return inverse
}
