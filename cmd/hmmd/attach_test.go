package main

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/hmmd/hmmd/internal/hmmtest"
)

func TestAttachedServiceStopsWithItsInput(t *testing.T) {
	command := program(t, "--attached", "--data-dir=")
	input, inputErr := command.StdinPipe()
	output, outputErr := command.StdoutPipe()
	hmmtest.OK(t, errors.Join(inputErr, outputErr, command.Start()))
	var address string
	_, err := fmt.Fscanln(output, &address)
	hmmtest.OK(t, err)
	p := &instance{t, command, address, "http://" + address, &http.Client{Transport: &http.Transport{}}}
	if reply := p.ask("/readyz", nil); reply.status != http.StatusOK {
		t.Errorf("it answered %d: %s", reply.status, reply.text)
	}
	hmmtest.OK(t, errors.Join(input.Close(), command.Wait()))
}
