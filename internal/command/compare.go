package command

import (
	"bytes"
	"cmp"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/service"
)

type compareArguments struct {
	File   string   `arg:"" help:"A table, FASTA, .npy or JSON, gzipped or not; - is standard input."`
	Models []string `arg:"" help:"The models' files, from hmmd fit --save."`
	Destination
}

func (a *compareArguments) run(v *invocation) error {
	var names []string
	for i, path := range a.Models {
		name := path
		if job.CheckName(name) != nil {
			name = "model " + strconv.Itoa(i)
		}
		if _, err := v.loadModel(path, name); err != nil {
			return err
		}
		names = append(names, name)
	}
	write := (*service.Reply).Write
	if !v.JSON && !v.hasAny("format") && a.Output == standardStream {
		v.fields["format"], write = string(api.FormatJSON), reportRanking
	}
	return answer(v, a.File, a.Output, write, func(call *service.Call, request *api.CompareRequest) (*service.Reply, error) {
		request.Models = names
		return call.Compare(request)
	})
}

// reportRanking lists the models of a comparison in JSON, the best by BIC first.
func reportRanking(reply *service.Reply, w io.Writer) error {
	var text bytes.Buffer
	var compared struct {
		NObservations int                 `json:"n_observations"`
		Models        []api.ComparedModel `json:"models"`
		Warnings      []api.Warning       `json:"warnings"`
	}
	if err := cmp.Or(reply.Write(&text), json.Unmarshal(text.Bytes(), &compared)); err != nil {
		return err
	}
	bic := func(m api.ComparedModel) float64 { return *cmp.Or(m.BIC, new(math.Inf(1))) }
	slices.SortStableFunc(compared.Models, func(a, b api.ComparedModel) int { return cmp.Compare(bic(a), bic(b)) })
	rows := [][]string{{"model", "log-likelihood", "parameters", "AIC", "BIC", "sequences where likeliest"}}
	for _, m := range compared.Models {
		rows = append(rows, []string{
			*m.Name, optional(m.LogLikelihood, twoDecimals), strconv.Itoa(m.NParameters),
			optional(m.AIC, twoDecimals), optional(m.BIC, twoDecimals), strconv.Itoa(m.NBest),
		})
	}
	var p page
	p.sentence("", "Models by BIC, on the same %s", counted(compared.NObservations, "row"))
	p.table(1, rows)
	p.warnings(compared.Warnings)
	_, err := io.WriteString(w, p.String())
	return err
}
