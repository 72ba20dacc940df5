package command

import (
	"encoding/csv"
	"fmt"
	"regexp"
	"strings"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/service"
)

const defaultStates = "1-4"

var (
	stateList = regexp.MustCompile(`^[1-9]\d{0,8}(?:,[1-9]\d{0,8})*$`)
	stateSpan = regexp.MustCompile(`^([1-9]\d{0,8})-([1-9]\d{0,8})$`)
)

// setStates turns the value of --states into the request's fields.
func (v *invocation) setStates(text string) error {
	switch span := stateSpan.FindStringSubmatch(text); {
	case span != nil && (len(span[1]) < len(span[2]) || len(span[1]) == len(span[2]) && span[1] <= span[2]):
		v.fields["state_range"] = fmt.Sprintf(`{"min":%s,"max":%s}`, span[1], span[2])
	case !stateList.MatchString(text):
		return usagef("--states is %q, and must be a number from 1, a rising span such as 1-4, or a list such as 2,3,5", text)
	case strings.Contains(text, ","):
		v.fields["state_range"] = text
	default:
		v.fields["n_hidden_states"] = text
	}
	return nil
}

// choice is a field that the user left open, with the flag that would have set it.
type choice struct{ flag, value string }

// chooser fills in the fields that the user left open.
type chooser struct {
	*invocation
	chosen []choice
}

func (c *chooser) set(field, value string) {
	if !c.hasAny(field) && value != "" {
		c.fields[field] = value
		c.chosen = append(c.chosen, choice{flagsByField()[field], value})
	}
}

// choose fills in what neither the flags, nor a JSON file, nor a saved model gave, and says what it chose.
// Beside a family that was given, it chooses no columns or group; and for JSON output no index, so that the result is the service's.
func (v *invocation) choose(data *source) error {
	c := chooser{invocation: v}
	if v.hasAny("column_types") {
		c.set("emission_type", string(api.EmissionTypeMixed))
	} else if v.hasAny("symbols") {
		c.set("emission_type", string(api.EmissionTypeDiscrete))
	}
	call := v.service.Begin(v.ctx)
	defer call.Close()
	var asked api.FitRequest
	if err := data.load(call, v.fields, &asked); err != nil {
		return err
	}
	hasStates := asked.NHiddenStates != nil || asked.StateRange != nil || asked.StateNames != nil || call.HasLabels() ||
		asked.InitialParams != nil || asked.AlignTo != nil
	fromModel := asked.InitialParams != nil && asked.InitialParams.EmissionType != nil ||
		asked.AlignTo != nil && asked.EmissionType == "" && (asked.PerGroup == nil || !*asked.PerGroup)
	if !fromModel && (asked.EmissionType == "" || !v.JSON && !v.hasAny("index") && data.isText()) {
		if err := c.takeSuggestion(call, &asked); err != nil {
			return err
		}
	}
	if !hasStates {
		c.chosen = append(c.chosen, choice{"--states", defaultStates})
		if err := v.setStates(defaultStates); err != nil {
			return err
		}
	}
	if c.chosen != nil {
		v.note("%s", describeChoices(c.chosen))
	}
	return nil
}

func (c *chooser) takeSuggestion(call *service.Call, asked *api.FitRequest) error {
	suggested, err := call.Suggest(&api.TableRequest{
		Transform: asked.Transform, TransitionCovariates: asked.TransitionCovariates, EmissionCovariates: asked.EmissionCovariates,
	})
	switch {
	case err != nil && asked.EmissionType == "":
		return err
	case err != nil: // the fit reads the file as its family says, and is the one to judge it
		return nil
	case suggested == nil && asked.EmissionType == "":
		c.fields["emission_type"] = string(api.EmissionTypeGaussian) // for the fit to say why no column holds data
		return nil
	case suggested == nil:
		return nil
	case asked.EmissionType == "":
		c.set("emission_type", string(suggested.EmissionType))
		c.set("column_types", record(suggested.ColumnTypes))
		c.set("columns", record(suggested.Columns))
		c.set("group", suggested.Group)
	case suggested.Group != "" && !c.hasAny("group"):
		c.note("The column %q seems to name subjects, whose rows are fitted as one sequence; --group splits them", suggested.Group)
	}
	if suggested.Index != nil {
		c.set("index", *suggested.Index)
	}
	return nil
}

// record writes a list as a flag takes it.
func record[Text ~string](items []Text) string {
	cells := make([]string, len(items))
	for i, item := range items {
		cells[i] = string(item)
	}
	var text strings.Builder
	_ = csv.NewWriter(&text).WriteAll([][]string{cells}) // a Builder cannot fail
	return strings.TrimSuffix(text.String(), "\n")
}

var plainWord = regexp.MustCompile(`^[\w.,:/+-]+$`)

// describeChoices writes them as flags, which can be pasted into a shell and changed.
func describeChoices(chosen []choice) string {
	var words []string
	for _, c := range chosen {
		if !plainWord.MatchString(c.value) {
			c.value = "'" + strings.ReplaceAll(c.value, "'", `'\''`) + "'"
		}
		words = append(words, c.flag, c.value)
	}
	return "Chose " + strings.Join(words, " ") + " (pass any of these to change it)"
}
