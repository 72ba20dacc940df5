package postgres

import (
	"strings"
	"testing"

	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/job/jobtest"
	"github.com/hmmd/hmmd/internal/store/postgres/pgtest"
)

func TestEveryReplicaFollowsAName(t *testing.T) {
	_, one, other := pair(t, jobtest.Limits{Versions: 1})
	replicas := []*Backend{one, other}
	var last job.Model
	for i := range 6 {
		done := await(t, replicas[i%2], submit(t, replicas[i%2], jobtest.Named(jobtest.Small(), "name")), job.Succeeded)
		for _, b := range replicas {
			var err error
			last, err = job.NamedModel(t.Context(), b, "name")
			if err != nil || last.ID != done.ModelID || last.Version != i+1 {
				t.Fatalf("after version %d, the name gave %d (%v)", i+1, last.Version, err)
			}
		}
	}
	byID := func() job.Model {
		m, err := other.Model(t.Context(), last.ID)
		hmmtest.OK(t, err)
		return m
	}
	eventually(t, "the model was cached", func() bool { return byID().Name == "name" && other.config.Memory.Cached() > 0 })
	_, err := one.RenameModel(t.Context(), last.ID, job.Renaming{Name: new("new")})
	hmmtest.OK(t, err)
	if m, err := job.NamedModel(t.Context(), other, "new"); err != nil || m.Name != "new" {
		t.Errorf("the new name gave %+v (%v)", m.Naming, err)
	}
	_, err = job.NamedModel(t.Context(), other, "name")
	expect(t, err, job.ErrNoName)
	eventually(t, "the cache followed", func() bool { return byID().Name == "new" })
}

func TestImportNeverPassesOverAVersionThatIsTaken(t *testing.T) {
	b := open(t, pgtest.Database(t), plain())
	m, err := b.AddModel(t.Context(), jobtest.NamedModel("name"), 0)
	hmmtest.OK(t, err)
	if added, err := b.Import(t.Context(), m); added || err != nil {
		t.Errorf("the same model gave %v, %v", added, err)
	}
	m.ID = job.NewID()
	if _, err := b.Import(t.Context(), m); err == nil || !strings.Contains(err.Error(), `version 1 of "name"`) {
		t.Errorf("another model gave %v", err)
	}
}
