package routing_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/internal/testing/allocations"
	"github.com/bylaw/bylaw/routing"
)

func compileIDs(t *testing.T, items ...string) *routing.Index {
	deployment := routing.Deployment{Models: []routing.Model{{ID: "lab.small", Aliases: []string{"cheap"}}, {ID: "eu.vendor.model-v1:0"}}}
	index, err := routing.Compile(deployment, &routing.Rules{Configurations: items})
	require.NoError(t, err)
	return index
}

func TestAnExclusionHoldsForEveryNameOfItsModel(t *testing.T) {
	const arn = "arn:aws:bedrock:us-east-1:123456789012:"
	for _, c := range []struct{ item, excluded, permitted string }{
		{
			"!vendor.model",
			"vendor.model Vendor.MODEL us.vendor.model us-gov.vendor.model eu.vendor.model-v1:0 bedrock/vendor.model vendor.model-20260131-v2:0:200k " +
				arn + "foundation-model/vendor.model " + arn + "inference-profile/global.vendor.model",
			"vendor.model-2 vendor.model-v2 vendor.models myvendor.model vendor.model/other vendor.model.1 model",
		},
		{
			"!big-4",
			"models/big-4 lab/big-4:free big-4@20260131 big-4[1m] big-4-LATEST big-4-2026-01-31 big-4-0613 big-4-001 ai21.big-4 publishers/lab/models/big-4",
			"big-4o big-4.1 big-4-mini big-4-5 big-4-5-20260131 big-4-405b big-4-1106-preview very-big-4",
		},
		{"!1", "1", "big-4.1"},
		{"!Big-*", "big-4 lab/BIG-4 us.lab.big-4", "big bigger very-big-4"},
		{"!us.*", "us.vendor.model " + arn + "inference-profile/us.vendor.model", "eu.vendor.model bonus.model"},
		{"!us.vendor.model", "US.vendor.model", "vendor.model eu.vendor.model"},
		{"!lab/big:free", "lab/big:FREE", "lab/big"},
		{"!models/big", "big models/big", "small"},
		{"!models/*", "models/big", "big"},
		{"!cheap", "cheap lab.small us.lab.small", "lab.large"},
		{"!große", "GROẞE", "grosse"},
		{"!one, !two", "one two", "three"},
	} {
		index := compileIDs(t, c.item)
		for id := range strings.FieldsSeq(c.excluded) {
			assert.False(t, index.Decide(id).Allowed(), "%s permits %s", c.item, id)
		}
		for id := range strings.FieldsSeq(c.permitted) {
			assert.True(t, index.Decide(id).Allowed(), "%s excludes %s", c.item, id)
		}
	}
}

func TestAnInclusionPermitsOnlyWhatItSpellsOut(t *testing.T) {
	index := compileIDs(t, "big", "vendor.*")
	for id := range strings.FieldsSeq("Big lab/big big:free big-latest us.vendor.model") {
		assert.False(t, index.Decide(id).Allowed(), id)
	}
}

func TestMatchingAnExclusionAllocatesNothing(t *testing.T) {
	index := compileIDs(t, "!big", "!Vendor.*")
	allocations.AssertNone(t, func() { index.Decide("Lab/us.Small-4:free") })
}

func TestAnExclusionThatCouldNotHoldIsAnError(t *testing.T) {
	for want, rules := range map[string]*routing.Rules{
		"write each provider as an item": {Providers: []string{"!one !two"}},
		"provider_types takes no \"!\"":  {ProviderTypes: []string{"!aggregator"}},
		"regions takes no \"!\"":         {Regions: []string{"!us"}},
	} {
		_, err := routing.Compile(routing.Deployment{}, rules)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "did you mean", "the same word without its \"!\" says the opposite")
	}
}
