package sheet

import (
	"regexp"
	"slices"

	"github.com/hmmd/hmmd/internal/fault"
	"github.com/hmmd/hmmd/internal/series"
)

// positionNames are the headers of each kind of coordinates, in the order in which a movement transform takes them.
var positionNames = []struct {
	transform   series.Transform
	east, north *regexp.Regexp
}{
	{series.MovementLonLat, wordIn("lon|long|lng|longitude|decimallongitude"), wordIn("lat|latitude|decimallatitude")},
	{series.Movement, wordIn("x|easting"), wordIn("y|northing")},
}

func wordIn(words string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|[\W_])(?:` + words + `)(?:$|[\W_])`)
}

// CheckPlanar refuses to take columns for positions in a plane, in order, if their names say that they are degrees.
func CheckPlanar(transform series.Transform, columns []string) error {
	degrees := positionNames[0]
	if transform == series.Movement && slices.ContainsFunc(columns, degrees.east.MatchString) && slices.ContainsFunc(columns, degrees.north.MatchString) {
		return fault.Errorf(fault.InvalidField, "the columns %.40q are degrees; send the longitude and then the latitude, with transform=%s", columns, degrees.transform)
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
	for _, names := range positionNames {
		east, north := only(names.east), only(names.north)
		if east < 0 || north < 0 || east == north {
			continue
		}
		s.Chosen, s.options.Columns = []int{east, north}, []string{s.Columns[east].Name, s.Columns[north].Name}
		if names.transform == series.MovementLonLat {
			s.options.Transform = names.transform
		}
		return
	}
}
