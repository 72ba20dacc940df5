package command

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/budget"
	"github.com/hmmd/hmmd/internal/service"
)

// commonFlags are those of every command. None is read from the environment, whose variables are for serving.
type commonFlags struct {
	JSON    bool                `name:"json" help:"Print the result as JSON, as the service gives it."`
	Memory  budget.ProcessLimit `group:"Resources" placeholder:"SIZE" help:"Memory to stay within, such as 2GiB; by default all there is."`
	Workers uint16              `group:"Resources" placeholder:"N" help:"Cores to compute on; by default all."`
}

// notFlags are the fields that the arguments take the place of, or that mean nothing once the process has ended.
var notFlags = []string{"observations", "sequences", "models", "lifetime_seconds"}

// hiddenFlags work, but --states says the same more briefly.
var hiddenFlags = []string{"n_hidden_states", "state_range"}

// The groups of a command's help, after its leading flags.
const (
	modelGroup  = "The model"
	searchGroup = "The search"
	checkGroup  = "Checks and error bars"
	otherGroup  = "Other options"
	fileGroup   = "Reading the file"
)

var groupOrder = []string{"", modelGroup, searchGroup, checkGroup, otherGroup, fileGroup}

// fitGroups sorts the many fields of a fit. One that is not listed is among the other options.
var fitGroups = map[string]string{
	modelGroup: "column_types covariance_type n_components ar_order dwell transition_covariates emission_covariates emission_covariate_columns " +
		"symbols unknown_symbols state_names order_by order_by_column start_type topology fixed pseudocounts stickiness regularization per_group",
	searchGroup: "criterion extend_range n_restarts max_iterations convergence_tol accelerate seed initial_params align_to",
	checkGroup: "include confidence n_bootstrap n_test_samples validation_fraction validation_observations validation_sequences " +
		"validation_covariates refit",
}

var fileOptions = reflect.TypeFor[api.FileOptions]()

func flagName(field string) string { return strings.ReplaceAll(field, "_", "-") }

// fields gives the type of each field that is a flag.
func (c command) fields() map[string]reflect.Type {
	fields := maps.Collect(service.FieldsOf(c.request))
	if fields["observations"] != nil {
		maps.Insert(fields, service.FieldsOf(fileOptions))
	}
	maps.DeleteFunc(fields, func(name string, _ reflect.Type) bool { return slices.Contains(notFlags, name) })
	return fields
}

func (c command) groupOf(field string) string {
	if slices.Contains(c.leading, field) {
		return ""
	}
	if maps.Collect(service.FieldsOf(fileOptions))[field] != nil {
		return fileGroup
	}
	for group, members := range fitGroups {
		if c.name == "fit" && slices.Contains(strings.Fields(members), field) {
			return group
		}
	}
	return otherGroup
}

// requestFlags makes a struct, for kong to parse, with a flag for each of the request's fields. Each stays text,
// which package service reads as it does a query.
func (c command) requestFlags() reflect.Value {
	types, groups := c.fields(), map[string][]string{"": c.leading}
	for _, name := range slices.Sorted(maps.Keys(types)) {
		if group := c.groupOf(name); group != "" {
			groups[group] = append(groups[group], name)
		}
	}
	var flags []reflect.StructField
	for _, group := range groupOrder {
		for _, name := range groups[group] {
			holder, tag := reflect.TypeFor[*string](), fmt.Sprintf("field:%q name:%q group:%q", name, flagName(name), group)
			switch types[name].Kind() {
			case reflect.Bool:
				holder, tag = reflect.TypeFor[*bool](), tag+` negatable:""`
			case reflect.Slice:
				holder = reflect.TypeFor[*listFlag]()
			}
			if slices.Contains(hiddenFlags, name) {
				tag += ` hidden:""`
			}
			tag += fmt.Sprintf(" placeholder:%q", cmp.Or(placeholderOf[name], placeholders[types[name].Kind()], "VALUE"))
			flags = append(flags, reflect.StructField{Name: "F" + name, Type: holder, Tag: reflect.StructTag(tag)})
		}
	}
	return reflect.New(reflect.StructOf(flags))
}

var (
	placeholders  = map[reflect.Kind]string{reflect.Int: "N", reflect.Int64: "N", reflect.Float64: "X", reflect.Slice: "A,B", reflect.Map: "JSON"}
	placeholderOf = map[string]string{
		"emission_type": "FAMILY", "index": "COLUMN", "group": "COLUMN", "labels": "COLUMN", "align_to": "MODEL", "initial_params": "MODEL", "pseudocounts": "JSON",
		"validation_observations": "JSON", "validation_sequences": "JSON",
	}
)

// listFlag is the text of a list, to which each repeat of its flag adds.
type listFlag string

func (l *listFlag) UnmarshalText(text []byte) error {
	if *l != "" {
		*l += ","
	}
	*l += listFlag(text)
	return nil
}

// givenFields gives the text of each flag that was set in a struct from requestFlags.
func givenFields(flags reflect.Value) service.TextFields {
	fields := service.TextFields{}
	for field, value := range flags.Elem().Fields() {
		if !value.IsNil() {
			fields[field.Tag.Get("field")] = fmt.Sprint(value.Elem())
		}
	}
	return fields
}

// parse fills in an invocation's flags. It returns no arguments if it failed, or has printed the help.
func (c command) parse(args []string, v *invocation) (arguments, error) {
	asked, flags, helped := c.arguments(), c.requestFlags(), false
	parser := kong.Must(asked,
		kong.Name("hmmd "+c.name),
		kong.Description(c.summary),
		kong.Embed(flags.Interface()),
		kong.Embed(&v.commonFlags),
		kong.WithHyphenPrefixedParameters(true), // as in --missing -200
		kong.ValueFormatter(c.help),
		kong.Writers(v.Out, v.Err),
		kong.Exit(func(int) { helped = true }),
	)
	_, err := parser.Parse(args)
	switch {
	case helped:
		return nil, nil
	case err != nil:
		return nil, usageError{err}
	}
	v.fields = givenFields(flags)
	return asked, nil
}

// Flags lists the flags of all the commands.
func Flags() (names []string) {
	for _, c := range commands {
		for _, flag := range kong.Must(c.arguments(), kong.Embed(c.requestFlags().Interface()), kong.Embed(new(commonFlags))).Model.Flags {
			names = append(names, flag.Name)
		}
	}
	return names
}
