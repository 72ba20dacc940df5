package server

import (
	"slices"
	"testing"

	"github.com/hmmd/hmmd/api"
)

const includingTails = `, "include": ["tail_probabilities"]`

func TestTailProbabilitiesAreTheSameInChunks(t *testing.T) {
	eachRicher(t, func(s *testServer, _ string, r richer) {
		path := s.store(r.model())
		rows := s.draw(path, 1)[:80]
		whole := call[api.Scores](s, "POST "+path+"/score", observing(rows, includingTails), 200).Sequences[0]
		head := s.filter(path, observing(rows[:33], includingTails))[0]
		rest := s.filter(path, observing(rows[33:], includingTails+`, "continuation": `+encoded(head.Continuation)))[0]
		for row, tail := range slices.Concat(head.TailProbabilities, rest.TailProbabilities) {
			if want := whole.TailProbabilities[row]; (tail == nil) != (want == nil) {
				s.Errorf("row %d has %v in chunks, and %v in one call", row, tail, want)
			} else if tail != nil {
				s.expectNear("the tail probability", *tail, *want)
			}
		}
		if whole.TailProbabilities[49] == nil || whole.TailProbabilities[50] != nil || whole.LogDensities != nil {
			s.Errorf("got %s", encoded(whole))
		}
	})
}

func TestTailProbabilitiesOfSymbols(t *testing.T) {
	s := newTestServer(t)
	path := s.store(coin)
	for body, want := range map[string]string{
		`{"sequences": [[0], [1], [null, 2, 1]]`:                  `[[0.25],[1],[null,0,null]]`,
		`{"unknown_symbols": "missing", "observations": ["x", 1]`: `[[0,1]]`,
	} {
		scores := call[api.Scores](s, "POST "+path+"/score", body+includingTails+"}", 200)
		if got := encoded(convertAll(scores.Sequences, func(s api.SequenceScore) []*float64 { return s.TailProbabilities })); got != want {
			t.Errorf("%s: %s, not %s", body, got, want)
		}
	}
}

func TestTailProbabilitiesInEveryFormat(t *testing.T) {
	s := newTestServer(t)
	path := s.store(`{"emission_type": "poisson", "start": [0.5, 0.5], "transition": [[0.9, 0.1], [0.1, 0.9]], "emission": {"rates": [[1], [20]]}}`)
	const file, query = "date,n\n2020-01-05,9\n2020-01-04,\n2020-01-02,0\n2020-01-01,3\n", "?include=tail_probabilities"
	want := cells(decoded[api.Scores](s, s.upload(path+"/score"+query, file), 200).Sequences[0].TailProbabilities...)
	for form, got := range map[string][]string{
		"scores in CSV":     s.columnsOf(path+"/score"+query+"&format=csv", file)["tail_probability"],
		"the filter in CSV": s.columnsOf(path+"/filter"+query+"&format=csv", file)["tail_probability"],
		"one array":         numberCells(arrayOf[float64](s, path+"/score"+query+"&format=npy", file, "<f8", "(4,)"), 0, 1),
		"two columns":       numberCells(arrayOf[float64](s, path+"/score"+query+",log_densities&format=npy", file, "<f8", "(4, 2,)"), 1, 2),
		"after the states":  numberCells(arrayOf[float64](s, path+"/filter"+query+"&format=npy", file, "<f8", "(4, 3,)"), 2, 3),
	} {
		if len(want) != 4 || !slices.Equal(got, want) {
			t.Errorf("%s: %q, not %q", form, got, want)
		}
	}
}
