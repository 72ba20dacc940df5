package series

import (
	"regexp"
	"slices"
)

// Coordinates are the headers of one kind of positions, in the order in which a movement transform takes them.
type Coordinates struct {
	Transform   Transform
	East, North *regexp.Regexp
}

// The kinds of coordinates. Degrees are looked for first.
var (
	Degrees = Coordinates{MovementLonLat, wordIn("lon|long|lng|longitude|decimallongitude"), wordIn("lat|latitude|decimallatitude")}
	Planar  = Coordinates{Movement, wordIn("x|easting"), wordIn("y|northing")}
)

func wordIn(words string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|[\W_])(?:` + words + `)(?:$|[\W_])`)
}

// Find gives the first of some headers that names each coordinate, and reports whether both are there.
func (c Coordinates) Find(headers []string) (east, north int, found bool) {
	east, north = slices.IndexFunc(headers, c.East.MatchString), slices.IndexFunc(headers, c.North.MatchString)
	return east, north, east >= 0 && north >= 0
}
