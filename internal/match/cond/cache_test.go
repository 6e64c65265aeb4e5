package cond

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bylaw/bylaw/policy/verdict"
)

type mapCache map[string]bool

func (c mapCache) Has(source string) bool { return c[source] }
func (c mapCache) Keep(source string)     { c[source] = true }

func TestADeferredConditionAnswersAsACompiledOne(t *testing.T) {
	cache := mapCache{}
	for _, source := range []string{`args.n > 5`, `args.n + 0.5 > 5`, `subject.user == "ada"`, `args.list.all(x, x > args.n)`} {
		compiled, err := compileWithCache(source, cache)
		require.NoError(t, err)
		require.Nil(t, compiled.deferred)
		deferred, err := compileWithCache(source, cache)
		require.NoError(t, err)
		require.NotNil(t, deferred.deferred)
		require.Equal(t, compiled.ReadsSubject, deferred.ReadsSubject, source)
		for _, arguments := range []string{`{"n": 9, "list": [1]}`, `{"n": 0, "list": [1]}`, `{"n": "9"}`, `{}`} {
			input := func() *Input {
				return &Input{Args: Document{JSON: []byte(arguments)}, Subject: &verdict.Subject{User: "ada"}}
			}
			want, wantErr := compiled.Eval(input())
			got, gotErr := deferred.Eval(input())
			require.Equal(t, want, got, "%s on %s", source, arguments)
			require.Equal(t, wantErr, gotErr, "%s on %s", source, arguments)
		}
	}
}

func TestABrokenConditionIsNeverCachedOrEvaluated(t *testing.T) {
	const broken = `args.n >`
	cache := mapCache{}
	_, err := compileWithCache(broken, cache)
	require.Error(t, err)
	require.Empty(t, cache)

	cache[broken] = true
	deferred, err := compileWithCache(broken, cache)
	require.NoError(t, err)
	_, err = deferred.Eval(new(Input))
	require.ErrorContains(t, err, "does not compile")
}
