package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hmmd/hmmd/api"
	"github.com/hmmd/hmmd/internal/store/postgres/pgtest"
)

// groups times one fit with per_group against a call for each group, with a data folder and with PostgreSQL.
func groups(b *bench) {
	heading("storage", "groups", "rows in each", "one call, s", "separate calls in turn, s", "as many at once as workers, s")
	b.serve(func(s *service) { s.timeGroups("data folder") })
	database, err := pgtest.Start(true)
	if errors.Is(err, pgtest.ErrNotInstalled) || !b.ok(err) {
		return
	}
	defer database.Remove()
	b.serve(func(s *service) { s.timeGroups("PostgreSQL") }, "--database-url="+database.URL)
}

func (s *service) timeGroups(storage string) {
	const header, repeats = "site,flow\n", 2
	for _, size := range []struct{ groups, rows int }{{500, 300}, {4, 100_000}} {
		random, tables := rand.New(rand.NewPCG(1, s.seed)), make([]string, size.groups)
		for i := range tables {
			var table strings.Builder
			for row := range size.rows {
				fmt.Fprintf(&table, "s%d,%.4f\n", i, random.NormFloat64()+float64(row/20%2*3))
			}
			tables[i] = table.String()
		}
		fit := func(rows, name string, perGroup bool) {
			s.do(s.fit(request{"text/csv", []byte(header + rows), api.Fields{
				"emission_type": "gaussian", "n_hidden_states": "2", "group": "site", "name": name, "per_group": fmt.Sprint(perGroup),
			}}, 3600), nil)
		}
		separately := func(atOnce int) {
			var calls errgroup.Group
			calls.SetLimit(atOnce)
			for i, rows := range tables {
				calls.Go(func() error {
					fit(rows, fmt.Sprint("sites.s", i), false)
					return nil
				})
			}
			_ = calls.Wait() // a failure ends the bench's context
		}
		all, least := strings.Join(tables, ""), make([]float64, 3)
		for repeat := range repeats {
			for i, way := range []func(){func() { fit(all, "sites", true) }, func() { separately(1) }, func() { separately(runtime.GOMAXPROCS(0)) }} {
				began := time.Now()
				way()
				if took := time.Since(began).Seconds(); repeat == 0 || took < least[i] {
					least[i] = took
				}
			}
		}
		s.row(storage, float64(size.groups), float64(size.rows), least[0], least[1], least[2])
	}
}
