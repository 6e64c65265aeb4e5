package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

func checkCommand(out *printer) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "Report everything wrong with some policy files",
		Long:  "Load the paths as one set, and print each error as file:line:column.\nThe exit status is 0 if there is none, and otherwise 1.",
		Args:  needPaths,
	}
	asJSON := cmd.Flags().Bool("json", false, "write one JSON object a line")
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		set, err := policy.Load(paths...)
		problems, _ := errors.AsType[verdict.Problems](err)
		if problems = append(problems, set.Refusals()...); len(problems) == 0 {
			return err
		}
		if !*asJSON {
			out.problems(problems)
			return failed
		}
		for _, p := range problems {
			out.json(struct {
				Source  string       `json:"source"`
				Code    verdict.Code `json:"code"`
				Message string       `json:"message"`
			}{p.At.String(), p.Code, p.Message})
		}
		return failed
	}
	return cmd
}
