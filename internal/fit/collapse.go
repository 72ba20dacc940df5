package fit

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hmmd/hmmd/internal/hmm"
	"github.com/hmmd/hmmd/internal/pool"
)

// describeCollapse names the rows that each collapsed state rests on.
func (s *search) describeCollapse(w *pool.Worker) (string, error) {
	const mostNamed = 8
	m, pass := s.model, hmm.NewPass()
	defer pass.Release()
	if err := pass.Expect(w, m, s.stream, new(hmm.Memory)); err != nil {
		return "", err
	}
	decoded, err := (&hmm.Inference{Model: m, Stream: s.stream}).Posterior(w, false)
	if err != nil {
		return "", err
	}
	var clauses []string
	for k := range m.States() {
		if !s.space.Collapsed(pass, k) {
			continue
		}
		var rows []string
		count := 0
		for row, state := range decoded.States {
			if int(state) == k && !s.stream.Data.Missing(row) {
				if count++; count <= mostNamed {
					rows = append(rows, s.nameRow(row))
				}
			}
		}
		clause := fmt.Sprintf("state %d rests on %s", k, cmp.Or(strings.Join(rows, "; "), "no row"))
		if count > mostNamed {
			clause += fmt.Sprintf(" and %d more", count-mostNamed)
		}
		clauses = append(clauses, clause)
	}
	return strings.Join(clauses, ". "), nil
}
