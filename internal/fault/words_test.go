package fault_test

import (
	"strconv"
	"testing"

	"github.com/hmmd/hmmd/internal/fault"
)

func TestCountsAndListsReadAsProse(t *testing.T) {
	for _, c := range [][2]string{
		{fault.Count(1, "state"), "1 state"},
		{fault.Count(0, "row"), "0 rows"},
		{fault.Count(2, "entry"), "2 entries"},
		{fault.List([]int{5, 6}, 2, strconv.Itoa), "5, 6"},
		{fault.List([]int{5, 6, 7, 8}, 2, strconv.Itoa), "5, 6 and 2 more"},
		{fault.Names([]string{"a b", "c\n"}), `"a b", "c\n"`},
		{fault.Names(nil), "none"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}
