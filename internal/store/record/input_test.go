package record

import (
	"bytes"
	"io"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/hmmtest"
)

// If the labels so far were checked after each read, this would take half a million million steps, and so never end.
func TestManyLabelsAreReadInLinearTime(t *testing.T) {
	const rows = 1_000_000
	request := fit.Defaults()
	request.Responses, request.Labels = hmmtest.Table(make([]float64, rows)), slices.Repeat([]int32{0, 1}, rows/2)
	var stored bytes.Buffer
	hmmtest.OK(t, writeInput(&stored, request))
	read, err := readInput(iotest.OneByteReader(&stored))
	hmmtest.OK(t, err)
	if !slices.Equal(read.Labels, request.Labels) {
		t.Error("the labels have changed")
	}
}

func readInput(r io.Reader) (fit.Request, error) {
	in := inputReader{r}
	outline, err := in.outline()
	if err != nil {
		return fit.Request{}, err
	}
	return in.request(outline)
}
