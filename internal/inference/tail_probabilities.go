package inference

import (
	"math"

	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/pool"
)

// The filter is sequential, and far cheaper than the tail probabilities. So it predicts a batch of rows, which workers share.
const (
	tailBatchRows = 4096
	tailParts     = 32
)

// TailProbabilities gives, for each row, the probability of one at least as surprising, given the rows before it: see
// emission.TailProbabilities. It takes the log-densities that Filter gave. It is NaN where a row is not observed, 0 at an
// impossible row, and NaN after that.
func (in *Inference) TailProbabilities(w *pool.Worker, logDensities []float64) ([]float64, error) {
	tails, spans := in.perRow(1), in.Data.Spans()
	for _, span := range spans {
		possible := true
		for row := span.From; row < span.To; row++ {
			tails[row] = math.NaN()
			if possible && math.IsInf(logDensities[row], -1) {
				tails[row], possible = 0, false
			}
		}
	}
	batch := tailBatch{in: in, out: tails, idle: make(chan *emission.TailProbabilities, tailParts)}
	var failure error
	err := in.Predict(w, spans, 0, func(row int, probabilities []float64) {
		if math.IsNaN(logDensities[row]) || failure != nil {
			return
		}
		batch.rows, batch.predicted = append(batch.rows, row), append(batch.predicted, probabilities...)
		if len(batch.rows) == tailBatchRows {
			failure = batch.flush(w)
		}
	})
	if err == nil && failure == nil {
		failure = batch.flush(w)
	}
	if err != nil {
		return nil, err
	}
	return tails, failure
}

// tailBatch is rows whose states have been predicted.
type tailBatch struct {
	in             *Inference
	rows           []int
	predicted, out []float64
	idle           chan *emission.TailProbabilities
}

func (b *tailBatch) flush(w *pool.Worker) error {
	const minPartRows = 16
	count, states := len(b.rows), b.in.Model.States()
	parts := min(tailParts, ceilDiv(count, minPartRows))
	err := w.Each(parts, func(w *pool.Worker, part int) error {
		var tails *emission.TailProbabilities
		select {
		case tails = <-b.idle:
		default:
			tails = b.in.Model.Emission.On(w).NewTailProbabilities(b.in.Rows)
		}
		for i := part * count / parts; i < (part+1)*count/parts; i++ {
			b.out[b.rows[i]] = tails.At(w, b.rows[i], b.predicted[i*states:][:states])
		}
		b.idle <- tails
		return nil
	})
	b.rows, b.predicted = b.rows[:0], b.predicted[:0]
	return err
}

// TailProbabilities is what those add to Filter, for an emission of some layout.
func (f Footprint) TailProbabilities(layout *emission.Layout) int {
	batch := 3 * 8 * min(f.Rows, tailBatchRows) * (1 + f.States) // with the copies that it grew from
	return 8*f.Rows + 16*f.Sequences + batch + f.evaluator() + f.Sweep() + min(f.Workers, tailParts)*layout.TailBytes(f.States)
}
