package command

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v3"

	"github.com/hmmd/hmmd"
	"github.com/hmmd/hmmd/api"
)

// schema is what the help needs of one in openapi.yaml.
type schema struct {
	Ref         string `yaml:"$ref"`
	Description string
	Default     any
	Enum        []string
	Items       *schema
	Properties  map[string]schema
}

// schemas are parsed only for the help, since that takes longer than a small fit.
var schemas = sync.OnceValue(func() map[string]schema {
	var document struct {
		Components struct{ Schemas map[string]schema }
	}
	if err := yaml.Unmarshal(hmmd.OpenAPI, &document); err != nil {
		panic(err) // the document is part of the program
	}
	return document.Components.Schemas
})

// target is the schema that s refers to, which is empty if there is none.
func (s schema) target() schema { return schemas()[path.Base(s.Ref)] }

// ownHelp is for the fields that mean more, or have another default, in a command.
var ownHelp = map[string]string{
	"emission_type":           "The family of each state's distribution; by default one that suits the columns.",
	"column_types":            "The family of each column, in a mixed model.",
	"transform":               "Applied to every column of numbers. A saved model remembers its own.",
	"labels":                  "The column of known states, which is never data.",
	"initial_params":          "A saved model's file to start from, or some parameters as JSON.",
	"align_to":                "A saved model's file, whose numbers and names the states keep. With --per-group, a folder from --save.",
	"per_group":               "Fit a model to each group of --group, or to each sequence.",
	"encoding":                "Such as windows-1252; by default UTF-8. A byte-order mark overrides it.",
	"validation_observations": "One sequence that is held out already, as a list in JSON.",
	"validation_sequences":    "Several such sequences.",
	"format":                  "Of the output; by default as the name of --output ends, or else csv.",
	"horizon":                 fmt.Sprintf("Steps ahead; by default %d.", defaultHorizon),
	"length":                  fmt.Sprintf("The rows of one sequence; by default %d.", defaultLength),
}

// help describes a flag. That of a request's field comes from openapi.yaml.
func (c command) help(flag *kong.Value) string {
	field := flag.Tag.Get("field")
	if field == "" {
		return flag.Help
	}
	s, isOption := schemas()[fileOptions.Name()].Properties[field]
	if !isOption {
		s = schemas()[c.request.Name()].Properties[field]
	}
	description, values, lead := s.Description+" "+s.target().Description, s.target().Enum, " One of "
	if items := cmp.Or(s.Items, s.target().Items); items != nil && items.target().Enum != nil {
		values, lead = items.target().Enum, " Any of "
		if field == "include" {
			description += " " + items.target().Description
		}
	}
	if field == "column_types" {
		values = slices.DeleteFunc(slices.Clone(values), func(family string) bool {
			return family == string(api.EmissionTypeMultinomial) || family == string(api.EmissionTypeMixed)
		})
	}
	text := cmp.Or(ownHelp[field], strings.ReplaceAll(inFlags(description), "`", ""))
	if values != nil {
		text += lead + strings.Join(values, ", ") + "."
	}
	if value := cmp.Or(s.Default, s.target().Default); value != nil {
		text += fmt.Sprintf(" Default: %v.", value)
	}
	return strings.Join(strings.Fields(text), " ")
}
