package main

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/store/postgres/pgtest"
)

// replicas times a large selection and some small calls on one worker: alone, as the only replica, and as one of two.
func replicas(b *bench) {
	database, err := pgtest.Start(true)
	if errors.Is(err, pgtest.ErrNotInstalled) {
		fmt.Printf("\nSkipped: %v.\n", err)
		return
	} else if err != nil {
		b.fail(err)
		return
	}
	defer database.Remove()

	var timings [3]replicaTiming
	replica := []string{"--workers=1", "--database-url=" + database.URL}
	b.serve(timings[0].measure, "--workers=1")
	b.serve(timings[1].measure, replica...)
	tasks, err := countTasks(b.ctx, database.URL)
	b.serve(func(*service) { b.serve(timings[2].measure, replica...) }, replica...)
	if !b.ok(err) {
		return
	}

	heading("one worker each", "selection, s", "speed against one replica", "small fit, ms", "score, ms", "score by name, ms")
	for i, name := range []string{"no database", "one replica", "two replicas"} {
		t := timings[i]
		if !reflect.DeepEqual(t.model, timings[0].model) {
			b.fail(fmt.Errorf("%s gave another model", name))
		}
		b.row(name, t.selection, timings[1].selection/t.selection, 1e3*t.smallFit, 1e3*t.score, 1e3*t.scoreByName)
	}
	fmt.Printf("\nThe selection is %d tasks.\n", tasks/selectionRepeats)
}

const selectionRepeats = 2

type replicaTiming struct {
	selection, smallFit, score, scoreByName float64 // seconds
	model                                   api.Model
}

func (t *replicaTiming) measure(s *service) {
	large := newProblem(shape{states: 6, rows: 100_000, width: 2}, s.seed).asNPY(fields{
		"emission_type": "gaussian", "state_range": []string{"2", "3", "4", "5", "6", "7", "8"}, "extend_range": false,
	})
	for repeat := range selectionRepeats {
		var done api.Job
		began := time.Now()
		if !s.do(s.fit(large, 3600), &done) {
			return
		}
		if took := time.Since(began).Seconds(); repeat == 0 || took < t.selection {
			t.selection, t.model = took, done.Result.Model
		}
	}
	small := newProblem(shape{states: 2, rows: 100}, s.seed)
	t.smallFit = s.fastest(s.fit(small.asJSON(fields{"emission_type": "gaussian", "n_hidden_states": 2}), 60))
	s.do(s.fit(small.asJSON(fields{"emission_type": "gaussian", "n_hidden_states": 2, "name": "small"}), 60), nil)
	t.scoreByName = s.fastest(on(s.client.ScoreWithBody, "small", small.asJSON(nil)))
	t.score = s.fastest(on(s.client.ScoreWithBody, s.store(small.model), small.asJSON(nil)))
}

func countTasks(ctx context.Context, url string) (count int, err error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return 0, err
	}
	defer conn.Close(ctx)
	err = conn.QueryRow(ctx, "SELECT last_value FROM river_job_id_seq").Scan(&count)
	return count, err
}
