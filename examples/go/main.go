// Command go finds the regimes of the Nile's flow. From the repository's root: go run ./examples/go http://127.0.0.1:8080
package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"

	"github.com/hmmd/hmmd/api"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("give the service's URL")
	}
	if err := run(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, url string) error {
	file, err := os.ReadFile("examples/nile.csv")
	if err != nil {
		return err
	}
	client, err := api.NewClientWithResponses(url)
	if err != nil {
		return err
	}

	fields := api.Fields{"emission_type": "gaussian", "n_hidden_states": "2", "index": "year"}
	fit, err := client.FitWithBodyWithResponse(ctx, &api.FitParams{Fields: fields}, "text/csv", bytes.NewReader(file))
	if err != nil {
		return err
	}
	if fit.JSON200 == nil {
		return fmt.Errorf("fit: %s", fit.Body)
	}

	params := &api.DecodeParams{Fields: api.Fields{"include": "segments"}}
	path, err := client.DecodeWithBodyWithResponse(ctx, fit.JSON200.Result.ModelID, params, "text/csv", bytes.NewReader(file))
	if err != nil {
		return err
	}
	if path.JSON200 == nil {
		return fmt.Errorf("decode: %s", path.Body)
	}
	for _, segment := range path.JSON200.Sequences[0].Segments {
		fmt.Printf("%s to %s: state %d\n", *segment.FirstLabel, *segment.LastLabel, segment.State)
	}
	return nil
}
