package fault

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestMentionsGiveFieldsAndRemedies(t *testing.T) {
	fields := strings.Fields("ar_order emission_type column_types decimal delimiter missing columns order header skip transform")
	for message, want := range map[string]string{
		`it is correlated; try ar_order=1.`:                                     `ar_order=1 [1]`,
		`it is correlated; try ar_order`:                                        `ar_order= [0]`,
		`a doubt; send decimal=comma or delimiter=comma`:                        `decimal=comma [1] delimiter=comma [2]`,
		`no; try emission_type=mixed with column_types=gamma,beta, or skip=2`:   `emission_type=mixed [1] column_types=gamma,beta [1] skip=2 [2]`,
		`-2 has no logarithm, which transform=log needs; list (missing=-2,1.5)`: `transform=log [0] missing=-2,1.5 [1]`,
		`"a; skip=1 \" order=file" is odd, with delimiter=tab`:                  `delimiter=tab [0]`,
		`odd; send columns="a,\"b","skip=1" and order=file`:                     `columns="a,""b","skip=1" [1] order=file [1]`,
		`cells are missing, in order, in columns 1 and 2; see header and skip`:  `header= [0] skip= [0]`,
	} {
		var got []string
		for _, m := range Mentions(message, func(name string) bool { return slices.Contains(fields, name) }) {
			got = append(got, fmt.Sprintf("%s=%s [%d]", m.Field, m.Value, m.Remedy))
			if own := message[m.Start:m.End]; !strings.HasPrefix(own, m.Field) || (own == m.Field) != (m.Value == "") {
				t.Errorf("%s: %s is at %q", message, m.Field, own)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v", message, got)
		}
	}
}
