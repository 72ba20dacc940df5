package series

import (
	"iter"
	"math"
	"slices"
)

// Covariate is a named column that the states or their emissions may depend on.
type Covariate struct {
	Name string `cbor:"Name"`
	Column
	// Time says that the cells were a table's dates and times. They are now days since 1970, by the local clock.
	Time bool `cbor:"Time"`
}

// Covariate finds one by its name, or returns nil.
func (d *Data) Covariate(name string) *Covariate {
	if i := slices.IndexFunc(d.Covariates, func(c Covariate) bool { return c.Name == name }); i >= 0 {
		return &d.Covariates[i]
	}
	return nil
}

// AllColumns gives the responses and then the covariates, for whatever treats their cells alike.
func (d *Data) AllColumns() []*Column {
	all := make([]*Column, 0, len(d.Columns)+len(d.Covariates))
	for i := range d.Columns {
		all = append(all, &d.Columns[i])
	}
	for i := range d.Covariates {
		all = append(all, &d.Covariates[i].Column)
	}
	return all
}

// Clone returns data with lists of columns of its own, whose cells it still shares.
func (d *Data) Clone() *Data {
	out := *d
	out.Columns, out.Covariates = slices.Clone(d.Columns), slices.Clone(d.Covariates)
	return &out
}

// Changes gives each row of some values whose change from the row before, in the same sequence, is known, and that change.
func (d *Data) Changes(values []float64) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		for sequence := range d.Ends {
			from, to := d.Bounds(sequence)
			for row := from + 1; row < to; row++ {
				if change := values[row] - values[row-1]; !math.IsNaN(change) && !yield(row, change) {
					return
				}
			}
		}
	}
}
