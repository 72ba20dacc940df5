package emission_test

import (
	"math"
	"slices"
	"testing"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/series"
)

func text(symbols []string, codes ...float64) *series.Data {
	data := hmmtest.Table(codes)
	data.Columns[0].Symbols = symbols
	return data
}

func TestInvalidDataIsRefusedByCell(t *testing.T) {
	fine := []float64{1, 2}
	for _, c := range []struct {
		family        hmmtest.Family
		data          *series.Data
		code, mention string
	}{
		{hmmtest.Full, hmmtest.Table(fine), fault.InvalidData, "1 column, but the model has 3"},
		{hmmtest.Scalar, text([]string{"a"}, 0), fault.InvalidData, "column 0 holds symbols"},
		{hmmtest.Diagonal, hmmtest.Table(fine, []float64{0, -1e200}), fault.InvalidData, "row 1, column 1"},
		{hmmtest.Poisson, hmmtest.Table([]float64{0, 1.5}), fault.InvalidData, "row 1, column 0: 1.5 is not a count"},
		{hmmtest.Poisson, hmmtest.Table([]float64{1e16}), fault.InvalidData, "row 0, column 0"},
		{hmmtest.NegativeBinomial, hmmtest.Table(fine, []float64{-1, 0}), fault.InvalidData, "row 0, column 1"},
		{hmmtest.Multinomial, hmmtest.Table(fine, fine, []float64{1, math.NaN()}), fault.InvalidData, "row 1, column 2 is missing"},
		{hmmtest.Multinomial, hmmtest.Table([]float64{1, math.NaN()}, fine, fine), fault.InvalidData, "row 1, column 0 is missing"},
		{hmmtest.Discrete, hmmtest.Table(fine), fault.InvalidData, "holds numbers"},
		{hmmtest.Discrete, text([]string{"x", "1"}, 1, 1, 0), fault.UnknownSymbol, `row 2, column 0: "x"`},
	} {
		_, err := load(t, single(c.family, nil)).Bind(nil, c.data, nil)
		hmmtest.Refused(t, err, c.code, c.mention)
	}
}

func TestSymbolsAreMatchedByText(t *testing.T) {
	p := single(hmmtest.Discrete, map[string][]float64{"probabilities": {0.1, 0.2, 0.3, 0.4}})
	got := logDensities(t, p, text([]string{"3", "0"}, 0, 1), 0).Plane(0)
	hmmtest.Near(t, "log-density", got, []float64{math.Log(0.4), math.Log(0.1)}, 1e-15)
}

func TestSymbolsSortByValueOnlyIfAllAreNumbers(t *testing.T) {
	for _, want := range [][]string{{"-1", "2", "2.0", "10"}, {"10", "2", "a"}} {
		symbols := slices.Clone(want)
		slices.Reverse(symbols)
		if got := series.SortSymbols(symbols); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
