package main

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestHealthCheckFollowsTheAddress(t *testing.T) {
	_, port, _ := net.SplitHostPort(start(t))
	for _, host := range []string{"127.0.0.1", "", "0.0.0.0", "::"} {
		if err := checkHealth(net.JoinHostPort(host, port), false); err != nil {
			t.Errorf("listening on %q: %v", host, err)
		}
	}
}

func TestHealthCheckFollowsTLS(t *testing.T) {
	service := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer service.Close()
	address := service.Listener.Addr().String()
	if err := checkHealth(address, true); err != nil {
		t.Error(err)
	}
	if checkHealth(address, false) == nil { // answered with a 400
		t.Error("a refusal passed for health")
	}
}
