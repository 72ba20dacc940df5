package command

import (
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hmmd/hmmd/api"
)

// isPerGroup looks at the flags, and at a JSON file's own fields.
func (v *invocation) isPerGroup(data *source) (bool, error) {
	if text, given := v.fields["per_group"]; given || !data.isJSON() {
		return text == "true", nil
	}
	call := v.service.Begin(v.ctx)
	defer call.Close()
	var request api.FitRequest
	err := data.loadJSON(call, &request)
	return request.PerGroup != nil && *request.PerGroup, err
}

// runPerGroup fits a model to each group. A folder, with a file for each, takes the place of a model's file.
func (a *fitArguments) runPerGroup(v *invocation, data *source) error {
	if a.SaveStates != "" || a.Save == standardStream {
		return usagef("--per-group cannot go with --save-states or --save -; --save takes a folder, whose models hmmd decode can apply")
	}
	if a.Save != "" {
		if err := v.createFolder("--save", a.Save); err != nil {
			return err
		}
	}
	if err := v.followInitialParams(); err != nil {
		return err
	}
	if err := v.followFolder(); err != nil {
		return err
	}
	if err := v.choose(data); err != nil {
		return err
	}
	call := v.service.Begin(v.ctx)
	defer call.Close()
	fitted, err := v.fit(call, data)
	if err != nil {
		return err
	}
	for _, group := range fitted.Groups {
		if a.Save != "" && group.ModelID != nil {
			if err := v.saveGroup(group, a.Save); err != nil {
				return err
			}
		}
	}
	if v.JSON {
		return writeJSON(v.Out, fitted.Groups)
	}
	_, err = io.WriteString(v.Out, reportGroups(fitted.Groups))
	return err
}

// fileEscapes keeps a group's file within its folder. url.PathUnescape undoes it.
var fileEscapes = strings.NewReplacer("%", "%25", "/", "%2F", `\`, "%5C", ":", "%3A")

const modelExtension = ".json"

func (v *invocation) saveGroup(group api.GroupResult, folder string) error {
	call := v.service.Begin(v.ctx)
	defer call.Close()
	stored, err := call.Model(group.ModelID.String())
	if err != nil {
		return err
	}
	file, err := v.create("--save", filepath.Join(folder, fileEscapes.Replace(group.Group)+modelExtension))
	if err != nil {
		return err
	}
	return saveModel(call, stored, file)
}

// followFolder stores each model in the folder of align_to under its group's name.
func (v *invocation) followFolder() error {
	folder, given := v.fields["align_to"]
	if !given {
		return nil
	}
	files, err := os.ReadDir(folder)
	if err != nil {
		return fmt.Errorf("--align-to takes a folder with --per-group: %w", err)
	}
	delete(v.fields, "align_to") // as in the first of a series of refits, whose folder is empty
	data := v.inputs
	for _, file := range files {
		stem, isModel := strings.CutSuffix(file.Name(), modelExtension)
		if group, err := url.PathUnescape(stem); isModel && err == nil {
			if _, err := v.loadModel(filepath.Join(folder, file.Name()), group); err != nil {
				return err
			}
			v.fields["align_to"] = "" // which means the models that are named after their groups alone
		}
	}
	v.inputs = data // the new models may replace these
	return nil
}

func reportGroups(groups []api.GroupResult) string {
	var p, remarks page
	rows, failed := [][]string{{"group", "rows", "states", "log-likelihood", "AIC", "BIC"}}, 0
	for _, g := range groups {
		r := g.Result
		if r == nil {
			failed++
			rows = append(rows, []string{g.Group, "", "failed", "", "", ""})
			remarks.sentence("  - ", "%q failed: %s", g.Group, inFlags(g.Error.Detail))
			continue
		}
		rows = append(rows, []string{
			g.Group, strconv.Itoa(r.NObservations), strconv.Itoa(r.NHiddenStates), twoDecimals(r.LogLikelihood), twoDecimals(r.AIC), twoDecimals(r.BIC),
		})
		for _, warning := range r.Warnings {
			remarks.sentence("  - ", "%q: %s", g.Group, inFlags(warning.Message))
		}
	}
	p.sentence("", "Fitted a model to %d of %s", len(groups)-failed, counted(len(groups), "group"))
	p.table(1, rows)
	if remarks.Len() > 0 {
		p.heading("Failures and warnings")
	}
	return p.String() + remarks.String()
}
