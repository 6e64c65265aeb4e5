package main

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bylaw/bylaw/internal/engine"
)

// ageFlag is a time that may also be given in days, as in a policy.
type ageFlag time.Duration

// addAgeFlag gives a purge its --older-than.
func addAgeFlag(cmd *cobra.Command, age *time.Duration, usage string) {
	*age = 30 * 24 * time.Hour
	cmd.Flags().Var((*ageFlag)(age), "older-than", usage)
	cmd.Flags().Lookup("older-than").DefValue = "30d"
}

func (a *ageFlag) Set(written string) error {
	age, err := time.ParseDuration(written)
	if days := engine.ParseDuration(written); strings.HasSuffix(written, "d") && days > 0 {
		age, err = days, nil
	}
	if err != nil {
		return errors.New("must be a time with its unit, such as 12h or 30d")
	}
	*a = ageFlag(age)
	return nil
}

func (a *ageFlag) String() string { return time.Duration(*a).String() }

func (*ageFlag) Type() string { return "duration" }
