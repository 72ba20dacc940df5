package record

import (
	"crypto/sha256"
	"fmt"
	"io"

	"github.com/hmmd/hmmd/internal/fit"
	"github.com/hmmd/hmmd/internal/job"
	"github.com/hmmd/hmmd/internal/pool"
)

// WriteFits stores what a job needs in order to run: the input of each fit in turn. Any groups are listed first.
func WriteFits(w io.Writer, fits job.Fits) (err error) {
	if fits.Groups() > 0 {
		err = encoding.NewEncoder(w).Encode(inputOutline{Groups: groupsOf(fits)})
	}
	for i := 0; i < len(fits) && err == nil; i++ {
		if fits[i].Resolved != nil {
			err = writeInput(w, fits[i].Resolved.Request())
		}
	}
	return err
}

func groupsOf(fits job.Fits) (groups []job.Group) {
	for _, f := range fits {
		groups = append(groups, *f.Group)
	}
	return groups
}

// ReadFits undoes WriteFits, from chunks. Fetch gives no bytes after the last.
func ReadFits(fetch func(number int) ([]byte, error)) (job.Fits, error) {
	in := &inputReader{&chunkReader{fetch: fetch}}
	outline, err := in.outline()
	if err != nil {
		return nil, inInput(err)
	}
	if outline.Groups == nil {
		resolved, err := in.resolve(outline)
		return job.Fits{{Resolved: resolved}}, err
	}
	fits := make(job.Fits, len(outline.Groups))
	for i := range fits {
		fits[i].Group = &outline.Groups[i]
		if fits[i].Group.Err != nil {
			continue
		}
		own, err := in.outline()
		if err != nil {
			return nil, inInput(err)
		}
		fits[i].Resolved, err = in.resolve(own)
		if err != nil {
			return nil, err
		}
	}
	return fits, nil
}

func (in *inputReader) resolve(outline inputOutline) (*fit.Resolved, error) {
	request, err := in.request(outline)
	if err != nil {
		return nil, inInput(err)
	}
	return fit.Resolve(request)
}

func inInput(cause error) error { return fmt.Errorf("reading the job's input: %w", cause) }

// digestFits is the digest of a request's one fit, or else one of its groups and of all their digests.
func digestFits(w *pool.Worker, request job.Request) ([]byte, error) {
	if request.Groups == nil {
		return digest(w, request.Fit.Request(), request.Lifetime, request.Naming)
	}
	hash := sha256.New()
	err := encoding.NewEncoder(hash).Encode(groupsOf(request.Groups))
	for i := 0; i < len(request.Groups) && err == nil; i++ {
		if resolved := request.Groups[i].Resolved; resolved != nil {
			var own []byte
			own, err = digest(w, resolved.Request(), request.Lifetime, request.Naming)
			hash.Write(own)
		}
	}
	return hash.Sum(nil), err
}
