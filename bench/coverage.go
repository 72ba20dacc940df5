package main

import (
	"encoding/json"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/hmmtest"
)

// coverage counts how often the 95% intervals of a default fit hold the truth, and fails if any does so too seldom or too often.
func coverage(b *bench) {
	const fits, rows, least, most = 1000, 1000, 92, 98
	heading("model", "quantities", "least covered, %", "mean, %", "most covered, %")
	b.serve(func(s *service) {
		for _, experiment := range hmmtest.Experiments() {
			source, covered := hmmtest.Seeded(int(b.seed)), map[string]float64{}
			for range fits {
				body, err := json.Marshal(experiment.Request(source, rows))
				var job api.Job
				if !b.ok(err) || !s.do(s.fit(request{mediaType: "application/json", body: body}, 60), &job) {
					return
				}
				if job.Result != nil && job.Result.Uncertainty != nil {
					experiment.Count(covered, job.Result.Uncertainty.Lower, job.Result.Uncertainty.Upper)
				}
			}
			var rates []float64
			for path := range experiment.Truth {
				rates = append(rates, 100*covered[path]/fits)
			}
			b.row(experiment.Name, float64(len(rates)), slices.Min(rates), stat.Mean(rates, nil), slices.Max(rates))
			if slices.Min(rates) < least || slices.Max(rates) > most {
				b.fail(fmt.Errorf("%s: of %d intervals, these many held the truth: %v", experiment.Name, fits, covered))
			}
		}
	})
}
