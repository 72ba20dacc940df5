// Package command is hmmd's command line. Each command runs one use case of package service in this process,
// with no socket and no data folder.
package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/signal"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/input"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/service"
	"github.com/hmmd/hmmd/internal/store/local"
)

// command is one of the program's verbs. Its flags are the fields of its request, and those of its arguments.
type command struct {
	name, summary string
	request       reflect.Type
	leading       []string // the fields that its help lists first
	arguments     func() arguments
}

// arguments is a struct of what a command takes beside its request's fields, in the form that kong parses.
type arguments interface{ run(*invocation) error }

var commands = []command{
	{
		"fit", "Fit a model to a file, and report on it.", reflect.TypeFor[api.FitRequest](),
		[]string{"emission_type", "columns", "transform", "index", "group"},
		func() arguments { return new(fitArguments) },
	},
	onFile("decode", "Find the hidden state of each row, under a saved model.", (*service.Call).Decode),
	onFile("score", "Compute the log-likelihood of each sequence, under a saved model.", (*service.Call).Score),
	onFile("filter", "Track the state from the rows so far, under a saved model.", (*service.Call).Filter),
	{
		"forecast", "Predict the steps after a file's last row, from a saved model.", reflect.TypeFor[api.ForecastRequest](),
		[]string{"horizon", "quantiles"},
		func() arguments { return new(forecastArguments) },
	},
	{
		"sample", "Draw rows from a saved model.", reflect.TypeFor[api.SampleRequest](),
		[]string{"length", "seed"},
		func() arguments { return new(sampleArguments) },
	},
	{
		"compare", "Rank saved models on a file, or classify its sequences.", reflect.TypeFor[api.CompareRequest](),
		[]string{"format"},
		func() arguments { return new(compareArguments) },
	},
}

func find(name string) (command, bool) {
	at := slices.IndexFunc(commands, func(c command) bool { return c.name == name })
	if at < 0 {
		return command{}, false
	}
	return commands[at], true
}

// Exists reports whether there is a command of that name.
func Exists(name string) bool {
	_, found := find(name)
	return found
}

// List has an indented line for each command, for the program's help.
func List() string {
	var list strings.Builder
	for _, c := range commands {
		fmt.Fprintf(&list, "\t%-10s%s\n", c.name, c.summary)
	}
	return list.String()
}

// Exit codes. A signal adds its number to exitSignal, as in a shell.
const (
	exitFailure = 1
	ExitUsage   = 2
	exitSignal  = 128
)

// Streams are a program's standard input, output and error.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Main runs the command that the first of args names, on the process's own streams, and returns the exit code.
func Main(args []string) int {
	signal.Ignore(syscall.SIGPIPE) // so that a closed pipe is an error, after which unfinished files are removed
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	return Run(args, Streams{os.Stdin, os.Stdout, os.Stderr}, signals)
}

// Run is Main on any streams. It returns as soon as a signal arrives, without waiting for the work to stop.
func Run(args []string, streams Streams, signals <-chan os.Signal) int {
	c, _ := find(args[0])
	v := &invocation{Streams: streams, progress: newProgressBar(streams.Err)}
	if isTerminal(v.Out) {
		v.Out = terminalWriter{v.Out}
	}
	asked, err := c.parse(args[1:], v)
	if asked == nil {
		return v.exitCode(c, err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer v.outputs.discard()
	ended := make(chan error, 1)
	go func() { ended <- v.run(ctx, asked) }()
	select {
	case err = <-ended:
		v.progress.close()
		return v.exitCode(c, err)
	case received := <-signals:
		v.progress.close()
		return exitSignal + int(received.(syscall.Signal))
	}
}

// invocation is one run of a command.
type invocation struct {
	Streams
	commonFlags
	fields service.TextFields // of the request, from the flags

	ctx      context.Context
	service  *service.Service
	progress *progressBar
	outputs  outputs
	inputs   []os.FileInfo // which no output may replace
}

// limits are only those of the data structures. An analyst's own machine is bounded by its memory, and by Ctrl-C.
var limits = service.Limits{
	Limits: input.Limits{Cells: math.MaxInt32, Sequences: math.MaxInt32, Columns: 4096, Symbols: 1 << 16, Nesting: 16},
	States: 256, Restarts: 100_000, Iterations: 10_000_000, Horizon: 1_000_000, SampleRows: math.MaxInt32, CallTime: math.MaxInt64,
}

func (v *invocation) run(ctx context.Context, asked arguments) error {
	limit := v.Memory.OrAvailable()
	defer runtime.KeepAlive(budget.TuneCollector(limit))
	workers, memory := pool.New(cmp.Or(int(v.Workers), runtime.GOMAXPROCS(0))), budget.New(limit.ForRequests())
	backend := local.New(local.Config{Config: job.Config{Pool: workers, Started: 1, Waiting: 1}})
	defer backend.Close()
	v.ctx, v.service = ctx, &service.Service{Backend: backend, Pool: workers, Memory: memory, Limits: limits}
	return asked.run(v)
}

// usageError is a command line that cannot be right, whatever the files hold.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// exitCode reports any error.
func (v *invocation) exitCode(c command, err error) int {
	if err == nil {
		return 0
	}
	if errors.Is(err, syscall.EPIPE) {
		return exitSignal + int(syscall.SIGPIPE)
	}
	message, code := err.Error(), exitFailure
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		message = inFlags(refusal.Detail)
		switch refusal.Code {
		case fault.InvalidField, service.CodeUnknownField:
			code = ExitUsage
		case budget.Exceeded, budget.Busy:
			message = "this needs more memory than there is; --memory sets how much may be used"
		}
	}
	if _, ok := errors.AsType[usageError](err); ok {
		message, code = message+"; see hmmd "+c.name+" --help", ExitUsage
	}
	fmt.Fprintf(v.Err, "hmmd %s: %s\n", c.name, printable(message))
	return code
}

// note tells the user something that is not the result.
func (v *invocation) note(format string, args ...any) {
	v.progress.clear()
	fmt.Fprintln(v.Err, printable(fmt.Sprintf(format, args...)))
}

func (v *invocation) warn(warnings []api.Warning) {
	for _, warning := range warnings {
		v.note("warning: %s", inFlags(warning.Message))
	}
}
