package jobtest

import (
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/model"
)

// Named returns a request whose model has a name and some tags.
func Named(request job.Request, name string, tags ...string) job.Request {
	request.Naming = job.Naming{Name: name, Tags: tags}
	return request
}

// NamedModel returns a small model, ready for AddModel.
func NamedModel(name string, tags ...string) job.Model {
	m, _, err := model.New(hmmtest.Seeded(1).Model(hmmtest.Scalar, 2, 0))
	return job.Model{HMM: must(m, err), Naming: job.Naming{Name: name, Tags: tags}}
}

func (s suite) addNamed(name string, tags ...string) uuid.UUID {
	s.Helper()
	m, err := s.backend.AddModel(s.Context(), NamedModel(name, tags...), 0)
	s.expect(err, nil)
	return m.ID
}

func (s suite) expectNewest(name string, id uuid.UUID, version int, tags ...string) {
	s.Helper()
	byName, err := job.NamedModel(s.Context(), s.backend, name)
	s.expect(err, nil)
	byID, err := s.backend.Model(s.Context(), id)
	s.expect(err, nil)
	for _, m := range []job.Model{byName, byID} {
		if m.ID != id || m.Name != name || m.Version != version || !slices.Equal(m.Tags, tags) {
			s.Fatalf("got %s, version %d of %+v; want %s, version %d of %q with %q", m.ID, m.Version, m.Naming, id, version, name, tags)
		}
	}
}

func (s suite) expectNoName(name string) {
	s.Helper()
	_, err := job.NamedModel(s.Context(), s.backend, name)
	s.expect(err, job.ErrNoName)
}

// expectSelected reads a list two entries at a time.
func (s suite) expectSelected(page job.Page, want ...uuid.UUID) {
	s.Helper()
	var got []uuid.UUID
	for page.Limit = 2; ; {
		models, err := s.backend.Models(s.Context(), page)
		s.expect(err, nil)
		for _, m := range models {
			got, page.Before, page.BeforeVersion = append(got, m.ID), m.ID, m.Version
		}
		if len(models) < page.Limit {
			break
		}
	}
	if !slices.Equal(got, want) {
		s.Fatalf("the name %q and tag %q list %v, want %v", page.Name, page.Tag, got, want)
	}
}

func (s suite) rename(id uuid.UUID, change job.Renaming) {
	s.Helper()
	renamed, err := s.backend.RenameModel(s.Context(), id, change)
	s.expect(err, nil)
	stored, err := s.backend.Model(s.Context(), id)
	s.expect(err, nil)
	s.expectSame(renamed, stored.Summary())
}

func (s suite) versions() {
	const name = "pump é/7%"
	s.expectNoName(name)
	first := s.addNamed(name, "a", "b")
	s.expectNewest(name, first, 1, "a", "b")
	fitted := s.submit(Named(Small(), name, "b"), waitLimit)
	s.expectSame([]any{fitted.Naming, fitted.ModelVersion}, []any{job.Naming{Name: name, Tags: []string{"b"}}, 2})
	s.expectNewest(name, fitted.ModelID, 2, "b")
	third, unnamed, other := s.addNamed(name), s.addNamed("", "b"), s.addNamed("Pump é/7%", "b")
	s.expectSelected(job.Page{Name: name}, third, fitted.ModelID, first)
	s.expectSelected(job.Page{Tag: "b"}, other, unnamed, fitted.ModelID, first)
	s.expectSelected(job.Page{Name: name, Tag: "b"}, fitted.ModelID, first)
	s.expectSelected(job.Page{Tag: name})

	stranger := s.as("another")
	stranger.expectNoName(name)
	stranger.expectSelected(job.Page{Tag: "b"})
	_, err := s.backend.RenameModel(stranger.Context(), first, job.Renaming{Name: new("mine")})
	s.expect(err, job.ErrNoModel)
	s.expect(s.backend.DeleteVersions(stranger.Context(), name), job.ErrNoName)
	theirs := stranger.addNamed(name)

	s.expect(s.backend.DeleteModel(s.Context(), third), nil)
	expired, err := s.backend.AddModel(s.Context(), NamedModel(name, "a"), time.Nanosecond)
	s.expect(err, nil)
	s.expectSame(expired.Version, 3)
	s.expectNewest(name, fitted.ModelID, 2, "b")
	s.expectSelected(job.Page{Tag: "a"}, first)

	s.expect(s.backend.DeleteVersions(s.Context(), name), nil)
	s.expectNoName(name)
	_, err = s.backend.Model(s.Context(), fitted.ModelID)
	s.expect(err, job.ErrNoModel)
	s.expectSelected(job.Page{Tag: "b"}, other, unnamed)
	stranger.expectNewest(name, theirs, 1)
}

// The cap is 3.
func (s suite) renaming() {
	candidate := s.addNamed("candidate", "old")
	first, second, third := s.addNamed("live"), s.addNamed("live"), s.addNamed("live")
	s.rename(first, job.Renaming{Name: new("live"), Tags: []string{"new"}})
	s.expectSelected(job.Page{Name: "live"}, third, second, first)

	s.rename(candidate, job.Renaming{Name: new("live")})
	s.expectNewest("live", candidate, 4, "old")
	s.expectNoName("candidate")
	s.expectSelected(job.Page{Name: "live"}, candidate, third, second)
	s.expectSelected(job.Page{Tag: "new"})

	s.rename(candidate, job.Renaming{Tags: []string{"new"}})
	s.expectNewest("live", candidate, 4, "new")
	s.expectSelected(job.Page{Tag: "old"})
	s.rename(candidate, job.Renaming{Name: new(""), Tags: []string{}})
	s.expectNewest("live", third, 3)
	s.expectSelected(job.Page{Tag: "new"})
	s.expectCounts(job.Counts{Models: 3})
}

// The caps are 3 models and 2 versions.
func (s suite) refitInAFullStore() {
	s.addNamed("full")
	s.addNamed("full")
	s.addNamed("short")
	s.expect(s.refusal(Named(Small(), "short")), job.ErrModelsFull)
	_, err := s.backend.AddModel(s.Context(), NamedModel("short"), 0)
	s.expect(err, job.ErrModelsFull)
	fitted, imported := s.submit(Named(Small(), "full"), waitLimit), s.addNamed("full")
	s.expectSelected(job.Page{Name: "full"}, imported, fitted.ModelID)
	s.expectCounts(job.Counts{Models: 3})
}

// The cap is 1.
func (s suite) switching() {
	const writers, each = 4, 8
	s.addNamed("name")
	var writing, reading sync.WaitGroup
	written, versions := make(chan struct{}), make([]int, writers*each)
	for w := range writers {
		writing.Go(func() {
			for i := range each {
				m, err := s.backend.AddModel(s.Context(), NamedModel("name"), 0)
				seen, seenErr := job.NamedModel(s.Context(), s.backend, "name")
				if err != nil || seenErr != nil || seen.Version < m.Version {
					s.Errorf("after version %d was stored (%v), the name gave %d (%v)", m.Version, err, seen.Version, seenErr)
				}
				versions[w*each+i] = m.Version
			}
		})
	}
	reading.Go(func() {
		for last := 0; ; {
			m, err := job.NamedModel(s.Context(), s.backend, "name")
			if err != nil || m.Version < last {
				s.Errorf("after version %d, the name gave %d (%v)", last, m.Version, err)
				return
			}
			last = m.Version
			select {
			case <-written:
				return
			default:
				runtime.Gosched()
			}
		}
	})
	writing.Wait()
	close(written)
	reading.Wait()
	slices.Sort(versions)
	for i, version := range versions {
		s.expectSame(version, i+2)
	}
	s.expectCounts(job.Counts{Models: 1})
}

// The cap is 2.
func (s suite) superseding() {
	first := s.addNamed("name")
	child := NamedModel("name")
	child.Supersedes = first
	second, err := s.backend.AddModel(s.Context(), child, 0)
	s.expect(err, nil)
	_, err = s.backend.AddModel(s.Context(), child, 0)
	s.expect(err, job.ErrSuperseded)
	s.expectSelected(job.Page{Name: "name"}, second.ID, first)
	s.expectCounts(job.Counts{Models: 2})
}

func (s suite) keyedNames() {
	request := keyed(Named(Small(), "name", "tag"))
	s.submit(request, waitLimit)
	s.expectNewest("name", s.submit(request, waitLimit).ModelID, 1, "tag")
	for _, other := range []job.Request{Small(), Named(Small(), "name"), Named(Small(), "", "tag"), Named(Small(), "other", "tag")} {
		s.expect(s.refusal(keyed(other)), job.ErrKeyReused)
	}
}

func (s suite) namesSurvive(restart func() job.Backend) {
	renamed, second := s.addNamed("before", "old"), s.addNamed("name", "tag")
	s.rename(renamed, job.Renaming{Name: new("name"), Tags: []string{"tag"}})
	first, other := s.submit(Endless(), 0), s.submit(Endless(), 0)
	waiting := s.submit(Named(Changed(Endless(), func(r *fit.Request) { r.Tolerance = 1e-3 }), "name", "resumed"), 0)
	s.expectStatus(waiting, job.Queued)

	s.backend = restart()
	s.expectNewest("name", renamed, 2, "tag")
	s.expectNoName("before")
	s.expectSelected(job.Page{Tag: "tag"}, second, renamed)
	s.cancel(first.ID)
	s.cancel(other.ID)
	s.expectNewest("name", s.await(waiting.ID, waitLimit).ModelID, 3, "resumed")

	s.backend = restart()
	s.expectSame(s.await(waiting.ID, 0).ModelVersion, 3)
}
