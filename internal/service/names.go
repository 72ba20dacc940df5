package service

import "github.com/hmmd/hmmd/internal/job"

// parseNaming applies a request's name and tags to those that its model would otherwise have.
func parseNaming(name *string, tags []string, otherwise job.Naming) (job.Naming, error) {
	change := job.Renaming{Name: name, Tags: tags}
	if err := change.Check(); err != nil {
		return job.Naming{}, err
	}
	return change.Apply(otherwise), nil
}

func wireNaming(n job.Naming, version int) (name *string, _ *int, tags []string) {
	return unlessZero(n.Name), unlessZero(version), n.Tags
}
