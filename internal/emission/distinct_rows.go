package emission

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// Tabulate makes each distinct row a level, if the bound data has few of them. A pass then evaluates each level once
// and gathers only its weight, whatever the families. That repays the search for levels over many passes, but not over one.
// Call it before any other use of r.
func (r *Rows) Tabulate(w *pool.Worker, data *series.Data) {
	limit := r.layout.maxDistinct(data)
	if limit == 0 {
		return
	}
	codes, firsts := r.codeRows(w, limit)
	if codes == nil {
		return
	}
	r.distinct = r.rearrange(w, len(firsts)+1, 0,
		func(cells []int32, pad int32) []int32 { return pick(cells, firsts, pad) },
		func(cells []float64) []float64 { return pick(cells, firsts, math.NaN()) })
	r.whole = coding{codes: codes, stats: r.stats, size: r.distinct.length}
	r.whole.count()
	r.stats += r.whole.size
	r.distinct.stats = r.stats
}

// pick gives the cells of some rows, and then a pad.
func pick[T any](cells []T, rows []int, pad T) []T {
	picked := make([]T, 0, len(rows)+1)
	for _, row := range rows {
		picked = append(picked, cells[row])
	}
	return append(picked, pad)
}

// maxDistinct is the most distinct rows that are worth tabulating. It is 0 if a sample shows that rows seldom repeat.
func (l *Layout) maxDistinct(data *series.Data) int {
	const (
		minRows    = 4096    // fewer make a pass too short for a table to matter
		minRepeats = 16      // of the average level, since one worker fills the table while the others wait
		perDensity = 1024    // levels for each density that a lookup saves; a larger table is slower to read
		maxTable   = 1 << 14 // bounds the memory of tables and statistics
	)
	if data.Len() < minRows || l.oneTabulatedPart() || !oftenRepeats(data, covariate.Variables(l.Covariates)) {
		return 0
	}
	return min(data.Len()/minRepeats, perDensity*l.Columns*max(1, l.Components), maxTable)
}

func (l *Layout) oneTabulatedPart() bool { return len(l.parts) == 1 && l.parts[0].tabulated }

// oftenRepeats reports whether an eighth of some evenly spaced rows equal others among them. It goes by short hashes,
// which collide by chance in a thirtieth of the rows, and it allocates nothing.
func oftenRepeats(data *series.Data, variables []covariate.Variable) bool {
	const (
		sampled    = 512
		hashBits   = 13
		multiplier = 0x9e3779b97f4a7c15 // 2⁶⁴ over the golden ratio
	)
	var hashes [sampled]uint64
	mix := func(column *series.Column) {
		for i, hash := range &hashes {
			cell := column.Values[i*len(column.Values)/sampled]
			high, low := bits.Mul64(hash^math.Float64bits(cell), multiplier)
			hashes[i] = (high ^ low + 1) * multiplier
		}
	}
	for d := range data.Columns {
		mix(&data.Columns[d])
	}
	for _, v := range variables {
		if column := data.Covariate(v.Name); column != nil {
			mix(&column.Column)
		}
	}
	var seen [1 << hashBits]bool
	repeats := 0
	for _, hash := range &hashes {
		if seen[hash>>(64-hashBits)] {
			repeats++
		}
		seen[hash>>(64-hashBits)] = true
	}
	return repeats >= sampled/8
}

// codeRows gives the level of each row and the first row of each level, or nil if there are more levels than a limit.
// A row is all that its density depends on, such as the lags of an autoregression.
func (r *Rows) codeRows(w *pool.Worker, limit int) (codes []int32, firsts []int) {
	var (
		integers [][]int32
		numbers  [][]float64
		key      []byte
	)
	for i := range r.parts {
		if c := &r.parts[i]; c.codes != nil {
			integers = append(integers, c.codes)
		} else {
			numbers = append(numbers, c.raw...)
		}
	}
	numbers = append(numbers, r.features...)
	codes = make([]int32, r.length)
	levels := map[string]int32{}
	for row := range codes {
		w.PollAt(row)
		key = key[:0]
		for _, column := range integers {
			key = binary.LittleEndian.AppendUint32(key, uint32(column[row]))
		}
		for _, column := range numbers {
			key = binary.LittleEndian.AppendUint64(key, math.Float64bits(column[row]))
		}
		code, known := levels[string(key)]
		if !known {
			if len(firsts) == limit {
				return nil, nil
			}
			code = int32(len(firsts))
			levels[string(key)] = code
			firsts = append(firsts, row)
		}
		codes[row] = code
	}
	return codes, firsts
}

// addDistinctRows adds what Tabulate may take.
func (f *Footprint) addDistinctRows(l *Layout, data *series.Data) {
	levels := l.maxDistinct(data)
	if levels == 0 {
		return
	}
	levels++
	// A level has a key in a map that grows by doubling, a copy of its cells, and what is prepared from those. The last may
	// cost it as much as a pattern of gaps does.
	perLevel := 384 + 48*(l.Columns*(1+l.Order)+l.Design.Len())
	f.Bound += 4*data.Len() + levels*perLevel + perPart*len(l.parts)
	f.Stats += levels
	f.Levels += levels
}
