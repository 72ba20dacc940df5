package inference

import (
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
)

// course is a finished model over rows of which only the covariates are known, as in a forecast or a sample.
// It serves one goroutine.
type course struct {
	*model.Markov
	transitionFeatures, emissionFeatures [][]float64
}

func newCourse(w *pool.Worker, m *model.Model, rows *series.Data) (c course, err error) {
	if design := m.Logit.Design; design != nil {
		c.transitionFeatures, err = design.Features(w, rows, nil)
	}
	if design := m.Emission.Design; design != nil && err == nil {
		c.emissionFeatures, err = design.Features(w, rows, nil)
	}
	if err != nil {
		return c, err
	}
	markov := *m.OverFeatures(c.transitionFeatures)
	markov.Chain = markov.Chain.Private(nil)
	c.Markov = &markov
	return c, nil
}

// movesVary and emissionsVary report whether those differ from row to row.
func (c *course) movesVary() bool     { return c.transitionFeatures != nil }
func (c *course) emissionsVary() bool { return c.emissionFeatures != nil }

// emissionAt gives the emission that e, which is the model's or that of its phases, has at a row. It may use the memory of out.
func (c *course) emissionAt(w *pool.Worker, e, out *emission.Emission, row int) *emission.Emission {
	if !c.emissionsVary() {
		return e.On(w)
	}
	features := make([]float64, len(c.emissionFeatures))
	for f, column := range c.emissionFeatures {
		features[f] = column[row]
	}
	e.On(w).At(out, features)
	return out
}
