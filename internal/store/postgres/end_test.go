package postgres

import (
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmmtest"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/job/jobtest"
	"github.com/hmmd/hmmd/internal/model"
	"github.com/hmmd/hmmd/internal/pool"
	"github.com/hmmd/hmmd/internal/store/postgres/pgtest"
	"github.com/hmmd/hmmd/internal/store/record"
)

func TestModelOfAJobIsBuiltOnThePoolAndOutsideItsTransaction(t *testing.T) {
	t.Parallel()
	url, config, alphabet := pgtest.Database(t), plain(), hmmtest.Discrete
	config.Started, alphabet.Width = 0, 10_000
	large, _, err := model.New(hmmtest.Seeded(1).Model(alphabet, 8, 0))
	hmmtest.OK(t, err)
	b := open(t, url, config)
	j := submit(t, b, jobtest.Small())
	d := &driver{lease: uuid.New(), plan: &heldPlan{ctx: t.Context()}}
	pgtest.Exec(t, url, "UPDATE jobs SET driver = $1, renewed = now() + '1 hour'", d.lease)

	finished := make(chan error, 1)
	hmmtest.OK(t, config.Pool.Run(t.Context(), func(*pool.Worker) error { // which takes the only slot
		go func() {
			finished <- b.finish(d, record.Job{Job: j}, []job.Outcome{{Result: &fit.Result{Model: large}}}, nil)
		}()
		time.Sleep(300 * time.Millisecond)
		_, err := b.exec(t.Context(), "SELECT FROM jobs FOR UPDATE NOWAIT")
		if len(finished) > 0 {
			t.Error("the model was built without a slot")
		}
		return err
	}))
	hmmtest.OK(t, <-finished)
	_, err = b.Model(t.Context(), await(t, b, j, job.Succeeded).ModelID)
	hmmtest.OK(t, err)
}
