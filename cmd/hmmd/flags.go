package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/command"
	"github.com/hmmd/hmmd/internal/input"
	"github.com/hmmd/hmmd/internal/service"
)

type flags struct {
	Version     kong.VersionFlag `env:"-" help:"Print the version and exit."`
	HealthCheck bool             `env:"-" help:"Exit with 0 if the service at --listen is healthy, and with 1 if not."`

	Listen   string     `default:"127.0.0.1:8080" help:"Address to listen on."`
	Workers  int        `default:"0" help:"Cores to compute on; 0 is all that the process may use."`
	Kernel   string     `placeholder:"NAME" help:"Vector kernel: avx512, avx2, neon or go; by default the fastest that the processor has."`
	LogLevel slog.Level `default:"info" help:"One of debug, info, warn and error."`
	Attached bool       `env:"-" help:"Serve the program that started this one: print the address, and stop when standard input closes."`

	Storage storageFlags `embed:"" group:"Jobs and storage"`
	Access  accessFlags  `embed:"" group:"Access"`

	Memory        budget.ProcessLimit `group:"Limits" placeholder:"SIZE" help:"Memory to stay within, such as 2GiB; by default the container's limit, or the machine's memory."`
	ClientTimeout time.Duration       `group:"Limits" default:"30s" help:"Time that a client may take without making progress."`
	MaxCallTime   time.Duration       `group:"Limits" default:"5m" help:"Time for each stage of a call, such as reading its data or computing its reply."`

	MaxBodyMiB    int `group:"Limits" name:"max-body-mib" default:"512" help:"Size of a request's body, in MiB."`
	MaxCells      int `group:"Limits" default:"100000000" help:"Rows times columns in a request, or numbers in a reply."`
	MaxNesting    int `group:"Limits" default:"16" help:"Depth of lists and objects in a body."`
	MaxSequences  int `group:"Limits" default:"10000000" help:"Sequences in a request."`
	MaxColumns    int `group:"Limits" default:"1024" help:"Columns in a request."`
	MaxSymbols    int `group:"Limits" default:"65536" help:"Symbols in an alphabet."`
	MaxStates     int `group:"Limits" default:"256" help:"Hidden states in a model."`
	MaxRestarts   int `group:"Limits" default:"1000" help:"Restarts in a fit."`
	MaxIterations int `group:"Limits" default:"100000" help:"Iterations in a restart."`
	MaxHorizon    int `group:"Limits" default:"10000" help:"Steps in a forecast."`
	MaxSampleRows int `group:"Limits" default:"10000000" help:"Rows in a sample, over all its sequences."`
	MaxQueued     int `group:"Limits" default:"256" help:"Jobs waiting to start."`
}

func newParser(f *flags) *kong.Kong {
	return kong.Must(f,
		kong.Name("hmmd"),
		kong.Description("Fits hidden Markov models, checks them and puts them to use. Its commands are:\n\n"+command.List()+
			"\tserve     Run the HTTP service, with the flags below. This is the default.\n\n"+
			"Start with: hmmd fit FILE. Each command has its own --help."),
		kong.DefaultEnvars("HMMD"),
		kong.Vars{"version": "hmmd " + version()},
	)
}

// Validate is called by the parser.
func (f *flags) Validate(parsed *kong.Context) error {
	if err := refuseEmpty(parsed); err != nil {
		return err
	}
	if min(f.Workers, f.MaxQueued) < 0 {
		return errors.New("--workers and --max-queued cannot be negative")
	}
	if min(f.MaxBodyMiB, f.MaxNesting, f.MaxCells, f.MaxSequences, f.MaxColumns, f.MaxSymbols, f.MaxStates, f.MaxRestarts, f.MaxIterations,
		f.MaxHorizon, f.MaxSampleRows) < 1 {
		return errors.New("every limit but --max-queued must be at least 1")
	}
	if min(f.ClientTimeout, f.MaxCallTime) <= 0 {
		return errors.New("--client-timeout and --max-call-time must be above 0")
	}
	f.Memory = f.Memory.OrAvailable()
	return errors.Join(f.Storage.validate(), f.Access.parse())
}

// refuseEmpty refuses a setting that is given with no value. That is usually a failed substitution, and to go on without
// the folder, the database, the keys or TLS would lose data or open the service. Only the flag --data-dir may be empty.
func refuseEmpty(parsed *kong.Context) error {
	for _, flag := range parsed.Flags() {
		if slices.ContainsFunc(parsed.Path, func(given *kong.Path) bool { return given.Flag == flag }) {
			kind := flag.Target.Kind()
			if (kind == reflect.String || kind == reflect.Slice) && flag.Target.Len() == 0 && flag.Name != "data-dir" {
				return fmt.Errorf("--%s is empty: give it a value, or leave it out", flag.Name)
			}
			continue // the flag overrides its variable
		}
		for _, variable := range flag.Envs {
			if value, set := os.LookupEnv(variable); set && strings.TrimSpace(value) == "" {
				return fmt.Errorf("%s is empty: give it a value, or unset it", variable)
			}
		}
	}
	return nil
}

func (f *flags) limits() service.Limits {
	return service.Limits{
		Limits:     input.Limits{Cells: f.MaxCells, Sequences: f.MaxSequences, Columns: f.MaxColumns, Symbols: f.MaxSymbols, Nesting: f.MaxNesting},
		States:     f.MaxStates,
		Restarts:   f.MaxRestarts,
		Iterations: f.MaxIterations,
		Horizon:    f.MaxHorizon,
		SampleRows: f.MaxSampleRows,
		CallTime:   f.MaxCallTime,
	}
}

// release is for builds that have neither a module version nor a repository: -ldflags "-X main.release=v1.2.3".
var release string

func version() string {
	var recorded string
	if build, ok := debug.ReadBuildInfo(); ok {
		recorded = build.Main.Version
	}
	return cmp.Or(release, recorded, "(devel)")
}
