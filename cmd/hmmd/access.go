package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hmmd/hmmd/internal/access"
)

type accessFlags struct {
	// The keys are plain text to the parser, whose errors quote any value that it cannot read.
	APIKeys        string   `name:"api-keys" placeholder:"NAME:SECRET,..." help:"Bearer keys; each sees only its own jobs and models."`
	AllowAnonymous bool     `help:"Serve without keys even beyond loopback."`
	AllowedHosts   []string `placeholder:"NAME" help:"Host names to answer to, beside localhost and IP addresses. By default any, unless the service is on loopback without keys."`
	TLSCert        string   `name:"tls-cert" placeholder:"FILE" help:"Serve HTTPS with this PEM certificate chain."`
	TLSKey         string   `name:"tls-key" placeholder:"FILE" help:"The certificate's PEM private key."`

	keys access.Keys
}

func (a *accessFlags) parse() (err error) {
	a.keys, err = access.ParseKeys(a.APIKeys)
	if err != nil {
		return fmt.Errorf("--api-keys (HMMD_API_KEYS): %w", err)
	}
	if (a.TLSCert == "") != (a.TLSKey == "") {
		return errors.New("--tls-cert and --tls-key go together")
	}
	return nil
}

// redactArgument keeps the parser's error from quoting a stray argument, which may be a secret key after a space in a list.
func redactArgument(err error) error {
	if err != nil && strings.HasPrefix(err.Error(), "unexpected argument") {
		return errors.New("there is an argument that belongs to no flag; a command comes first (see --help), and a list has commas and no spaces")
	}
	return err
}

// listen refuses an address beyond loopback, before it binds, unless there are keys or anonymous access is allowed.
func (a *accessFlags) listen(address string) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	if !isLoopback(resolved) && a.keys == nil && !a.AllowAnonymous {
		return nil, fmt.Errorf("%s is beyond loopback and there are no keys: set HMMD_API_KEYS=NAME:SECRET (--api-keys), "+
			"or to let in anyone who can reach it, HMMD_ALLOW_ANONYMOUS=true (--allow-anonymous)", address)
	}
	if a.TLSCert == "" {
		return net.Listen("tcp", resolved.String())
	}
	certificate, err := tls.LoadX509KeyPair(a.TLSCert, a.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	// This offers HTTP/1.1 alone, for which the server's deadlines are made.
	return tls.Listen("tcp", resolved.String(), &tls.Config{Certificates: []tls.Certificate{certificate}})
}

// hosts gives the names that a service at an address answers to.
func (a *accessFlags) hosts(address net.Addr) access.Hosts {
	if len(a.AllowedHosts) == 0 && (a.keys != nil || !isLoopback(address)) {
		return nil
	}
	return append(access.Hosts{"localhost"}, a.AllowedHosts...)
}

func isLoopback(address net.Addr) bool {
	tcp, ok := address.(*net.TCPAddr)
	return ok && tcp.IP.IsLoopback()
}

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
