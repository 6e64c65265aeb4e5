//go:build !linux

package main

import (
	"context"

	"github.com/bylaw/bylaw/code"
)

// sandbox refuses, since code must not run where its limits cannot be enforced.
func sandbox(context.Context, code.Limits, string) (string, error) { return "", errNoSandbox }
