package access

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Hosts is the names by which the service may be called; if there are none, any will do.
// It defeats DNS rebinding, in which a page points its own name at the service.
type Hosts []string

// Allow reports whether a Host header is one of the names, or an IP address, which cannot be rebound.
func (hosts Hosts) Allow(header string) bool {
	if len(hosts) == 0 {
		return true
	}
	name := (&url.URL{Host: header}).Hostname()
	if _, err := netip.ParseAddr(name); err == nil {
		return true
	}
	return slices.ContainsFunc(hosts, func(host string) bool { return strings.EqualFold(host, name) })
}
