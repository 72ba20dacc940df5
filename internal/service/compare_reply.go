package service

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/inference"
)

// classification is what the scores of a comparison come to.
type classification struct {
	*comparison
	classes      []sequenceClass
	summaries    []api.ComparedModel
	observations int
}

// noClass is the best model of a sequence that favours none.
const noClass = -1

type sequenceClass struct {
	observations, best int
	greatest           float64 // of the log-likelihoods
	sum                float64 // of the likelihoods, in units of the greatest
}

func (r *comparison) classify() *classification {
	out := &classification{comparison: r, classes: make([]sequenceClass, len(r.Responses.Ends)), summaries: make([]api.ComparedModel, len(r.models))}
	totals, logs, counted := make([]float64, len(r.models)), make([]float64, len(r.models)), make([]float64, 0, len(out.classes))
	for sequence := range out.classes {
		for i, m := range r.models {
			logs[i] = m.logLikelihoods[sequence]
		}
		from, to := r.Responses.Bounds(sequence)
		out.classes[sequence] = newSequenceClass(logs, r.scored[from:to])
		class := &out.classes[sequence]
		if class.best != noClass {
			out.summaries[class.best].NBest++
		}
		if isFinite(class.greatest) {
			out.observations += class.observations
		} else {
			r.leftOut.Impossible += class.observations
		}
	}
	for i, m := range r.models {
		counted = counted[:0]
		for sequence, log := range m.logLikelihoods {
			if isFinite(out.classes[sequence].greatest) {
				counted = append(counted, log)
			}
		}
		totals[i] = floats.Sum(counted)
		out.summaries[i].NImpossible = floats.Count(func(log float64) bool { return !isFinite(log) }, counted)
	}
	out.summarise(totals)
	return out
}

func newSequenceClass(logLikelihoods []float64, scored []bool) sequenceClass {
	class := sequenceClass{best: floats.MaxIdx(logLikelihoods), greatest: floats.Max(logLikelihoods)}
	for _, isScored := range scored {
		if isScored {
			class.observations++
		}
	}
	for _, log := range logLikelihoods {
		class.sum += math.Exp(log - class.greatest)
	}
	if !isFinite(class.greatest) || class.observations == 0 {
		class.best = noClass
	}
	return class
}

// probability is that of a model given a sequence, or NaN if no model allows the sequence.
func (c *classification) probability(model, sequence int) float64 {
	return math.Exp(c.models[model].logLikelihoods[sequence]-c.classes[sequence].greatest) / c.classes[sequence].sum
}

// summarise ranks the models by their total log-likelihoods.
func (c *classification) summarise(totals []float64) {
	if c.observations == 0 {
		c.Warnings = append(c.Warnings, fault.Warnf("nothing_compared", "no row counts for every model, so the models have no ranks; left_out says why"))
	}
	for _, m := range c.models {
		if sequence := slices.Index(m.logLikelihoods, math.Inf(-1)); sequence >= 0 {
			c.Warnings = append(c.Warnings, fault.Warnf("impossible_sequences",
				"some sequences are impossible under some models, such as sequence %d under %v; /filter on that model names the row", sequence, m))
			break
		}
	}
	criteria := make([]fit.Criteria, len(c.models))
	for i, m := range c.models {
		parameters := m.HMM.FreeParameters()
		if m.Result != nil { // which knows what the fit held fixed
			parameters = m.Result.Parameters
		}
		criteria[i] = fit.NewCriteria(m.HMM.States(), parameters, c.observations, totals[i])
	}
	for i, m := range c.models {
		summary, own := &c.summaries[i], criteria[i]
		summary.ID, summary.Name, summary.Start, summary.NParameters = m.ID, unlessZero(m.Name), wireStart(m.start), own.Parameters
		if !isFinite(own.LogLikelihood) {
			continue
		}
		summary.LogLikelihood = &own.LogLikelihood
		if c.observations == 0 {
			continue
		}
		rank := func(loss func(fit.Criteria) float64) int {
			return 1 + floats.Count(func(other float64) bool { return other < loss(own) }, convertAll(criteria, loss))
		}
		summary.AIC, summary.BIC = &own.AIC, &own.BIC
		summary.Ranks = &api.ModelRanks{
			LogLikelihood: rank(func(of fit.Criteria) float64 { return -of.LogLikelihood }),
			AIC:           rank(func(of fit.Criteria) float64 { return of.AIC }),
			BIC:           rank(func(of fit.Criteria) float64 { return of.BIC }),
		}
	}
}

func (c *classification) json() *Reply {
	return jsonReply(c.Dataset, inference.Start{}, func(out *stream) {
		out.member("n_observations", c.observations)
		out.member("left_out", c.leftOut)
		out.text(`"models":`)
		out.list(0, len(c.models), func(i int) { out.value(c.summaries[i]) })
		out.text(",")
		out.sequences(len(c.classes), func(sequence int) {
			out.text(`"n_observations":`)
			out.integer(c.classes[sequence].observations)
			out.text(`,"best":`)
			if best := c.classes[sequence].best; best == noClass {
				out.text("null")
			} else {
				out.integer(best)
			}
			out.text(`,"log_likelihoods":`)
			out.list(0, len(c.models), func(i int) { out.number(c.models[i].logLikelihoods[sequence]) })
			out.text(`,"probabilities":`)
			out.list(0, len(c.models), func(i int) { out.number(c.probability(i, sequence)) })
		})
	})
}

// table has a line for each sequence. It calls the models what the request did.
func (c *classification) table() *Reply {
	var t table[int]
	t.addSequence(c.Names, len(c.classes), func(sequence int) int { return sequence })
	t.addInteger("n_observations", func(sequence int) int { return c.classes[sequence].observations })
	t.add("best", func(out *stream, sequence int) {
		if best := c.classes[sequence].best; best != noClass {
			out.integer(best)
		}
	})
	t.add("best_model", func(out *stream, sequence int) {
		if best := c.classes[sequence].best; best != noClass {
			out.cell(c.models[best].reference)
		}
	})
	for i, m := range c.models {
		t.addNumber("p_"+m.reference, func(sequence int) float64 { return c.probability(i, sequence) })
	}
	for _, m := range c.models {
		t.addNumber("log_likelihood_"+m.reference, func(sequence int) float64 { return m.logLikelihoods[sequence] })
	}
	return t.reply(c.Warnings, upTo(len(c.classes)))
}
