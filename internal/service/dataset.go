package service

import (
	"cmp"
	"errors"
	"slices"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/covariate"
	"github.com/hmmd/hmmd/internal/emission"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/input"
	"github.com/hmmd/hmmd/internal/input/sheet"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/series"
	"github.com/hmmd/hmmd/internal/timeline"
)

// schema says how to read a call's observations. It comes from the request and any model, before the first cell is read.
type schema struct {
	emission.Spec // as far as it is known

	covariates []covariate.Column
	transform  series.Transform // which a table's headers may make more specific

	// The rest matters only to a text file.
	recipe     *series.Recipe // a model's, which supplies the file options that the request left out
	cells      sheet.Cells    // for a request that names no family
	keepTimes  bool           // of the index column
	keepLabels bool
	stateNames []string
	survey     bool // describe every column
	skipValues bool
	before     []timeline.Moment // the last times of a continuation
}

func isSymbolic(family emission.Type) bool { return family.Family().Support.Symbolic }
func isBinary(family emission.Type) bool   { return family.Family().Support.Binary }

// expect tells the body how it is to be read. Nothing else does.
func (c *Call) expect(s schema) {
	c.body.Covariates = s.covariates
	if file := c.body.File; file != nil {
		if s.recipe != nil {
			file.DefaultTo(*s.recipe)
		}
		file.Before, file.Transform = s.before, s.transform
		file.Symbols, file.Width, file.Cells = allSymbols(s.Spec), s.Columns, s.cells
		file.KeepTimes, file.Survey, file.SkipValues = s.keepTimes, s.survey, s.skipValues
		file.KeepLabels, file.StateNames = s.keepLabels, s.stateNames
	}
	if types := typesOf(s.ColumnTypes); slices.ContainsFunc(types, isSymbolic) {
		c.body.Mixed = convertAll(types, isSymbolic)
	}
	c.body.Flags = []bool{isBinary(s.Type)}
	if s.Type == emission.Mixed {
		c.body.Flags = convertAll(typesOf(s.ColumnTypes), isBinary)
	}
}

// read parses the observations.
func (c *Call) read(s schema) (*input.Found, error) {
	c.expect(s)
	if array := c.body.Array; array != nil {
		if err := cmp.Or(array.CheckColumns(s.recipe), sheet.CheckPlanar(s.transform, array.Columns)); err != nil {
			return c.body.Found(), err
		}
	}
	data, err := c.body.Read(isSymbolic(s.Type), c.Limits.Limits)
	found := c.body.Found()
	found.Responses, found.Recipe.Transform = data, cmp.Or(found.Recipe.Transform, s.transform)
	s.unifySymbols(data)
	if s.covariates == nil && c.body.HasCovariates() {
		found.Warnings = append(found.Warnings, fault.Warnf("covariates_unused", "covariates was not used, since no term in transition_covariates or emission_covariates names one"))
	}
	return found, err
}

// unifySymbols makes one symbol of "1" and "1.0", in data that may be nil.
func (s *schema) unifySymbols(data *series.Data) {
	for d := 0; data != nil && d < len(data.Columns); d++ {
		known := s.Symbols
		if d < len(s.ColumnTypes) && s.ColumnTypes[d].Symbols != nil {
			known = s.ColumnTypes[d].Symbols
		}
		if data.Columns[d].Symbols != nil {
			data.Columns[d].UnifySymbols(known)
		}
	}
}

func (f *fitForm) schema() (s schema, err error) {
	spec := &f.request.Spec
	s = schema{Spec: spec.Emission, transform: f.transform, recipe: f.recipe, keepTimes: f.request.KeepSegments, keepLabels: true, stateNames: spec.StateNames}
	s.Columns = len(s.ColumnTypes)
	if s.Symbols == nil {
		s.Symbols = allSymbols(spec.Initial.Emission.Spec)
	}
	s.covariates, err = f.terms.columns()
	return s, err
}

// readTraining reads all that a fit takes from the body, and transforms it. It completes the form's specification.
func (c *Call) readTraining(form *fitForm) (data series.Dataset, err error) {
	spec := &form.request.Spec
	s, err := form.schema()
	if err != nil {
		return data, err
	}
	found, err := c.read(s)
	if err != nil {
		return data, err
	}
	data, transform := found.Dataset, found.Recipe.Transform
	if err := c.describeCovariates(spec, form.terms, &data); err != nil {
		return data, err
	}
	held, err := c.body.ReadValidation(isSymbolic(s.Type), c.Limits.Limits)
	if err != nil {
		return data, err
	}
	if held != nil {
		s.unifySymbols(held)
		data.HeldOut = &series.Dataset{Responses: held}
		if err := c.applyTransform(transform, held, nil); err != nil {
			return data, inValidation(err)
		}
	}
	data.Labels, err = c.readTrainingLabels(data.Responses, spec)
	return data, cmp.Or(err, checkRecipe("", data.Recipe), c.applyTransform(transform, data.Responses, nil))
}

// inValidation says of a fault in data that it lies in validation_sequences.
func inValidation(err error) error {
	if cause, ok := errors.AsType[*fault.Error](err); ok && cause.Code == fault.InvalidData {
		return fault.Errorf(fault.InvalidData, "validation_%v", err)
	}
	return err
}

// cellCost is about the multiply-adds that a logarithm, a look-up or a check of one cell is worth.
const cellCost = 8

func (c *Call) applyTransform(transform series.Transform, data *series.Data, before [][]float64) error {
	if transform == "" {
		return nil
	}
	return c.computeAtCost(float64(cellCost*data.Len()*len(data.Columns)), func(w *pool.Worker) error { return transform.Apply(w, data, before) })
}

// checkRecipe limits the missing-value marks, with which every cell is compared, and the text that a model stores.
func checkRecipe(prefix string, r series.Recipe) error {
	const maxMarks, maxNames, maxLength = 32, 1 << 12, 1 << 10
	length := max(len(r.TimeStep), len(r.Index), len(r.Group), len(r.Labels))
	for _, text := range slices.Concat(r.Columns, r.Missing) {
		length = max(length, len(text))
	}
	return cmp.Or(
		checkTiming(prefix, r),
		checkLimit("the length of "+prefix+"missing", len(r.Missing), maxMarks),
		checkLimit("the length of "+prefix+"columns", len(r.Columns), maxNames),
		checkLimit("the length of a column's name, or of a mark in "+prefix+"missing,", length, maxLength),
	)
}

func parseTransform(asked *api.Transform, symbolic bool) (series.Transform, error) {
	switch {
	case asked == nil || *asked == api.TransformNone:
		return "", nil
	case !asked.Valid():
		return "", fault.Errorf(fault.InvalidField, "transform is %.40q, and must be none, log, diff, log_return, movement or movement_lon_lat", *asked)
	case symbolic:
		return "", fault.Errorf(fault.InvalidField, "transform is for numbers, and not for symbols")
	}
	return series.Transform(*asked), nil
}

// transformFor chooses the transform of a call on a model. A file is taken to hold raw values, and gets the model's own.
// Numbers in JSON or .npy may be transformed already, so the request must say.
func (c *Call) transformFor(own series.Transform, symbolic bool, asked *api.Transform) (series.Transform, error) {
	switch {
	case own == series.MovementLonLat && valueOf(asked) == api.TransformMovement: // as the fit was asked for
	case asked != nil || own == "":
		return parseTransform(asked, symbolic)
	case c.body.File == nil && c.body.HasData():
		return "", fault.Errorf(fault.InvalidField, "transform is required, since the model was fitted with one: "+
			"send %q if these values are raw, or \"none\" if they are transformed already", own)
	}
	return own, nil
}

func importRecipe(input *api.ModelInput, symbolic bool) (recipe series.Recipe, err error) {
	if input == nil {
		return recipe, nil
	}
	recipe = series.Recipe{Columns: input.Columns, Missing: input.Missing, Index: valueOf(input.Index), Group: valueOf(input.Group)}
	recipe.Labels = valueOf(input.Labels)
	recipe.ClosedDays, recipe.OpenHours = input.ClosedDays, input.OpenHours
	setTiming(&recipe, input.BlankLines, input.Order, input.DateOrder, input.TimeStep)
	var unknownErr error
	recipe.UnknownAsMissing, unknownErr = parseUnknownSymbols(input.UnknownSymbols, false)
	recipe.Transform, err = parseTransform(input.Transform, symbolic)
	return recipe, cmp.Or(err, unknownErr, checkRecipe("input.", recipe))
}

func wireRecipe(r series.Recipe) *api.ModelInput {
	if r.IsZero() {
		return nil
	}
	input := &api.ModelInput{
		Columns: r.Columns, Missing: r.Missing, Index: unlessZero(r.Index), Group: unlessZero(r.Group),
		Transform:  unlessZero(api.Transform(r.Transform)),
		BlankLines: unlessZero(r.BlankLines), Order: unlessZero(r.Order), DateOrder: unlessZero(r.DateOrder), TimeStep: unlessZero(r.TimeStep),
		ClosedDays: r.ClosedDays, OpenHours: r.OpenHours, Labels: unlessZero(r.Labels),
	}
	if r.UnknownAsMissing {
		input.UnknownSymbols = new(api.UnknownSymbolsMissing)
	}
	return input
}
