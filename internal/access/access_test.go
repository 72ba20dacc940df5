package access

import (
	"strings"
	"testing"
)

func TestKeysIdentifyTheirOwners(t *testing.T) {
	keys, err := ParseKeys("lab:first-secret, ops:second:secret")
	if err != nil {
		t.Fatal(err)
	}
	for header, want := range map[string]string{
		"Bearer first-secret": "lab", "bearer  second:secret": "ops",
		"": "", "Bearer": "", "Bearer lab": "", "Bearer first-secre": "", "Bearer first-secrets": "", "Basic first-secret": "", "first-secret": "",
	} {
		if got := keys.Identify(header); got != want {
			t.Errorf("%q is %q, want %q", header, got, want)
		}
	}
}

func TestBadKeysAreRefusedWithoutBeingQuoted(t *testing.T) {
	for list, want := range map[string]string{
		"XYZ-XYZ-XYZ":                  "key 1 is not NAME:SECRET",
		":XYZ-XYZ-XYZ":                 "key 1 is not NAME:SECRET",
		" ":                            "key 1 is not NAME:SECRET",
		"a:XYZ-XYZ-XYZ,":               "key 2 is not NAME:SECRET",
		"XYZ-XYZ-XYZ:a":                "key 1 has a secret of fewer than 8",
		"a:XYZ-XYZ-1 b:XYZ-XYZ-2":      "key 1 has a secret with a space",
		"a:XYZ-XYZ-1,a:XYZ-XYZ-2":      "key 2 has the name or the secret of key 1",
		"a:XYZ-XYZ-XYZ,b:XYZ-XYZ-XYZ,": "key 2 has the name or the secret of key 1",
	} {
		if _, err := ParseKeys(list); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "XYZ") {
			t.Errorf("%q gives %v, want %q", list, err, want)
		}
	}
}

func TestHosts(t *testing.T) {
	for header, want := range map[string]bool{
		"localhost": true, "LocalHost:8080": true, "127.0.0.1:8080": true, "[::1]:8080": true,
		"": false, "site.test": false, "localhost.site.test:8080": false, "127.0.0.1.site.test": false,
	} {
		if got := (Hosts{"localhost"}).Allow(header); got != want || !Hosts(nil).Allow(header) {
			t.Errorf("%q gives %v", header, got)
		}
	}
}
