// Command bench builds hmmd, starts it on loopback, times it through HTTP and prints Markdown tables.
// Run it from the repository's root, with the names of some sections or with none for all.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

type section struct {
	name, title string
	run         func(*bench)
}

var sections = []section{
	{"families", "Families", families},
	{"richer", "Richer models", richer},
	{"states", "Number of states", states},
	{"lengths", "Length", lengths},
	{"sequences", "One sequence or many", sequences},
	{"missing", "Missing values", missing},
	{"transitions", "Sparse transitions", transitions},
	{"alphabets", "Alphabets", alphabets},
	{"workers", "Workers on one restart", workers},
	{"kernels", "Kernels", kernels},
	{"endpoints", "Endpoints", endpoints},
	{"comparing", "Comparing and tail probabilities", comparing},
	{"files", "Reading files", files},
	{"changes", "Change points", changePoints},
	{"small", "Small calls", small},
	{"memory", "Peak memory", memory},
	{"replicas", "Replicas", replicas},
	{"groups", "A model for each group", groups},
	{"bootstrap", "The bootstrap and its test", bootstrap},
	{"coverage", "Coverage of intervals", coverage},
	{"percentiles", "The bootstrap's intervals", percentiles},
}

// bench is what every section shares. The first failure ends its context, after which calls
// return at once and no row is printed, so a section need not check each call.
type bench struct {
	ctx    context.Context
	fail   context.CancelCauseFunc
	folder string // holds the program and its logs
	seed   uint64
}

// ok records an error as a failure, and reports whether there has been none.
func (b *bench) ok(err error) bool {
	if err != nil {
		b.fail(err)
	}
	return b.ctx.Err() == nil
}

func main() {
	log.SetFlags(0)
	seed := flag.Uint64("seed", 0, "of the models and the data")
	flag.Parse()
	if err := run(flag.Args(), *seed); err != nil {
		log.Fatal(err)
	}
}

func run(chosen []string, seed uint64) error {
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			return fmt.Errorf("%q is not one of the sections %v", name, names)
		}
	}
	folder, err := os.MkdirTemp("", "hmmd-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", filepath.Join(folder, "hmmd"), "./cmd/hmmd").CombinedOutput(); err != nil {
		return fmt.Errorf("building hmmd: %w\n%s", err, output)
	}

	fmt.Printf("%s, %s/%s, %d cores, seed %d. Each time is the least of its repeats.\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), seed)
	for _, s := range sections {
		if len(chosen) > 0 && !slices.Contains(chosen, s.name) {
			continue
		}
		fmt.Printf("\n## %s\n", s.title)
		s.run(&bench{ctx, fail, folder, seed})
		if err := context.Cause(ctx); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

// heading begins a table whose first column is text and whose others are numbers.
func heading(columns ...string) {
	fmt.Printf("\n| %s |\n|---|%s\n", strings.Join(columns, " | "), strings.Repeat("--:|", len(columns)-1))
}

// row prints numbers to about three figures, and leaves a 0 blank.
func (b *bench) row(name string, numbers ...float64) {
	if b.ctx.Err() != nil {
		return
	}
	fmt.Printf("| %s |", name)
	for _, x := range numbers {
		switch {
		case x == 0:
			fmt.Print(" |")
		case x >= 100:
			fmt.Printf(" %.0f |", x)
		default:
			fmt.Printf(" %.3g |", x)
		}
	}
	fmt.Println()
}
