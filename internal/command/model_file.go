package command

import (
	"bytes"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/service"
)

// loadModel stores the model of a file in the service, for as long as the process lasts. Its name may be empty.
func (v *invocation) loadModel(path, name string) (stored *api.StoredModel, err error) {
	err = v.readModel(path, func(call *service.Call, text []byte) (err error) {
		var model api.Model
		if err := call.ParseRequest(text, &model); err != nil {
			return err
		}
		model.LifetimeSeconds, model.Name = nil, &name
		stored, err = call.ImportModel(&model)
		return err
	})
	if err != nil {
		return nil, err
	}
	v.warn(stored.Warnings)
	return stored, nil
}

// readModel passes on the JSON of a file's model, which lasts as long as the call.
func (v *invocation) readModel(path string, use func(*service.Call, []byte) error) error {
	file, err := v.open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if !jsonObjectStart.Match(file.head) {
		return fmt.Errorf("%s is not a model, as hmmd fit --save writes one", path)
	}
	call := v.service.Begin(v.ctx)
	defer call.Close()
	text, err := call.Load(file.reader(), file.size)
	if err == nil {
		err = use(call, modelWithin(bytes.TrimLeft(text, "\uFEFF \t\r\n")))
	}
	if err != nil {
		return inFile(path, err)
	}
	return nil
}

// modelWithin finds the model in a fit's result, in a job or in a stored model. Any other text is taken for a model itself.
func modelWithin(text []byte) []byte {
	var wrapper struct {
		Model  jsontext.Value `json:"model"`
		Result jsontext.Value `json:"result"`
	}
	switch err := json.Unmarshal(text, &wrapper); {
	case err == nil && wrapper.Model != nil:
		return wrapper.Model
	case err == nil && wrapper.Result != nil:
		return modelWithin(wrapper.Result)
	}
	return text
}

// saveModel writes a model as the service imports it.
func saveModel(call *service.Call, stored job.Model, file *output) error {
	exported, err := call.ExportModel(stored)
	if err != nil {
		return err
	}
	return file.finish(func(w io.Writer) error { return writeJSON(w, exported.Model) })
}

func writeJSON(w io.Writer, value any) error {
	text, err := service.Marshal(value)
	if err != nil {
		return err
	}
	_, err = w.Write(append(text, '\n'))
	return err
}
