package command

import (
	"io"
	"reflect"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/service"
)

// useCase is one of the service's on a stored model.
type useCase[Request any] func(*service.Call, job.Model, *Request) (*service.Reply, error)

// SavedModel and Destination are exported so that kong can fill them in.
type (
	SavedModel struct {
		Model string `arg:"" help:"A model's file, from hmmd fit --save."`
	}
	Destination struct {
		Output string `short:"o" default:"-" placeholder:"FILE" help:"Write to this file, in place of standard output."`
	}
)

type fileArguments[Request any] struct {
	SavedModel
	File string `arg:"" help:"A table, FASTA, .npy or JSON, gzipped or not; - is standard input."`
	Destination

	useCase useCase[Request]
}

// onFile makes the command of a use case that takes a model and observations.
func onFile[Request any](name, summary string, use useCase[Request]) command {
	return command{name, summary, reflect.TypeFor[Request](), []string{"include", "format"}, func() arguments { return &fileArguments[Request]{useCase: use} }}
}

func (a *fileArguments[Request]) run(v *invocation) error {
	return apply(v, a.useCase, a.Model, a.File, a.Output)
}

const defaultHorizon, defaultLength = 10, 100

type forecastArguments struct {
	SavedModel
	File string `arg:"" optional:"" help:"The rows so far, as for hmmd decode. With --continuation it may be left out."`
	Destination
}

func (a *forecastArguments) run(v *invocation) error {
	if a.File == "" && !v.hasAny("continuation", "continuations") {
		return usagef("expected the file of the rows so far, or --continuation")
	}
	return apply(v, func(call *service.Call, stored job.Model, request *api.ForecastRequest) (*service.Reply, error) {
		if request.Horizon == 0 && !v.hasAny("horizon") {
			request.Horizon = defaultHorizon
		}
		return call.Forecast(stored, request)
	}, a.Model, a.File, a.Output)
}

type sampleArguments struct {
	SavedModel
	Destination
}

func (a *sampleArguments) run(v *invocation) error {
	return apply(v, func(call *service.Call, stored job.Model, request *api.SampleRequest) (*service.Reply, error) {
		if !v.hasAny("length", "lengths") {
			request.Length = new(defaultLength)
		}
		return call.Sample(stored, request)
	}, a.Model, "", a.Output)
}

func (v *invocation) hasAny(fields ...string) bool {
	for _, field := range fields {
		if _, given := v.fields[field]; given {
			return true
		}
	}
	return false
}

// apply runs a use case on a saved model, and on a file if its path is not empty.
func apply[Request any](v *invocation, use useCase[Request], modelPath, filePath, outputPath string) error {
	if modelPath == standardStream && filePath == standardStream {
		return usagef("standard input can hold the model or the data, and not both")
	}
	model, err := v.loadModel(modelPath, "")
	if err != nil {
		return err
	}
	return answer(v, filePath, outputPath, (*service.Reply).Write, func(call *service.Call, request *Request) (*service.Reply, error) {
		stored, err := call.Model(model.ID.String())
		if err != nil {
			return nil, err
		}
		return use(call, stored, request)
	})
}

// answer makes a request of the flags and any file, and writes the reply.
func answer[Request any](v *invocation, filePath, outputPath string,
	write func(*service.Reply, io.Writer) error, use func(*service.Call, *Request) (*service.Reply, error),
) (err error) {
	var data *source
	if filePath != "" {
		data, err = v.open(filePath)
		if err != nil {
			return err
		}
		defer data.Close()
	}
	file, err := v.create("--output", outputPath)
	if err != nil {
		return err
	}
	if err := v.chooseFormat(file); err != nil {
		return err
	}
	call := v.service.Begin(v.ctx)
	defer call.Close()
	var request Request
	if err := data.load(call, v.fields, &request); err != nil {
		return err
	}
	reply, err := use(call, &request)
	if err != nil {
		return err
	}
	v.warn(reply.Warnings)
	if reply.Accuracy != nil {
		v.note("accuracy on the labelled rows: %s", probability(*reply.Accuracy))
	}
	return file.finish(func(w io.Writer) error { return write(reply, w) })
}

// chooseFormat prefers the flags, then the output's extension, and then CSV.
func (v *invocation) chooseFormat(file *output) error {
	format, given := v.fields["format"]
	switch {
	case v.JSON && given && api.Format(format) != api.FormatJSON:
		return usagef("--json and --format=%s cannot go together", format)
	case v.JSON:
		format = string(api.FormatJSON)
	case !given:
		format = string(formatOf(file))
	}
	if _, toTerminal := file.writer.(terminalWriter); toTerminal && api.Format(format) == api.FormatNpy {
		return usagef("--format=npy is not text, so it needs --output or a pipe")
	}
	v.fields["format"] = format
	return nil
}

func formatOf(file *output) api.Format {
	if format := api.Format(file.extension()); format.Valid() {
		return format
	}
	return api.FormatCsv
}
