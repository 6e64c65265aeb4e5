package httpapi

import (
	"cmp"
	"context"
	"net/http"

	"github.com/bylaw/bylaw/enforce/token"
	"github.com/bylaw/bylaw/internal/pipeline"
	"github.com/bylaw/bylaw/session"
)

type endedSession struct {
	// Known is false if nothing was kept for the session.
	Known bool `json:"known"`
}

// endSession gives a runtime no new power, since it could as well name a fresh session.
func (h *Handler) endSession(w http.ResponseWriter, r *http.Request, holder *token.Holder) error {
	id := session.ID{Tenant: cmp.Or(r.URL.Query().Get("tenant"), holder.Tenant), Session: r.PathValue("session")}
	if !holder.Covers(id.Tenant) {
		return errOtherTenant
	}
	if err := readNothing(w, r); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.Context(), pipeline.StoreTimeout)
	defer cancel()
	known, err := h.enforcer.Sessions().End(ctx, id)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, endedSession{known})
}
