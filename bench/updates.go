package main

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strconv"

	"github.com/hmmd/hmmd/internal/kernel"
)

// cost is what a fit takes, in seconds.
type cost struct {
	first  float64 // a call with one update, which includes parsing, checks and diagnostics
	update float64 // each further update
}

// timeUpdates adds updates until they stand well clear of the rest of the call.
func (s *service) timeUpdates(of shape) (c cost) {
	const minExtraSeconds, maxUpdates = 0.1, 20_000
	p := newProblem(of, s.seed)
	encode := p.asJSON
	if p.rows >= 1_000_000 && p.sequences == 1 {
		encode = p.asNPY
	}
	c.first = s.fastest(s.fit(encode(p.updates(1)), fitWaitSeconds))
	wanted := max(minExtraSeconds, c.first)
	for further := 32; ; {
		extra := s.fastest(s.fit(encode(p.updates(1+further)), fitWaitSeconds)) - c.first
		c.update = extra / float64(further)
		if s.ctx.Err() != nil || extra > wanted/2 || further == maxUpdates {
			return c
		}
		further = min(int(float64(further)*wanted/max(extra, wanted/32)), maxUpdates)
	}
}

const fitWaitSeconds = 600

// updateHeading begins a table of updateRow, whose last column compares each row with another.
func updateHeading(first, ratio string) {
	heading(first, "ns an observation an update", "call with one update, ms", "the same, ns an observation", ratio)
}

// updateRow times a shape and prints it, with its ratio to a base. It returns the seconds of an update.
func (s *service) updateRow(of shape, suffix string, base float64) float64 {
	c, rows := s.timeUpdates(of), float64(of.rows)
	name := fmt.Sprintf("%s, K=%d, T=%d%s", of.name, of.states, of.rows, suffix)
	s.row(name, 1e9*c.update/rows, 1e3*c.first, 1e9*c.first/rows, ratio(c.update, base))
	return c.update
}

// compareShapes times updates of each shape, on one service.
func (b *bench) compareShapes(shapes ...shape) {
	updateHeading("problem", "update ÷ the row above")
	b.serve(func(s *service) {
		above := 0.0
		for _, of := range shapes {
			above = s.updateRow(of, "", above)
		}
	})
}

// compareSizes is compareShapes for shapes that differ in one number.
func (b *bench) compareSizes(of func(size int) shape, sizes ...int) {
	var shapes []shape
	for _, size := range sizes {
		shapes = append(shapes, of(size))
	}
	b.compareShapes(shapes...)
}

// compareFlag times updates of each shape, on a service for each value of a flag.
func (b *bench) compareFlag(flag string, values []string, shapes ...shape) {
	updateHeading("problem, "+flag, "update ÷ the problem's first row")
	for _, of := range shapes {
		first := 0.0
		for _, value := range values {
			b.serve(func(s *service) { first = cmp.Or(first, s.updateRow(of, ", "+value, first)) }, flag+"="+value)
		}
	}
}

func ratio(x, base float64) float64 {
	if base == 0 {
		return 0
	}
	return x / base
}

func families(b *bench) {
	var shapes []shape
	for _, s := range []shape{
		{family: "diagonal", width: 1}, {family: "spherical", width: 8}, {family: "diagonal", width: 8}, {family: "full", width: 8},
		{family: "full", width: 32}, {family: "poisson", width: 1}, {family: "poisson", width: 8}, {family: "negative_binomial", width: 1},
		{family: "negative_binomial", width: 8}, {family: "discrete", width: 8}, {family: "multinomial", width: 8},
		{family: "gamma", width: 1}, {family: "gamma with zeros", width: 1}, {family: "weibull", width: 1}, {family: "log_normal", width: 1},
		{family: "zero_inflated_poisson", width: 1}, {family: "zero_inflated_negative_binomial", width: 1},
	} {
		s.name, s.states, s.rows = fmt.Sprintf("%s, width %d", s.family, s.width), 4, 50_000
		shapes = append(shapes, s)
	}
	b.compareShapes(shapes...)
}

func states(b *bench) {
	b.compareSizes(func(count int) shape { return shape{name: "Gaussian", states: count, rows: 20_000} }, 2, 3, 4, 8, 16, 32, 64, 128, 256)
}

// lengths goes up in tens, so that its ratio is that for ten times the data.
func lengths(b *bench) {
	b.compareSizes(func(rows int) shape { return shape{name: "Gaussian", states: 4, rows: rows} }, 50, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000)
}

func sequences(b *bench) {
	b.compareSizes(func(count int) shape {
		return shape{name: fmt.Sprintf("Gaussian in %d", count), states: 4, rows: 200_000, sequences: count}
	}, 1, 100, 10_000)
}

func missing(b *bench) {
	var shapes []shape
	for _, s := range []shape{{family: "diagonal", width: 1}, {family: "diagonal", width: 8}, {family: "full", width: 8}, {family: "discrete", width: 8}} {
		for _, s.missing = range []float64{0, 0.1} {
			s.name, s.states, s.rows = fmt.Sprintf("%s, width %d, %v%% missing", s.family, s.width, 100*s.missing), 4, 50_000
			shapes = append(shapes, s)
		}
	}
	b.compareShapes(append(shapes,
		shape{name: "full, width 100, 0% missing", family: "full", width: 100, states: 4, rows: 16_000},
		shape{name: "full, width 100, 1% missing", family: "full", width: 100, states: 4, rows: 16_000, missing: 0.01})...)
}

func transitions(b *bench) {
	var shapes []shape
	for _, count := range []int{8, 64} {
		shapes = append(shapes,
			shape{name: "dense", states: count, rows: 20_000},
			shape{name: "3 entries a row", states: count, rows: 20_000, reach: 2},
			shape{name: "left to right", states: count, rows: 20_000, reach: 1, leftToRight: true})
	}
	b.compareShapes(shapes...)
}

func alphabets(b *bench) {
	b.compareSizes(func(symbols int) shape {
		return shape{name: fmt.Sprintf("%d symbols", symbols), family: "discrete", width: symbols, states: 4, rows: 200_000}
	}, 4, 256, 4096, 50_000)
}

// workers puts all the cores first, so that the ratio is their gain over one.
func workers(b *bench) {
	counts := slices.Compact([]string{strconv.Itoa(runtime.NumCPU()), "2", "1"})
	b.compareFlag("--workers", counts, shape{name: "Gaussian", states: 8, rows: 1_000_000}, shape{name: "Gaussian", states: 2, rows: 100_000})
}

func kernels(b *bench) {
	b.compareFlag("--kernel", kernel.Names(),
		shape{name: "Gaussian", states: 4, rows: 50_000},
		shape{name: "Gaussian", states: 24, rows: 20_000},
		shape{name: "full, width 8", family: "full", width: 8, states: 6, rows: 20_000})
}
