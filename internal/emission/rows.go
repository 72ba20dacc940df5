package emission

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// Rows is observations that have been checked against a layout and made ready for it.
// Each row is a cell of the planes that an Evaluator fills.
type Rows struct {
	layout  *Layout
	length  int
	parts   []cells
	stats   int     // for one state
	hasGaps bool    // some part imputes the missing cells of partly observed rows
	labels  []int32 // the known state of each row, or series.Unlabelled; nil if none is known

	features [][]float64 // of the covariates, standardised; all regressed parts share them

	// whole codes the rows, if one table gives their densities: that of a lone tabulated part, or that of distinct.
	whole coding
	// distinct is nil unless Tabulate found few distinct rows. It has each of them once, and then a missing row.
	distinct *Rows

	// NameLabels is nil, or has for each state a further label that allows it.
	NameLabels []int32
}

// cells is the observations of one part.
type cells struct {
	input
	coding
	raw    [][]float64 // the columns before prepare
	values []float64   // of a tabulated column of numbers: each row's
}

// coding places the statistics of a part, or of whole rows, and gives their levels if they are tabulated.
type coding struct {
	codes       []int32 // each row's level; the last is for missing cells
	frequencies []int32 // of each level of whole rows
	stats, size int     // where the statistics begin, and how many they are: if tabulated, one for each level
}

func (c *coding) count() {
	c.frequencies = make([]int32, c.size)
	for _, code := range c.codes {
		c.frequencies[code]++
	}
}

// Bind checks data against the layout. Labels may be nil.
func (l *Layout) Bind(w *pool.Worker, data *series.Data, labels []int32) (*Rows, error) {
	return l.bind(w, data, labels, nil)
}

// BindAfter is Bind for sequences of an autoregression that go on from earlier rows. Pasts is nil, or has those of each, the latest first.
func (l *Layout) BindAfter(w *pool.Worker, data *series.Data, pasts [][]float64) (*Rows, error) {
	return l.bind(w, data, nil, pasts)
}

func (l *Layout) bind(w *pool.Worker, data *series.Data, labels []int32, pasts [][]float64) (*Rows, error) {
	if len(data.Columns) == 0 {
		missing := series.Column{Values: slices.Repeat([]float64{math.NaN()}, data.Len())}
		data = data.Clone()
		data.Columns = slices.Repeat([]series.Column{missing}, l.Columns)
	}
	if len(data.Columns) != l.Columns {
		return nil, fault.Errorf(fault.InvalidData, "observations: rows have %s, but the model has %d", fault.Count(len(data.Columns), "column"), l.Columns)
	}
	rows := &Rows{layout: l, length: data.Len(), parts: make([]cells, len(l.parts)), labels: labels}
	if err := rows.bindFeatures(w, data); err != nil {
		return nil, err
	}
	for i := range l.parts {
		p, c := &l.parts[i], &rows.parts[i]
		w.Poll()
		var err error
		if p.tabulated {
			err = c.bindLevels(w, p, data)
		} else {
			c.size = p.statsSize()
			err = c.bindColumns(p, data)
		}
		if err != nil {
			return nil, err
		}
		if l.IsSymbolChain() {
			l.symbolChain().bindContexts(w, c, data, pasts)
		} else if l.Order > 0 {
			c.raw = l.autoregression().lagged(w, c.raw, data, pasts)
			for _, column := range c.raw {
				c.centres = append(c.centres, firstNumber(column))
			}
		}
		c.prepare(w, p, 0, rows.features)
		rows.hasGaps = rows.hasGaps || c.gaps != nil
		c.stats, rows.stats = rows.stats, rows.stats+c.size
	}
	if l.oneTabulatedPart() {
		rows.whole = rows.parts[0].coding
		rows.whole.count()
	}
	return rows, nil
}

// over makes rows of checked columns, for a layout with no tabulated part. The parts are not yet prepared.
func (l *Layout) over(columns [][]float64) *Rows {
	rows := &Rows{layout: l, length: len(columns[0]), parts: make([]cells, len(l.parts))}
	for i := range l.parts {
		p, c := &l.parts[i], &rows.parts[i]
		c.raw, c.stats, c.size = columns[p.column:][:p.columns], rows.stats, p.statsSize()
		rows.stats += c.size
	}
	return rows
}

// statsSize is that of the rows that over makes.
func (l *Layout) statsSize() int { return len(l.parts) * l.parts[0].statsSize() }

// Observed counts the rows of the bound data that bear on the likelihood.
func (r *Rows) Observed(data *series.Data) int {
	if r.layout.IsSymbolChain() {
		return r.length - int(r.whole.frequencies[r.whole.size-1])
	}
	if r.layout.Order > 0 {
		return r.length - floats.Count(math.IsNaN, r.parts[0].raw[0])
	}
	return data.Observed()
}

// IsObserved reports whether a row is among those. An autoregression skips a row unless it and those before it are complete.
func (r *Rows) IsObserved(data *series.Data, row int) bool {
	if r.layout.IsSymbolChain() {
		_, observed := r.Level(row)
		return observed
	}
	if r.layout.Order > 0 {
		return !math.IsNaN(r.parts[0].raw[0][row])
	}
	return !data.Missing(row)
}

// MarkUnobserved takes a number for each row from a first one, and puts NaN for those that are not observed.
func (r *Rows) MarkUnobserved(data *series.Data, first int, numbers []float64) {
	var witness []float64 // a column in which a row that is not observed is NaN
	switch {
	case r.layout.IsSymbolChain(): // it has none
	case r.layout.Order > 0:
		witness = r.parts[0].raw[0]
	case len(data.Columns) > 0:
		witness = data.Columns[0].Values
	}
	for i := range numbers {
		if (witness == nil || math.IsNaN(witness[first+i])) && !r.IsObserved(data, first+i) {
			numbers[i] = math.NaN()
		}
	}
}

func (c *cells) prepare(w *pool.Worker, p *part, window int, features [][]float64) {
	c.input = input{columns: c.raw, centres: c.centres, window: window, features: features}
	p.prepare(w, &c.input)
}

func (c *cells) bindColumns(p *part, data *series.Data) error {
	for d, column := range data.Columns[p.column:][:p.columns] {
		if column.Symbols != nil {
			return fault.Errorf(fault.InvalidData, "observations: %s holds symbols, not numbers", data.Title(p.column+d))
		}
		c.raw = append(c.raw, column.Values)
	}
	if row, d, problem := p.support().check(c.raw); problem != "" {
		if p.family.TakesZeros && c.raw[d][row] == 0 {
			problem = noZeros
		}
		return cellError(data, row, p.column+d, problem)
	}
	return nil
}

func cellError(data *series.Data, row, column int, problem string) error {
	if value := data.Columns[column].Values[row]; !math.IsNaN(value) {
		return fault.Errorf(fault.InvalidData, "%s: %v %s", data.Cell(row, column), value, problem)
	}
	return fault.Errorf(fault.InvalidData, "%s %s", data.Cell(row, column), problem)
}

func (r *Rows) Len() int { return r.length }

// StatsSize is the room that Accumulate needs for each state.
func (r *Rows) StatsSize() int { return r.stats }

// read copies out the cells of a row. A symbol is its place in the alphabet.
func (r *Rows) read(row int, out []float64) {
	for i := range r.parts {
		c, cells := &r.parts[i], out[r.layout.parts[i].column:]
		switch {
		case c.codes == nil:
			for d, column := range c.raw[:r.layout.parts[i].columns] {
				cells[d] = column[row]
			}
		case int(c.codes[row]) == c.size-1:
			cells[0] = math.NaN()
		case r.layout.parts[i].alphabet != nil:
			cells[0] = float64(int(c.codes[row]) % len(r.layout.parts[i].alphabet))
		default:
			cells[0] = c.raw[0][c.codes[row]]
		}
	}
}

// trials is the total of a row whose support has Trials, and 1 for any other.
func (l *Layout) trials(row []float64) float64 {
	if !l.partOf(0).family.Support.Trials {
		return 1
	}
	return floats.Sum(row)
}

// numbers gives a column of numbers, with NaN where a row is missing or left out.
func (r *Rows) numbers(column int) []float64 {
	c := &r.parts[r.layout.owners[column]]
	if c.codes != nil {
		return c.values
	}
	return c.raw[column-r.layout.partOf(column).column]
}
