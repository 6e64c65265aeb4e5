package model

import (
	"cmp"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/bylaw/bylaw/code"
	"github.com/bylaw/bylaw/internal/yamldoc"
	"github.com/bylaw/bylaw/policy"
	"github.com/bylaw/bylaw/policy/verdict"
)

// The tables hold the model to the rules without the real implementation's help.
func TestModelPassesTheDecisionTables(t *testing.T) {
	files, err := filepath.Glob("../../testdata/conformance/core/*.yaml")
	if err != nil || len(files) == 0 {
		t.Fatalf("no tables: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			s, table := readTable(t, file)
			for _, c := range table.Cases {
				if reflect.ValueOf(c.Subject).IsZero() {
					c.Subject = table.Subject
				}
				if got := s.Decide(c.Request); !meets(got, c.Expect) {
					t.Errorf("\ncase  %s\nmodel %s", show(c), show(got))
				}
			}
		})
	}
}

func readTable(t *testing.T, file string) (s Set, table policy.Test) {
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	var problems verdict.Problems
	decoder := yamldoc.Decoder{File: file, Problems: &problems}
	for _, document := range yamldoc.Parse(file, data, &problems) {
		switch policy.Kind(document.Text("kind")) {
		case policy.KindDeployment:
			decoder.Decode(document, &s.Deployment, "kind")
		case policy.KindTest:
			decoder.Decode(document, &table, "kind")
		default:
			var p policy.Policy
			decoder.Decode(document, &p, "kind")
			s = s.with(p)
		}
	}
	if len(problems) > 0 || len(table.Cases) == 0 {
		t.Fatalf("read %d cases: %v", len(table.Cases), problems)
	}
	return s, table
}

func meets(got Answer, want policy.Expect) bool {
	if want.Effect != nil && got.Effect != *want.Effect {
		return false
	}
	if want.Monitored != nil && !slices.Equal(got.Monitored, distinct(want.Monitored)) {
		return false
	}
	if want.Limits != nil {
		limits := code.Limits{Seconds: cmp.Or(want.Limits.Seconds, code.Unlimited), MemoryMB: cmp.Or(want.Limits.MemoryMB, code.Unlimited)}
		if got.Limits == nil || *got.Limits != limits {
			return false
		}
	}
	is := func(got string, want *string) bool { return want == nil || got == *want }
	return slices.ContainsFunc(got.Grounds, func(g Ground) bool {
		return is(string(g.Code), want.Code) && is(g.Policy, want.Policy) && is(g.Rule, want.Rule)
	})
}
