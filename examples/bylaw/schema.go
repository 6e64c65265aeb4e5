package main

import (
	"github.com/spf13/cobra"

	"github.com/bylaw/bylaw/schema"
)

func schemaCommand(out *printer) *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of policy files, for an editor",
		Long:  "Print the JSON Schema of policy files, for an editor.\nIn a folder of policies, save it under a name that begins with a dot, so that it is not loaded as one.",
		Args:  cobra.NoArgs,
		Run:   func(*cobra.Command, []string) { out.printf("%s", schema.JSON) },
	}
}
