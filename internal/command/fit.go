package command

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/service"
)

type fitArguments struct {
	File       string  `arg:"" help:"A table, FASTA, .npy or JSON, gzipped or not; - is standard input."`
	States     *string `short:"k" placeholder:"N" help:"The number of states, or those to compare: 2, 1-4 or 2,3,5. By default 1-4, and more if 4 is best."`
	Save       string  `placeholder:"FILE" help:"Save the model as JSON, for the other commands or for the service. With --per-group, a folder."`
	SaveStates string  `placeholder:"FILE" help:"Save each row's state and probabilities as CSV, or the segments as BED if the name ends in .bed."`
}

func (a *fitArguments) run(v *invocation) error {
	if a.States != nil {
		if err := v.setStates(*a.States); err != nil {
			return err
		}
	}
	printed := 0
	for _, prints := range []bool{v.JSON, a.Save == standardStream, a.SaveStates == standardStream} {
		if prints {
			printed++
		}
	}
	if printed > 1 {
		return usagef("only one of --json, --save and --save-states can go to standard output")
	}
	data, err := v.open(a.File)
	if err != nil {
		return err
	}
	defer data.Close()
	v.progress.show("reading")
	perGroup, err := v.isPerGroup(data)
	if err != nil {
		return err
	}
	if perGroup {
		return a.runPerGroup(v, data)
	}
	return a.runOne(v, data, printed == 0)
}

// runOne fits one model to all the data.
func (a *fitArguments) runOne(v *invocation, data *source, withReport bool) (err error) {
	var modelFile, statesFile *output
	if a.Save != "" {
		modelFile, err = v.create("--save", a.Save)
	}
	if a.SaveStates != "" && err == nil {
		statesFile, err = v.create("--save-states", a.SaveStates)
	}
	if err != nil {
		return err
	}
	if err := cmp.Or(v.followInitialParams(), v.followPrevious(a.Save)); err != nil {
		return err
	}
	if err := v.choose(data); err != nil {
		return err
	}
	call := v.service.Begin(v.ctx)
	defer call.Close()
	var include []api.FitInclude
	if withReport {
		include = append(include, api.FitIncludeSegments)
	}
	if !v.JSON {
		include = append(include, api.FitIncludeModel)
	}
	fitted, err := v.fit(call, data, include...)
	if err != nil {
		return err
	}
	stored, err := call.Model(fitted.Result.ModelID.String())
	if modelFile != nil && err == nil {
		err = saveModel(call, stored, modelFile)
	}
	if statesFile != nil && err == nil {
		err = v.saveStates(data, stored, statesFile)
	}
	switch {
	case err != nil:
		return err
	case v.JSON && fitted.ResultWithPath != nil:
		return fitted.ResultWithPath.Write(v.Out)
	case v.JSON:
		return writeJSON(v.Out, fitted.Result)
	case !withReport:
		v.warn(fitted.Result.Warnings)
		return nil
	}
	text, err := reportFit(fitted.Result, stored)
	if err != nil {
		return err
	}
	_, err = io.WriteString(v.Out, text)
	return err
}

// followInitialParams replaces a file's name in initial_params with its JSON.
func (v *invocation) followInitialParams() error {
	path, given := v.fields["initial_params"]
	if !given || strings.HasPrefix(path, "{") {
		return nil
	}
	return v.readModel(path, func(_ *service.Call, text []byte) error {
		v.fields["initial_params"] = string(text)
		return nil
	})
}

// followPrevious replaces the file's name in align_to with its model's id.
// The outputs have been checked by now, so a refit may replace the model that it follows.
func (v *invocation) followPrevious(savedAs string) error {
	path, given := v.fields["align_to"]
	if !given {
		return nil
	}
	previous, err := v.loadModel(path, "")
	switch {
	case errors.Is(err, fs.ErrNotExist) && path == savedAs: // the first of a series of refits
		delete(v.fields, "align_to")
	case err != nil:
		return err
	default:
		v.fields["align_to"] = previous.ID.String()
	}
	return nil
}

// fit runs the job to its end, and shows its progress.
func (v *invocation) fit(call *service.Call, data *source, include ...api.FitInclude) (*service.Job, error) {
	defer v.progress.clear()
	var request api.FitRequest
	if err := data.load(call, v.fields, &request); err != nil {
		return nil, err
	}
	request.Include = append(request.Include, include...)
	submitted, err := call.Fit(&request, "", service.ProgressInterval) // so that a quick fit draws no bar
	if err != nil || submitted.Status == api.JobStatusSucceeded {
		return submitted, err
	}
	_, err = call.FollowJob(submitted.ID, nil, func(j api.Job) error {
		v.progress.showFit(j.Progress)
		return nil
	})
	ended, endErr := v.service.Backend.Job(v.ctx, submitted.ID, 0) // which has the error whole, as a reply would not
	if err := cmp.Or(err, endErr, ended.Err); err != nil {
		return nil, err
	}
	return call.Job(submitted.ID, 0)
}

// saveStates decodes the data that the model was fitted to.
func (v *invocation) saveStates(data *source, stored job.Model, file *output) error {
	call := v.service.Begin(v.ctx)
	defer call.Close()
	var fit api.FitRequest
	if err := data.load(call, v.fields, &fit); err != nil {
		return err
	}
	request := api.DecodeRequest{Transform: fit.Transform, UnknownSymbols: fit.UnknownSymbols, Format: new(formatOf(file))}
	if slices.Contains([]api.Format{api.FormatCsv, api.FormatJSON}, *request.Format) {
		request.Include = []api.Include{api.IncludeProbabilities}
	}
	reply, err := call.Decode(stored, &request)
	if err != nil {
		return err
	}
	return file.finish(reply.Write)
}
