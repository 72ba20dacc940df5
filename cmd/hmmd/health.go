package main

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"
)

// checkHealth asks the service that listens on an address for /healthz. The image has no shell or curl to do it.
func checkHealth(listen string, secure bool) error {
	host, port, err := net.SplitHostPort(listen)
	if err != nil {
		return err
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1" // Go listens on both families for either wildcard
	}
	target := url.URL{Scheme: "http", Host: net.JoinHostPort(host, port), Path: "/healthz"}
	if secure {
		target.Scheme = "https"
	}
	// The certificate is for the service's public name, and no secret is sent, so it is not verified.
	direct := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}
	reply, err := (&http.Client{Transport: direct, Timeout: 4 * time.Second}).Get(target.String())
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", &target, reply.Status)
	}
	return nil
}
