package diagnose

import (
	"math"
	"math/bits"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hmmd/hmmd/internal/inference"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/series"
)

// Dwell compares the lengths of a state's stays on the Viterbi path with the distribution that the model implies.
type Dwell struct {
	Visits  int        `cbor:"Visits"` // all stays, with those that the end of a sequence cuts short
	Mean    float64    `cbor:"Mean"`   // of their lengths
	Longest int        `cbor:"Longest"`
	Bins    []DwellBin `cbor:"Bins"`   // of the complete stays
	PValue  float64    `cbor:"PValue"` // of a chi-squared test; NaN with too few stays
}

// DwellBin counts the complete stays of From to To rows. To is 0 in the last, which is open.
type DwellBin struct {
	From     int     `cbor:"From"`
	To       int     `cbor:"To"`
	Observed int     `cbor:"Observed"`
	Expected float64 `cbor:"Expected"`
}

// minExpected is the count that the chi-squared approximation needs in a bin.
const minExpected = 5

// stays tallies one state by octaves of length: 1, 2, 3–4, 5–8, …
//
// The end of a sequence censors stays. A stay's room is the number of rows of its sequence after its
// first, and it is seen to end only if it is no longer than that. So it adds to the expected counts
// of the lengths up to its room alone.
type stays struct {
	survival func(rows int) float64 // nil if the lengths are geometric
	dwell    Dwell
	rows     int     // of all stays
	logStay  float64 // the log of the probability of staying
	octaves  []octave
}

type octave struct {
	complete   int     // stays of such a length that were seen to end
	rooms      int     // stays whose room is of such a length
	outlasting float64 // the expected number of stays that outlast those rooms
}

func octaveOf(length int) int { return bits.Len(uint(length - 1)) }

func dwells(m *model.Model, data *series.Data, path []uint16) []Dwell {
	tallies := make([]stays, m.States())
	for k := range tallies {
		tallies[k] = stays{logStay: math.Log1p(-m.Transition.Leaving(k)), octaves: make([]octave, octaveOf(len(path))+1)}
		if m.Process.Sizes() != nil {
			tallies[k].survival = func(rows int) float64 { return math.Exp(m.Dwell(k).LogAtLeast(rows + 1)) }
		}
	}
	for sequence := range data.Ends {
		from, to := data.Bounds(sequence)
		for segment := range inference.Segments(path[from:to]) {
			tallies[segment.State].add(segment.To-segment.From, to-from-segment.From-1)
		}
	}
	out := make([]Dwell, len(tallies))
	for k := range tallies {
		s := &tallies[k]
		s.dwell.Mean, s.dwell.Bins = float64(s.rows)/float64(s.dwell.Visits), s.bins()
		s.dwell.PValue = s.dwell.chiSquaredTest()
		if m.Logit.Varies(k) { // its stays have no one distribution to be tested against
			s.dwell.Bins, s.dwell.PValue = []DwellBin{s.dwell.allBins()}, math.NaN()
		}
		out[k] = s.dwell
	}
	return out
}

func (s *stays) add(length, room int) {
	s.dwell.Visits++
	s.rows += length
	s.dwell.Longest = max(s.dwell.Longest, length)
	if length <= room {
		s.octaves[octaveOf(length)].complete++
	}
	if room > 0 {
		o := &s.octaves[octaveOf(room)]
		o.rooms++
		o.outlasting += s.outlasts(room)
	}
}

// outlasts is the probability that a stay is longer than some rows.
func (s *stays) outlasts(rows int) float64 {
	const negligible = -40 // a log-probability
	switch log := float64(rows) * s.logStay; {
	case rows == 0:
		return 1
	case log < negligible:
		return 0
	case s.survival != nil: // its tail is lighter than the geometric one, so the cut above holds
		return s.survival(rows)
	default:
		return math.Exp(log)
	}
}

// bins joins octaves until each expects enough stays.
func (s *stays) bins() []DwellBin {
	roomier := 0
	for _, o := range s.octaves {
		roomier += o.rooms
	}
	var bins []DwellBin
	open := DwellBin{From: 1}
	for i, o := range s.octaves {
		open.To, open.Observed = 1<<i, open.Observed+o.complete
		reaching := float64(roomier) * s.outlasts(open.To/2)
		roomier -= o.rooms
		open.Expected += max(reaching-o.outlasting-float64(roomier)*s.outlasts(open.To), 0)
		if open.Expected >= minExpected {
			bins, open = append(bins, open), DwellBin{From: open.To + 1}
		}
	}
	if bins == nil {
		bins = []DwellBin{{From: 1}}
	}
	last := &bins[len(bins)-1]
	last.To, last.Observed, last.Expected = 0, last.Observed+open.Observed, last.Expected+open.Expected
	return bins
}

// allBins joins the bins into one, which expects what it has.
func (d *Dwell) allBins() DwellBin {
	all := DwellBin{From: 1}
	for _, bin := range d.Bins {
		all.Observed += bin.Observed
	}
	all.Expected = float64(all.Observed)
	return all
}

// chiSquaredTest gives the p-value of Pearson's chi-squared test (1900) on the bins and the censored stays.
func (d *Dwell) chiSquaredTest() float64 {
	if len(d.Bins) < 2 {
		return math.NaN()
	}
	statistic, cells := 0.0, 0.0
	count := func(bin DwellBin) {
		if gap := float64(bin.Observed) - bin.Expected; bin.Expected >= minExpected {
			statistic, cells = statistic+gap*gap/bin.Expected, cells+1
		}
	}
	censored := DwellBin{Observed: d.Visits, Expected: float64(d.Visits)}
	for _, bin := range d.Bins {
		count(bin)
		censored.Observed, censored.Expected = censored.Observed-bin.Observed, censored.Expected-bin.Expected
	}
	count(censored)
	return distuv.ChiSquared{K: cells - 1}.Survival(statistic)
}

// hazard is the fraction of the rows, other than the last of a sequence, that end a stay.
func (d *Dwell) hazard() float64 {
	complete := 0.0
	for _, bin := range d.Bins {
		complete += float64(bin.Observed)
	}
	return complete / (float64(d.Visits)*(d.Mean-1) + complete)
}

// departure is the largest gap between the observed and the expected fraction of stays up to a length.
func (d *Dwell) departure() (largest float64) {
	gap := 0.0
	for _, bin := range d.Bins {
		gap += float64(bin.Observed) - bin.Expected
		largest = max(largest, math.Abs(gap))
	}
	return largest / float64(d.Visits)
}
