package main

import (
	"context"
	"fmt"
	"net/http"

	"github.com/hmmd/hmmd/api"
)

// changePoints decodes samples with the model that they came from, and counts the intervals that hold a true change into
// the right state. It takes the changes that are all but certain, so that it needs no rule for matching the true ones.
func changePoints(b *bench) {
	const rows, certain = 1_000_000, 0.99
	heading("Gaussian states", "changes", "of probability 0.99 or more", "covered at 80%, %", "covered at 95%, %", "call, ms", "ns a row a draw")
	b.serve(func(s *service) {
		for _, c := range []struct {
			states    int
			stay, gap float64 // rows, and standard deviations between neighbouring means
		}{{2, 1000, 0.5}, {2, 100, 1}, {3, 100, 1}, {3, 20, 2}} {
			p := newProblem(shape{states: c.states, rows: rows}, s.seed)
			for from, moves := range p.model.Transition {
				for to := range moves {
					moves[to] = 1 / c.stay / float64(c.states-1)
				}
				moves[from] = 1 - 1/c.stay
				p.model.Emission.Fields["means"].Values[from], p.model.Emission.Fields["covariances"].Values[from] = c.gap*float64(from), 1
			}
			id := s.store(p.model)
			var sample struct {
				Sequences []struct {
					Observations []float64
					States       []int
				}
			}
			if !s.do(func(ctx context.Context) (*http.Response, error) {
				return s.client.Sample(ctx, id, api.SampleRequest{Length: new(rows), Seed: new(int64(s.seed))})
			}, &sample) {
				return
			}
			p.cells = sample.Sequences[0].Observations
			var decode call
			var changes, counted float64
			var coverage []float64
			for _, confidence := range []float64{0.8, 0.95} {
				var reply api.Decoding
				decode = on(s.client.DecodeWithBody, id, p.asNPY(fields{"include": "change_points", "confidence": confidence}))
				if !s.do(decode, &reply) {
					return
				}
				covered := 0.0
				changes, counted = float64(len(reply.Sequences[0].ChangePoints)), 0
				for _, change := range reply.Sequences[0].ChangePoints {
					if change.Probability >= certain {
						counted++
						if entersWithin(sample.Sequences[0].States, change) {
							covered++
						}
					}
				}
				coverage = append(coverage, 100*covered/counted)
			}
			const draws = 1000 // the default
			seconds := s.fastest(decode)
			name := fmt.Sprintf("K=%d, stays of %v, %v deviations apart", c.states, c.stay, c.gap)
			s.row(name, changes, counted, coverage[0], coverage[1], 1e3*seconds, 1e9*seconds/rows/draws)
		}
	})
}

// entersWithin reports whether a path enters a change's new state within its interval.
func entersWithin(path []int, change api.ChangePoint) bool {
	for row := *change.EarliestRow; row <= *change.LatestRow; row++ {
		if path[row] == change.ToState && path[row-1] != change.ToState {
			return true
		}
	}
	return false
}
