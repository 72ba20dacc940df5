// Package hmmd holds the service's OpenAPI document. The program is cmd/hmmd, and the client is in api.
package hmmd

import _ "embed"

// OpenAPI is openapi.yaml.
//
//go:embed openapi.yaml
var OpenAPI []byte
