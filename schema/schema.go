// Package schema holds the JSON Schema (draft 7) of bylaw's documents, for editors
// and forms.
//
// It is generated from the structs that the loader fills. It checks keys, types
// and fixed words, and passes much that only loading can refuse.
package schema

import _ "embed"

//go:generate go run ./internal/generate

// JSON is the schema, as "bylaw schema" prints it.
//
//go:embed bylaw.schema.json
var JSON string
