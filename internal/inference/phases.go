package inference

import "github.com/hmmd/hmmd/internal/kernel"

// The phases of a state share its density, so the emission is evaluated and updated by states. The planes of the
// states are the first of those of the phases. No phase lies before its state, so both conversions work in place.

// spread copies the plane of each state to those of its phases.
func (work *workspace) spread(planes kernel.Planes) {
	for phase := len(work.owners) - 1; phase > 0; phase-- {
		copy(planes.Plane(phase), planes.Plane(work.owners[phase]))
	}
}

// fold sums the planes of each state's phases, which it uses up, and returns those of the states.
func (work *workspace) fold(planes kernel.Planes) kernel.Planes {
	for phase := 0; phase < len(work.owners); {
		state := work.owners[phase]
		copy(planes.Plane(state), planes.Plane(phase))
		work.planes = work.planes[:0]
		for phase++; phase < len(work.owners) && work.owners[phase] == state; phase++ {
			work.planes = append(work.planes, planes.Plane(phase))
		}
		if len(work.planes) > 0 {
			kernel.AddLinear(planes.Plane(state), work.planes, 0, work.ones)
		}
	}
	return planes.First(work.owners.Of(planes.Count()-1) + 1)
}
