package input

import (
	"slices"
	"testing"

	"github.com/hmmd/hmmd/internal/series"
)

func TestPositionsAreFoundByTheirHeaders(t *testing.T) {
	const rows = "\n7.5,1.5,2.5,3.5,4.5\n6.5,1.2,2.9,3.1,4.9\n8.5,1.6,2.2,3.9,4.1\n"
	for _, c := range []struct {
		header      string
		named, want []string
		transform   series.Transform
	}{
		{"speed,location-lat,location-long,utm-easting,utm-northing", nil, []string{"location-long", "location-lat"}, series.MovementLonLat},
		{"speed,Lat,Lon,y,x", []string{"y", "x"}, []string{"x", "y"}, series.Movement},
		{"speed,Lat,Lon,y,x", []string{"lat", "lon"}, []string{"Lon", "Lat"}, series.MovementLonLat},
		{"latency,longest,x_km,y_km,z", nil, []string{"x_km", "y_km"}, series.Movement},
		{"a,b,c,d,e", []string{"d", "b"}, []string{"d", "b"}, series.Movement},
	} {
		file := &File{Text: []byte(c.header + rows), Found: &Found{}}
		file.Columns, file.Transform = c.named, series.Movement
		_, err := (&Body{File: file}).Read(false, ampleLimits)
		if got := file.Found.Recipe; err != nil || !slices.Equal(got.Columns, c.want) || got.Transform != c.transform {
			t.Errorf("%s gave %+v, %v", c.header, got, err)
		}
	}
}
