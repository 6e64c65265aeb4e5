package routingengine

import (
	"strings"
	"testing"

	"github.com/bylaw/bylaw/internal/engine"
	"github.com/bylaw/bylaw/internal/testing/allocations"
	"github.com/bylaw/bylaw/policy/verdict"
)

var operatorModels = Deployment{Models: []Model{
	{ID: "shared", Aliases: []string{"default"}, Region: "eu"},
	{ID: "for-acme", Aliases: []string{"acme-tuned"}, Tenant: "acme"},
	{ID: "for-globex", Aliases: []string{"globex-tuned"}, Region: "eu", Tenant: "globex"},
}}

// acmeIndex compiles one policy, as the operator's or as acme's own, beside acme's own models.
func acmeIndex(rules *Rules, own bool, listed ...Model) (*Index, error) {
	x, err := Compile(operatorModels)
	if err != nil {
		return nil, err
	}
	x, err = x.WithOwnModels("acme", Deployment{Models: listed})
	if err != nil {
		return nil, err
	}
	return x.WithOwn(engine.Numbers{}, []bool{own}, rules)
}

func selectionFor(tenant string) *engine.Selection {
	selection := engine.All(1, 0, 0)
	selection.Tenant = tenant
	return selection
}

func TestOwnModelsCountOnlyForOwnPolicies(t *testing.T) {
	mine := Model{ID: "mine", Aliases: []string{"quick"}, ProviderType: "local", Provider: []string{"us"}, Region: "fr"}
	for _, c := range []struct {
		rules             Rules
		asked             string
		byOperator, byOwn bool
	}{
		{Rules{Regions: []string{"eu"}}, "mine", false, true},
		{Rules{Regions: []string{"eu"}}, "default", true, true},
		{Rules{Regions: []string{"us"}}, "quick", false, false},
		{Rules{ProviderTypes: []string{"local"}}, "quick", false, true},
		{Rules{Providers: []string{"!them"}}, "mine", false, true},
		{Rules{Configurations: []string{"quick"}}, "quick", false, true},
		{Rules{Configurations: []string{"quick"}}, "mine", false, true},
		{Rules{Configurations: []string{"mine"}}, "quick", false, true},
		{Rules{Configurations: []string{"mine"}}, "mine", true, true},
		{Rules{Configurations: []string{"mine", "q*"}}, "quick", true, true},
		{Rules{Configurations: []string{"!mine"}}, "quick", false, false},
		{Rules{Configurations: []string{"!quick"}}, "quick", false, false},
		{Rules{Configurations: []string{"!quick"}}, "mine", true, false},
	} {
		for own, want := range map[bool]bool{false: c.byOperator, true: c.byOwn} {
			x, err := acmeIndex(&c.rules, own, mine)
			if err != nil {
				t.Fatal(err)
			}
			d := x.Decide(selectionFor("acme"), c.asked, nil)
			if d.Allowed() != want {
				t.Errorf("%+v, own %t, %s: %s", c.rules, own, c.asked, d.Message(true))
			}
		}
	}
}

func TestOwnModelsAreDescribedOnlyByOwnPolicies(t *testing.T) {
	for own, want := range map[bool]string{
		true:  "quick (an alias of mine) is excluded: its region is fr (eu), and regions permits only us",
		false: "quick is excluded: only the tenant lists it, which counts for the tenant's own rules alone, and regions permits only us",
	} {
		x, err := acmeIndex(&Rules{Regions: []string{"us"}}, own, Model{ID: "mine", Aliases: []string{"quick"}, Region: "fr"})
		if err != nil {
			t.Fatal(err)
		}
		if got := x.Decide(selectionFor("acme"), "quick", nil).Message(true); got != want {
			t.Errorf("own %t: %s", own, got)
		}
	}
}

func TestOwnModelsCannotTakeTheOperatorsNames(t *testing.T) {
	for name, taken := range map[string]bool{
		"shared": true, "SHARED": true, "Default": true, "for-acme": true, "ACME-tuned": true,
		"for-globex": true, "globex-tuned": true, "fresh": false,
	} {
		for _, m := range []Model{{ID: name}, {ID: "mine", Aliases: []string{name}}} {
			_, err := acmeIndex(nil, true, m)
			if (err != nil) != taken {
				t.Errorf("%+v: %v", m, err)
			}
		}
	}
	if _, err := acmeIndex(nil, true, Model{ID: "mine", Tenant: "globex"}); err == nil {
		t.Error("acme listed a model for globex")
	}
}

func TestOwnModelsAreTheTenantsAlone(t *testing.T) {
	x, err := acmeIndex(&Rules{Regions: []string{"eu"}}, true, Model{ID: "other", Region: "fr"}, Model{ID: "mine", Region: "fr", Tenant: "acme"})
	if err != nil {
		t.Fatal(err)
	}
	for tenant, want := range map[string]string{
		"acme":    "shared/ for-acme/acme other/acme mine/acme",
		"initech": "shared/",
	} {
		var ids []string
		for _, row := range x.Table(selectionFor(tenant), nil) {
			ids = append(ids, row.Model.ID+"/"+row.Model.Tenant)
		}
		if got := strings.Join(ids, " "); got != want {
			t.Errorf("%s sees %s", tenant, got)
		}
	}
	if d := x.Decide(selectionFor("initech"), "for-globex", nil); d.Code() != verdict.OtherTenant {
		t.Errorf("initech: %s", d.Message(true))
	}
	acme := selectionFor("acme")
	allocations.AssertNone(t, func() { x.Decide(acme, "mine", nil) })
}
