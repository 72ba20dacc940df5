package sheet

import (
	"regexp"
	"slices"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/series"
)

// CheckPlanar refuses to take columns for positions in a plane, in order, if their names say that they are degrees.
func CheckPlanar(transform series.Transform, columns []string) error {
	if _, _, inDegrees := series.Degrees.Find(columns); inDegrees && transform == series.Movement {
		return fault.Errorf(fault.InvalidField, "the columns %s are degrees; send the longitude and then the latitude, with transform=%s", fault.Names(columns), series.Degrees.Transform)
	}
	return nil
}

// choosePositions serves a movement transform. It finds the coordinates by their headers, among the columns that were named or else
// among all, and puts east first, since the other order would mirror every turn. Longitude and latitude settle the transform too.
func (s *Sheet) choosePositions() {
	if !s.options.Transform.IsMovement() || s.Chosen != nil && len(s.Chosen) != 2 {
		return
	}
	only := func(name *regexp.Regexp) int {
		var found []int
		for position, c := range s.Columns {
			if name.MatchString(c.header) && (slices.Contains(s.Chosen, position) || s.Chosen == nil && !s.hasRole(position)) {
				found = append(found, position)
			}
		}
		if len(found) != 1 {
			return -1
		}
		return found[0]
	}
	for _, names := range []series.Coordinates{series.Degrees, series.Planar} {
		east, north := only(names.East), only(names.North)
		if east < 0 || north < 0 || east == north {
			continue
		}
		s.Chosen, s.options.Columns = []int{east, north}, []string{s.Columns[east].Name, s.Columns[north].Name}
		if names.Transform == series.MovementLonLat {
			s.options.Transform = names.Transform
		}
		return
	}
}
