package server

import (
	"cmp"
	"reflect"
	"strings"
	"time"

	"github.com/munnerz/goautoneg"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/service"
)

// withBody serves a use case whose request is in the body.
func withBody[Fields, Result any](useCase func(*service.Call, *Fields) (Result, error)) handler {
	return func(r *request) (any, error) {
		var fields Fields
		if err := r.read(&fields); err != nil {
			return nil, err
		}
		return useCase(r.call, &fields)
	}
}

// model finds the model that the path refers to. The reply says which it was, since a name's model changes.
func (r *request) model() (job.Model, error) {
	stored, err := r.call.Model(r.pathReference())
	if err == nil {
		r.writer.Header().Set("X-Model-Id", stored.ID.String())
	}
	return stored, err
}

// withModel serves a use case on the stored model that the path names.
func withModel[Result any](useCase func(*service.Call, job.Model) (Result, error)) handler {
	return func(r *request) (any, error) {
		stored, err := r.model()
		if err != nil {
			return nil, err
		}
		return useCase(r.call, stored)
	}
}

// withModelAndBody finds the model first, so that no body is read in vain.
func withModelAndBody[Fields, Result any](useCase func(*service.Call, job.Model, *Fields) (Result, error)) handler {
	return func(r *request) (any, error) {
		stored, err := r.model()
		if err != nil {
			return nil, err
		}
		return withBody(func(call *service.Call, fields *Fields) (Result, error) { return useCase(call, stored, fields) })(r)
	}
}

// withPage serves a use case that lists a page of records.
func withPage[List any](useCase func(*service.Call, job.Page) (List, error)) handler {
	return func(r *request) (any, error) {
		page, err := r.queryPage()
		if err != nil {
			return nil, err
		}
		return useCase(r.call, page)
	}
}

// defaultFitWait lets most fits end within the call. It leaves 10 s, for reading and checking the data, before the 30 s at
// which many proxies give up, and the caller would never learn the job's id.
const defaultFitWait = 20 * time.Second

func fit(r *request) (any, error) {
	wait, err := r.queryWait(defaultFitWait)
	if err != nil {
		return nil, err
	}
	return withBody(func(call *service.Call, fields *api.FitRequest) (*service.Job, error) {
		return call.Fit(fields, r.Header.Get("Idempotency-Key"), wait)
	})(r)
}

func getJob(r *request) (any, error) {
	wait, err := r.queryWait(0)
	if err != nil {
		return nil, err
	}
	return r.call.Job(r.pathID(), wait)
}

func cancelJob(r *request) (any, error) { return r.call.CancelJob(r.pathID()) }

func deleteModel(r *request) (any, error) { return noContent{}, r.call.DeleteModel(r.pathReference()) }

func deleteVersions(r *request) (any, error) {
	return noContent{}, r.call.DeleteVersions(r.pathReference())
}

func renameModel(r *request) (any, error) {
	return withBody(func(call *service.Call, fields *api.RenameRequest) (*api.StoredModel, error) {
		return call.RenameModel(r.pathReference(), fields)
	})(r)
}

func update(r *request) (any, error) {
	return withModelAndBody(func(call *service.Call, parent job.Model, fields *api.UpdateRequest) (*api.StoredModel, error) {
		return call.Update(r.pathReference(), parent, fields)
	})(r)
}

func listFamilies(*request) (any, error) { return service.Families(), nil }

func densities(r *request) (any, error) {
	stored, err := r.model()
	var query api.GetDensitiesParams
	if err := cmp.Or(err, r.bindQuery("column", &query.Column), r.bindQuery("from", &query.From), r.bindQuery("to", &query.To)); err != nil {
		return nil, err
	}
	return r.call.Densities(stored, query)
}

func describeFile(r *request) (any, error) {
	media := mediaType(r.Request)
	if _, isText := fileFormats[media]; !isText {
		return nil, fault.Errorf(codeMediaType, "cannot read %.80q here; send Content-Type: text/csv or text/x-fasta", media)
	}
	return withBody((*service.Call).DescribeFile)(r)
}

// withFormats is withModelAndBody for a use case whose reply has several formats. Its request has a field Format.
// An Accept header may ask for one of some formats beside JSON.
func withFormats[Fields any](useCase func(*service.Call, job.Model, *Fields) (*service.Reply, error), offered ...api.Format) handler {
	return func(r *request) (any, error) {
		result, err := withModelAndBody(func(call *service.Call, stored job.Model, fields *Fields) (*service.Reply, error) {
			format := reflect.ValueOf(fields).Elem().FieldByName("Format").Addr().Interface().(**api.Format)
			*format = r.negotiateFormat(*format, offered)
			return useCase(call, stored, fields)
		})(r)
		if err == nil {
			r.writer.Header().Add("Vary", "Accept")
		}
		return result, err
	}
}

func compare(r *request) (any, error) {
	return withBody(func(call *service.Call, fields *api.CompareRequest) (*service.Reply, error) {
		r.writer.Header().Add("Vary", "Accept")
		fields.Format = r.negotiateFormat(fields.Format, []api.Format{api.FormatCsv})
		return call.Compare(fields)
	})(r)
}

// negotiateFormat prefers the query, then the body's field, then the Accept header. It returns nil for the default.
func (r *request) negotiateFormat(field *api.Format, offered []api.Format) *api.Format {
	if format := r.URL.Query().Get("format"); format != "" {
		return new(api.Format(format))
	}
	accept, named := r.Header.Get("Accept"), []string{mediaJSON}
	for _, format := range offered {
		if strings.Contains(accept, mediaOf(format)) {
			named = append(named, mediaOf(format))
		}
	}
	if field != nil || len(named) == 1 {
		return field
	}
	preferred := goautoneg.Negotiate(accept, named)
	for _, format := range offered {
		if mediaOf(format) == preferred {
			return &format
		}
	}
	return nil
}

func mediaOf(format api.Format) string {
	media, _, _ := strings.Cut(contentTypes[format], ";")
	return media
}
