package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/hmmd/hmmd/api"
)

// service is a running hmmd.
type service struct {
	*bench
	client *api.ClientWithResponses
	pid    int
}

// serve starts a fresh hmmd with some flags, for as long as use runs.
func (b *bench) serve(use func(*service), flags ...string) {
	log, err := os.CreateTemp(b.folder, "log")
	if !b.ok(err) {
		return
	}
	defer log.Close()
	data, err := os.MkdirTemp(b.folder, "data")
	if !b.ok(err) {
		return
	}
	command := exec.CommandContext(b.ctx, filepath.Join(b.folder, "hmmd"), append(flags, "--listen=127.0.0.1:0", "--data-dir="+data)...)
	command.Stderr = log
	if !b.ok(command.Start()) {
		return
	}
	defer func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	}()
	address, err := awaitAddress(log.Name())
	if !b.ok(err) {
		return
	}
	transport := &http.Transport{MaxIdleConnsPerHost: callers}
	defer transport.CloseIdleConnections()
	client, err := api.NewClientWithResponses("http://"+address, api.WithHTTPClient(&http.Client{Transport: transport}))
	if b.ok(err) {
		use(&service{b, client, command.Process.Pid})
	}
}

// awaitAddress reads the first line of the log.
func awaitAddress(path string) (string, error) {
	for range 1000 {
		text, _ := os.ReadFile(path)
		if line, _, complete := bytes.Cut(text, []byte("\n")); complete {
			var first struct{ Address string }
			if json.Unmarshal(line, &first) != nil {
				return "", fmt.Errorf("%s", line)
			}
			return first.Address, nil
		}
		time.Sleep(10 * time.Millisecond)
	}
	return "", errors.New("hmmd did not start")
}

// request is a call that is encoded already, so that only the service is timed.
type request struct {
	mediaType string
	body      []byte
	fields    api.Fields
}

// call makes one request.
type call func(context.Context) (*http.Response, error)

func (s *service) fit(r request, wait float64) call {
	return func(ctx context.Context) (*http.Response, error) {
		return s.client.FitWithBody(ctx, &api.FitParams{Wait: &wait, Fields: r.fields}, r.mediaType, bytes.NewReader(r.body))
	}
}

// modelMethod is one of the client's calls on a stored model.
type modelMethod[Params any] func(context.Context, api.Reference, *Params, string, io.Reader, ...api.RequestEditorFn) (*http.Response, error)

// on binds a method to a model and a request. All of their Params have the same one field.
func on[Params ~struct {
	Fields api.Fields `form:"fields,omitempty" json:"fields,omitempty"`
}](method modelMethod[Params], model api.Reference, r request) call {
	return func(ctx context.Context) (*http.Response, error) {
		return method(ctx, model, &Params{Fields: r.fields}, r.mediaType, bytes.NewReader(r.body))
	}
}

func (s *service) store(m api.Model) api.ID {
	var stored api.StoredModel
	s.do(func(ctx context.Context) (*http.Response, error) { return s.client.ImportModel(ctx, m) }, &stored)
	return stored.ID
}

// do makes a call that must succeed, and reads the whole reply: into a value, if there is one.
func (s *service) do(c call, value any) (ok bool) {
	reply, err := c(s.ctx)
	if !s.ok(err) {
		return false
	}
	defer reply.Body.Close()
	switch {
	case reply.StatusCode >= http.StatusMultipleChoices:
		problem, _ := io.ReadAll(reply.Body)
		err = fmt.Errorf("%s: %s", reply.Request.URL.Path, problem)
	case value != nil:
		err = json.NewDecoder(reply.Body).Decode(value)
	default:
		_, err = io.Copy(io.Discard, reply.Body)
	}
	return s.ok(err)
}

// fastest gives the seconds of the fastest repeat of a call: of two or more, unless the call is slow.
func (s *service) fastest(c call) float64 {
	const enough, slow = 300 * time.Millisecond, 2 * time.Second
	best := time.Duration(math.MaxInt64)
	for repeats, spent := 0, time.Duration(0); spent < enough || repeats < 2 && spent < slow; repeats++ {
		began := time.Now()
		if !s.do(c, nil) {
			return 0
		}
		took := time.Since(began)
		best, spent = min(best, took), spent+took
	}
	return best.Seconds()
}
