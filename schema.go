// Package hookonce holds the files at the top of the repository that the binaries embed.
package hookonce

import _ "embed"

// Schema is the JSON Schema of hookonce.yaml. A test in internal/config keeps it current.
//
//go:embed hookonce.schema.json
var Schema []byte
