package hmmtest

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
)

// Reference is a model and data as plain tables of logs.
type Reference struct {
	data       *series.Data
	start      []float64
	transition [][]float64
	params     model.Params
	densities  [][]float64 // by state
	stays      []stayLaw   // of a semi-Markov model
}

// Answer is all that inference can say of the data.
type Answer struct {
	Scores, Best        []float64 // for each sequence, the log-probability of all paths and of the likeliest
	Posterior           []float64 // rows × states
	Starts, Transitions []float64 // expected counts
}

// NewReference tabulates a model over data.
func NewReference(p model.Params, data *series.Data) *Reference {
	r := &Reference{data: data, params: p, start: logs(p.Start)}
	for k, row := range p.Transition {
		r.transition, r.densities = append(r.transition, logs(row)), append(r.densities, LogDensities(p.Emission, k, data))
		if p.Dwell != nil {
			r.stays = append(r.stays, newStayLaw(p.Dwell.Means[k], float64(p.Dwell.Sizes[k]), data.Len()))
		}
	}
	return r
}

func logs(row []float64) (out []float64) {
	for _, x := range row {
		out = append(out, math.Log(x))
	}
	return out
}

// into gives the log-probabilities of the moves from a state into a row.
func (r *Reference) into(from, row int) []float64 {
	if r.params.Logit == nil {
		return r.transition[from]
	}
	return logs(MovesInto(r.params, r.data, from, row))
}

func (r *Reference) newAnswer() Answer {
	k := len(r.start)
	return Answer{Posterior: make([]float64, r.data.Len()*k), Starts: make([]float64, k), Transitions: make([]float64, k*k)}
}

// Joints gives the log-probability of each sequence together with its part of a path.
func (r *Reference) Joints(path []uint16) (joints []float64) {
	for sequence := range r.data.Ends {
		from, to := r.data.Bounds(sequence)
		joints = append(joints, r.joint(from, path[from:to]))
	}
	return joints
}

func (r *Reference) joint(from int, path []uint16) (sum float64) {
	if r.stays != nil {
		return r.jointOfStays(from, path)
	}
	next := r.start
	for t, state := range path {
		if t > 0 {
			next = r.into(int(path[t-1]), from+t)
		}
		sum += next[state] + r.densities[state][from+t]
	}
	return sum
}

// Enumerate answers by visiting every path.
func (r *Reference) Enumerate() Answer {
	a, states := r.newAnswer(), len(r.start)
	for sequence := range r.data.Ends {
		from, to := r.data.Bounds(sequence)
		var paths [][]uint16
		var joints []float64
		for number := range int(math.Pow(float64(states), float64(to-from))) {
			path := make([]uint16, to-from)
			for t := range path {
				path[t], number = uint16(number%states), number/states
			}
			paths, joints = append(paths, path), append(joints, r.joint(from, path))
		}
		total := floats.LogSumExp(joints)
		a.Scores, a.Best = append(a.Scores, total), append(a.Best, slices.Max(joints))
		for i, path := range paths {
			share := math.Exp(joints[i] - total)
			a.Starts[path[0]] += share
			for t, state := range path {
				a.Posterior[(from+t)*states+int(state)] += share
				if t > 0 {
					a.Transitions[int(path[t-1])*states+int(state)] += share
				}
			}
		}
	}
	return a
}

// Recurse answers by the forward, backward and Viterbi recursions in log space.
func (r *Reference) Recurse() Answer {
	if r.stays != nil {
		return r.recurseOverStays()
	}
	a, states := r.newAnswer(), len(r.start)
	terms := make([]float64, states)
	for sequence := range r.data.Ends {
		from, to := r.data.Bounds(sequence)
		alpha, gains := r.forward(from, to, logSum)
		_, bestGains := r.forward(from, to, slices.Max)
		a.Scores, a.Best = append(a.Scores, floats.Sum(gains)), append(a.Best, floats.Sum(bestGains))
		beta, ahead := make([]float64, states), make([]float64, states)
		for t := to - from - 1; t >= 0; t-- {
			for k := range states {
				a.Posterior[(from+t)*states+k] = math.Exp(alpha[t][k] + beta[k])
				ahead[k] = r.densities[k][from+t] + beta[k] - gains[t]
			}
			for i := 0; t > 0 && i < states; i++ {
				beta[i] = logSum(floats.AddTo(terms, r.into(i, from+t), ahead))
				for j, term := range terms {
					a.Transitions[i*states+j] += math.Exp(alpha[t-1][i] + term)
				}
			}
		}
		floats.Add(a.Starts, a.Posterior[from*states:][:states])
	}
	return a
}

// forward takes each row's gain out of its vector, so that long data loses no precision.
func (r *Reference) forward(from, to int, combine func([]float64) float64) (alpha [][]float64, gains []float64) {
	terms, moves := make([]float64, len(r.start)), make([][]float64, len(r.start))
	for t := range to - from {
		next := slices.Clone(r.start)
		for i := 0; t > 0 && i < len(moves); i++ {
			moves[i] = r.into(i, from+t)
		}
		for j := range next {
			if t > 0 {
				for i := range terms {
					terms[i] = alpha[t-1][i] + moves[i][j]
				}
				next[j] = combine(terms)
			}
			next[j] += r.densities[j][from+t]
		}
		gain := combine(next)
		if !math.IsInf(gain, -1) {
			floats.AddConst(-gain, next)
		}
		alpha, gains = append(alpha, next), append(gains, gain)
	}
	return alpha, gains
}

// logSum skips terms that are below rounding, which makes wide sparse models affordable.
func logSum(logs []float64) float64 {
	peak, sum := floats.Max(logs), 0.0
	for _, x := range logs {
		if x-peak > -45 {
			sum += math.Exp(x - peak)
		}
	}
	return peak + math.Log(sum)
}
