package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"

	"github.com/hmmd/hmmd/api"
)

func comparing(b *bench) {
	b.serve((*service).timeComparisons)
	b.serve((*service).timeTails)
}

// timeComparisons times one call of /compare against a score under each model.
func (s *service) timeComparisons() {
	const models = 10
	var ids []string
	of := shape{states: 3, width: 2, rows: 1}
	for i := range uint64(models) {
		ids = append(ids, s.store(newProblem(of, s.seed+i).model).String())
	}
	heading("body", "one /compare, ms", fmt.Sprintf("%d calls of /score, ms", models))
	for _, of.rows = range []int{100, 200_000} {
		p := newProblem(of, s.seed)
		for _, encode := range []func(fields) request{p.asJSON, p.asNPY} {
			r := encode(fields{"models": ids})
			together := s.fastest(func(ctx context.Context) (*http.Response, error) {
				return s.client.CompareWithBody(ctx, &api.CompareParams{Fields: r.fields}, r.mediaType, bytes.NewReader(r.body))
			})
			apart, alone := 0.0, encode(nil)
			for _, id := range ids {
				apart += s.fastest(on(s.client.ScoreWithBody, id, alone))
			}
			s.row(fmt.Sprintf("%d rows of %s", of.rows, r.mediaType), 1e3*together, 1e3*apart)
		}
	}
}

func (s *service) timeTails() {
	const rows = 50_000
	heading("model", "tail probabilities, µs a row", "log-densities, µs a row")
	for _, of := range []shape{
		{name: "4 symbols", family: "discrete", width: 4, states: 3},
		{name: "Gaussian", states: 3}, {name: "Gaussian", states: 8}, {name: "Gaussian", states: 32},
		{name: "full, width 4", family: "full", width: 4, states: 3},
		{name: "Poisson", family: "poisson", states: 3}, {name: "gamma", family: "gamma", states: 3},
	} {
		of.rows = rows
		p := newProblem(of, s.seed)
		id := s.store(p.model)
		perRow := func(include string) float64 {
			return 1e6 / rows * s.fastest(on(s.client.ScoreWithBody, id, p.asNPY(fields{"include": include})))
		}
		s.row(fmt.Sprintf("%s, K=%d", of.name, of.states), perRow("tail_probabilities"), perRow("log_densities"))
	}
}
