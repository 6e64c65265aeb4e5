package routing

import (
	"strings"

	"github.com/bylaw/bylaw/internal/text"
	"github.com/bylaw/bylaw/policy/verdict"
)

// Deployment lists the configured models. An id that it does not list has no
// known type or region.
type Deployment struct {
	Models []Model

	// At optionally says where this was written.
	At verdict.Place
}

// Model is a configured model.
type Model struct {
	ID string `json:"id"`
	// ProviderType is "local", "frontier_lab", "hyperscaler" or "aggregator".
	ProviderType string `json:"provider_type,omitzero"`
	// Region is "local", "eu", a country code or a cloud region. Left out, it is
	// local for a local model and otherwise unknown.
	Region string `json:"region,omitzero"`
	// Tenant, if set, is the only tenant for which it exists.
	Tenant string `json:"tenant,omitzero"`
}

var providerTypes = []string{"local", "frontier_lab", "hyperscaler", "aggregator"}

// models is a compiled [Deployment]. Number 0 stands for every unlisted id.
type models struct {
	all      []model
	common   map[string]uint32
	byTenant map[string]map[string]uint32
}

type model struct {
	Model
	// typeBit is 0 for an unknown type.
	typeBit uint8
	region  region
}

func (m *models) find(id, tenant string) uint32 {
	if number := m.byTenant[tenant][id]; number != 0 {
		return number
	}
	return m.common[id]
}

func parseProviderType(written string, at verdict.Place, problems *verdict.Problems) (word string, bit uint8) {
	i := text.Word(written, providerTypes)
	if i < 0 {
		problems.Add(at, "unknown provider type %s%s", text.Quote(written), text.Suggest(written, providerTypes))
		return "", 0
	}
	return providerTypes[i], 1 << i
}

func compileModels(d Deployment, problems *verdict.Problems) *models {
	m := &models{all: []model{{}}, common: map[string]uint32{}, byTenant: map[string]map[string]uint32{}}
	listAt := d.At.Key("models")
	for i, from := range d.Models {
		if problems.Full() {
			break
		}
		at := listAt.Index(i)
		to := compileModel(from, at, problems)
		ids := m.common
		if to.Tenant != "" {
			if ids = m.byTenant[to.Tenant]; ids == nil {
				ids = map[string]uint32{}
				m.byTenant[to.Tenant] = ids
			}
		}
		if first := ids[to.ID]; first != 0 && to.ID != "" {
			problems.Add(at.Key("id"), "the model %s is listed twice (first at %s); keep one", text.Quote(to.ID), listAt.Index(int(first)-1))
		}
		ids[to.ID] = uint32(len(m.all))
		m.all = append(m.all, to)
	}
	return m
}

func compileModel(from Model, at verdict.Place, problems *verdict.Problems) model {
	to := model{Model: Model{ID: strings.TrimSpace(from.ID), Region: strings.TrimSpace(from.Region), Tenant: strings.TrimSpace(from.Tenant)}}
	if flaw := text.Flaw(to.ID); flaw != "" {
		problems.Add(at.Key("id"), "a model's id %s", flaw)
	}
	if flaw := text.TenantFlaw(from.Tenant); flaw != "" {
		problems.Add(at.Key("tenant"), "tenant %s", flaw)
	}
	if from.ProviderType != "" {
		to.ProviderType, to.typeBit = parseProviderType(from.ProviderType, at.Key("provider_type"), problems)
	}
	if to.ProviderType == "local" && to.Region == "" {
		to.Region = "local"
	}
	var complaint string
	if to.region, complaint = parseModelRegion(to.Region); complaint != "" {
		problems.Add(at.Key("region"), "the region %s %s", text.Quote(to.Region), complaint)
	}
	return to
}
