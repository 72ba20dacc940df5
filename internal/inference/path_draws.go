package inference

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/numeric"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/simplex"
	"github.com/hmmd/hmmd/internal/transition"
)

// Draws names some paths from the posterior. The same value gives the same paths, on any number of workers.
type Draws struct {
	Count int
	Seed  int64
}

// DrawPaths draws paths through all the data, each with a state for every row.
func (in *Inference) DrawPaths(w *pool.Worker, draws Draws) ([][]uint16, error) {
	paths := slices.Collect(slices.Chunk(make([]uint16, draws.Count*in.Data.Len()), in.Data.Len()))
	fill := func(draw int, run Segment) {
		rows := paths[draw][run.From:run.To]
		for t := range rows {
			rows[t] = uint16(run.State)
		}
	}
	return paths, in.withSamplers(w, draws, func(w *pool.Worker, s *pathSampler, first, end int) (err error) {
		for sequence := first; sequence < end && err == nil; sequence++ {
			err = s.sample(w, sequence, fill)
		}
		return err
	})
}

// maxSamplers is the most groups into which the sequences are divided. More would balance the workers better, and allocate more.
const maxSamplers = 16

// withSamplers shares the sequences out in groups, [first, end), and gives each group a sampler.
func (in *Inference) withSamplers(w *pool.Worker, draws Draws, do func(w *pool.Worker, s *pathSampler, first, end int) error) error {
	sequences, markov, densities := len(in.Data.Ends), in.markov(), in.newDensities(w, &in.Model.Emission)
	groups := min(sequences, maxSamplers)
	return w.Each(groups, func(w *pool.Worker, group int) error {
		s := &pathSampler{in: in, markov: markov, seed: draws.Seed, heads: make([]head, draws.Count)}
		s.filter.densities, s.random = densities.fork(), rand.New(&s.source)
		s.table.init(markov.Chain.Into(0))
		return do(w, s, group*sequences/groups, (group+1)*sequences/groups)
	})
}

// pathSampler does forward filtering and backward sampling. The filter leaves a checkpoint before each block of rows.
// Then, from the last block to the first, it runs again to fill a backwardTable, which all the draws cross.
type pathSampler struct {
	in          *Inference
	markov      *model.Markov
	seed        int64
	source      rand.PCG
	random      *rand.Rand
	filter      rowFilter
	checkpoints []numeric.Extended
	table       backwardTable
	heads       []head // one for each draw
}

// head is the run that a draw is in, whose first row is not yet known.
type head struct{ phase, to int }

// sample visits the runs of each draw of a sequence, from its last to its first. The draws take turns.
// Rows count in all the data, and two runs on end may be phases of one state.
func (s *pathSampler) sample(w *pool.Worker, sequence int, visit func(draw int, run Segment)) error {
	const streamSpacing = 0x9e3779b97f4a7c15 // odd, so that each sequence has a stream of its own
	s.source.Seed(uint64(s.seed), uint64(sequence+1)*streamSpacing)
	from, to := s.in.Data.Bounds(sequence)
	size, phases := s.table.maxRows, s.markov.States()
	firstBlock, lastBlock := from/size, (to-1)/size // on a grid, as those of the densities are
	s.filter.reset(s.markov.Chain, s.markov.Owners, s.in.Start.logsOf(s.markov, sequence))
	s.checkpoints = append(slices.Grow(s.checkpoints[:0], (lastBlock-firstBlock+1)*phases), s.filter.alpha...)
	for block := firstBlock; block < lastBlock; block++ {
		if err := s.read(w, max(from, block*size), (block+1)*size, func(int, float64) {}); err != nil {
			return err
		}
		s.checkpoints = append(s.checkpoints, s.filter.alpha...)
	}
	for block := lastBlock; block >= firstBlock; block-- {
		first, end := max(from, block*size), min(to, (block+1)*size)
		s.filter.resume(s.checkpoints[(block-firstBlock)*phases:])
		s.filter.started = block > firstBlock
		s.table.reset(first, end-first)
		err := s.read(w, first, end, func(row int, _ float64) {
			if row+1 < to {
				s.table.add(&s.filter.forward, s.filter.chain.Into(row+1))
			}
		})
		if err != nil {
			return err
		}
		if block == lastBlock {
			last := simplex.NewSampler(s.filter.probabilities)
			for draw := range s.heads {
				s.heads[draw] = head{last.Draw(s.random), to}
			}
		}
		for draw := range s.heads {
			w.PollAt(draw)
			s.cross(draw, visit)
		}
	}
	for draw, h := range s.heads {
		visit(draw, Segment{s.markov.Owners.Of(h.phase), from, h.to})
	}
	return nil
}

// read filters the rows [from, to), and refuses impossible data, which has no posterior.
func (s *pathSampler) read(w *pool.Worker, from, to int, visit func(row int, logDensity float64)) error {
	reached, err := s.filter.read(w, from, to, visit)
	switch {
	case err != nil:
		return err
	case reached < to:
		return s.in.impossible(reached)
	}
	return w.Yield()
}

// cross takes a draw back through the table's rows, and visits each run that it completes.
func (s *pathSampler) cross(draw int, visit func(int, Segment)) {
	h, table := &s.heads[draw], &s.table
	for t := table.drawChange(s.random, h.phase, table.rows); t >= 0; t = table.drawChange(s.random, h.phase, t) {
		from := table.first + t + 1
		visit(draw, Segment{s.markov.Owners.Of(h.phase), from, h.to})
		*h = head{table.drawPredecessor(s.random, h.phase, t), from}
	}
}

// backwardTable holds, for a block of rows, the distribution of each row's phase i given the next row's phase j, which is
// proportional to α(t,i)·A(i,j). It is split into the hazard that i differs from j, and the choice of i if it does.
// The hazards are cumulative, so a draw finds its next change by a search, and does nothing at the rows between.
type backwardTable struct {
	predecessors [][]int // of each phase, apart from itself
	offsets      []int   // of each phase's predecessors, within a row's weights
	width        int     // the weights of one row
	maxRows      int

	first, rows int
	stride      int       // between two phases' hazards
	hazards     []float64 // for each phase and t, −log P(the block's first t rows are in it | row t is)
	weights     []float64 // for each row and phase, the running sum over its predecessors
}

// maxTableWeights gives a chain with many moves shorter blocks, which trades the table's memory for that of more checkpoints.
const maxTableWeights = 1 << 19

// tableRows is a power of two, so that blocks do not straddle those of the densities.
func tableRows(moves int) int {
	const minRows = 16
	rows := blockRows
	for rows > minRows && rows*moves > maxTableWeights {
		rows /= 2
	}
	return rows
}

// init takes the matrix of any row, since all allow the same moves.
func (b *backwardTable) init(step *transition.Step) {
	for to, moves := range step.Predecessors.Of {
		others := make([]int, 0, len(moves))
		for _, move := range moves {
			if move.From != to {
				others = append(others, move.From)
			}
		}
		b.predecessors, b.offsets = append(b.predecessors, others), append(b.offsets, b.width)
		b.width += len(others)
	}
	b.maxRows = tableRows(b.width)
}

// reset empties the table, and makes room for some rows from a first one.
func (b *backwardTable) reset(first, rows int) {
	b.first, b.rows, b.stride = first, 0, rows+1
	b.hazards, b.weights = resize(b.hazards, len(b.offsets)*b.stride), resize(b.weights, rows*b.width)
	for phase := range b.offsets {
		b.hazards[phase*b.stride] = 0
	}
}

// add appends the row that a filter has just read, given the move out of it.
func (b *backwardTable) add(f *forward, out *transition.Step) {
	const certain = 64 // stands for an infinite hazard: no exponential from a uniform of 53 bits is above 37
	for to, moves := range out.Predecessors.Of {
		weights := b.weights[b.rows*b.width+b.offsets[to]:]
		stay, leave := weighMoves(weights, moves, to, func(m *transition.Move) float64 { return f.probabilities[m.From] * m.Probability })
		if stay+leave <= safeSum {
			exponent := transition.Inflow(moves, f.alpha).Exponent
			stay, leave = weighMoves(weights, moves, to, func(m *transition.Move) float64 { return f.alpha[m.From].Times(m.Extended).Over(exponent) })
		}
		hazards := b.hazards[to*b.stride+b.rows:]
		hazards[1] = hazards[0]
		if leave > 0 {
			hazards[1] += min(math.Log(1+leave/stay), certain)
		}
	}
	b.rows++
}

// weighMoves gives the weight of staying in a phase, and that of all the other moves into it, whose running sums it writes.
func weighMoves(sums []float64, moves []transition.Move, to int, weight func(*transition.Move) float64) (stay, leave float64) {
	for i := range moves {
		x := weight(&moves[i])
		if moves[i].From == to {
			stay = x
			continue
		}
		leave += x
		sums[0], sums = leave, sums[1:]
	}
	return stay, leave
}

// drawChange takes the phase of the block's row t. It draws the last earlier row that is in another phase, or gives −1.
func (b *backwardTable) drawChange(random *rand.Rand, phase, t int) int {
	hazards := b.hazards[phase*b.stride:][:t+1]
	threshold := hazards[t] + math.Log(1-random.Float64())
	if threshold <= 0 {
		return -1
	}
	low, high := t-1, t
	for step := 1; hazards[low] >= threshold; step *= 2 { // so that a short run takes a short search
		low, high = max(0, low-step), low
	}
	found, _ := slices.BinarySearch(hazards[low+1:high], threshold)
	return low + found
}

// drawPredecessor draws the phase of the block's row t, given that it differs from that of the next row.
func (b *backwardTable) drawPredecessor(random *rand.Rand, next, t int) int {
	others := b.predecessors[next]
	last := len(others) - 1
	if last == 0 {
		return others[0]
	}
	sums := b.weights[t*b.width+b.offsets[next]:]
	threshold := random.Float64() * sums[last]
	return others[sort.Search(last, func(i int) bool { return sums[i] > threshold })]
}
