package policy_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

func file(yaml string) policy.Source { return policy.Bytes("p.yaml", []byte(yaml)) }

func load(t testing.TB, sources ...policy.Source) *policy.Set {
	t.Helper()
	set, err := policy.New(sources...)
	require.NoError(t, err)
	return set
}

func refuse(t *testing.T, sources ...policy.Source) verdict.Problems {
	t.Helper()
	set, err := policy.New(sources...)
	require.Nil(t, set)
	problems, ok := errors.AsType[verdict.Problems](err)
	require.True(t, ok, "the error is %v", err)
	return problems
}
