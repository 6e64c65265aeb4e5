package httpapi

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/bylaw/bylaw/enforce/token"
	"github.com/bylaw/bylaw/internal/pipeline"
	"github.com/bylaw/bylaw/tenant"
)

// maxBundleBody leaves room for the escapes that JSON adds to a bundle's files.
const maxBundleBody = 4 * tenant.MaxBundleSize

// tenantTime has room for a slow upload, a review, and the store.
const tenantTime = requestTime + tenant.MaxReviewTime + pipeline.StoreTimeout

// tenantEndpoint acts on the tenant that the path names, which the holder covers.
type tenantEndpoint func(w http.ResponseWriter, r *http.Request, holder *token.Holder, name string) error

func (h *Handler) withTenant(serve tenantEndpoint) endpoint {
	return func(w http.ResponseWriter, r *http.Request, holder *token.Holder) error {
		name := r.PathValue("tenant")
		if !holder.Covers(name) {
			return errOtherTenant
		}
		if h.options.Tenants == nil {
			return notConfigured("this server has no store, so it keeps no tenants' policies")
		}
		ctx, cancel := context.WithTimeout(r.Context(), tenantTime)
		defer cancel()
		return serve(w, r.WithContext(ctx), holder, name)
	}
}

// authorOf returns whom a change is recorded under. Only a token with any_user may name one.
func authorOf(r *http.Request, holder *token.Holder) (string, error) {
	query := r.URL.Query()
	switch {
	case holder.AnyUser && !query.Has("by"):
		return "", badRequest("say who makes the change, as in ?by=ada")
	case !holder.AnyUser && query.Has("by"):
		return "", forbidden("this token's changes are recorded under its own name, so leave out by")
	}
	return cmp.Or(query.Get("by"), holder.User, holder.Name), nil
}

func setVersion(w http.ResponseWriter, number int) {
	w.Header().Set("ETag", `"`+strconv.Itoa(number)+`"`)
}

// baseOf returns the version that a change is based on. It must be given, so that nobody
// replaces by accident a version that they have not seen.
func baseOf(r *http.Request) (int, error) {
	match := strings.Join(r.Header.Values("If-Match"), ",")
	switch {
	case match == "" && r.Header.Get("If-None-Match") == "*":
		return 0, nil
	case match == "":
		return 0, fail(http.StatusPreconditionRequired, "version_needed",
			`send If-Match with the ETag of the version that this replaces: "0" for a tenant's first, or * for whichever is current`)
	case match == "*":
		return tenant.Latest, nil
	}
	// A proxy that compresses a response marks its ETag as weak.
	number, err := strconv.Atoi(strings.Trim(strings.TrimPrefix(match, "W/"), `"`))
	if err != nil || number < 0 {
		return 0, badRequest(`If-Match takes one version's ETag, such as "3", or *`)
	}
	return number, nil
}

func (h *Handler) getBundle(w http.ResponseWriter, r *http.Request, _ *token.Holder, name string) error {
	return h.writeBundle(w, r, name, tenant.Latest)
}

func (h *Handler) getVersion(w http.ResponseWriter, r *http.Request, _ *token.Holder, name string) error {
	number, err := strconv.ParseInt(r.PathValue("version"), 10, 32)
	if err != nil || number < 1 {
		return badRequest("a version is a whole number from 1")
	}
	return h.writeBundle(w, r, name, int(number))
}

func (h *Handler) writeBundle(w http.ResponseWriter, r *http.Request, name string, number int) error {
	bundle, err := h.options.Tenants.Bundle(r.Context(), name, number)
	if err != nil {
		return err
	}
	setVersion(w, bundle.Number)
	return writeJSON(w, http.StatusOK, bundle)
}

type versionList struct {
	Versions []tenant.Version `json:"versions"`
}

func (h *Handler) listVersions(w http.ResponseWriter, r *http.Request, _ *token.Holder, name string) error {
	query := r.URL.Query()
	before, err := readNumber(query, "before", 1, math.MaxInt32, 0)
	if err != nil {
		return err
	}
	limit, err := readNumber(query, "limit", 1, tenant.MaxLogPage, usualPage)
	if err != nil {
		return err
	}
	versions, err := h.options.Tenants.Log(r.Context(), name, tenant.Page{Before: before, Limit: limit})
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, versionList{append([]tenant.Version{}, versions...)})
}

type draftBody struct {
	Files []draftFile `json:"files"`
}

type draftFile struct {
	Name    string  `json:"name"`
	Content *string `json:"content"`
}

// readDraft takes nothing that is left out to be empty, since that would lift a tenant's rules.
func readDraft(w http.ResponseWriter, r *http.Request) (files []tenant.File, _ error) {
	body, err := readJSON[draftBody](w, r, maxBundleBody)
	if err != nil {
		return nil, err
	}
	if body.Files == nil {
		return nil, badRequest(`the body needs "files": a list of objects, each with a name and a content`)
	}
	for i, file := range body.Files {
		if file.Content == nil {
			return nil, badRequest("file %d has no content", i+1)
		}
		files = append(files, tenant.File{Name: file.Name, Content: *file.Content})
	}
	return files, nil
}

func (h *Handler) review(w http.ResponseWriter, r *http.Request, _ *token.Holder, name string) error {
	files, err := readDraft(w, r)
	if err != nil {
		return err
	}
	report, err := h.options.Tenants.Review(r.Context(), name, files)
	if err != nil {
		return err
	}
	setVersion(w, report.Base)
	return writeJSON(w, http.StatusOK, report)
}

func (h *Handler) activate(w http.ResponseWriter, r *http.Request, holder *token.Holder, name string) error {
	author, authorErr := authorOf(r, holder)
	base, baseErr := baseOf(r)
	if err := cmp.Or(authorErr, baseErr); err != nil {
		return err
	}
	files, err := readDraft(w, r)
	if err != nil {
		return err
	}
	report, err := h.options.Tenants.Activate(r.Context(), name, tenant.Draft{Files: files, By: author, Base: base})
	return writeActivation(w, report, err)
}

type rollbackBody struct {
	To *int32 `json:"to"`
}

func (h *Handler) rollback(w http.ResponseWriter, r *http.Request, holder *token.Holder, name string) error {
	author, authorErr := authorOf(r, holder)
	base, baseErr := baseOf(r)
	if err := cmp.Or(authorErr, baseErr); err != nil {
		return err
	}
	body, err := readJSON[rollbackBody](w, r, maxSmallBody)
	if err != nil {
		return err
	}
	rollback := tenant.Rollback{By: author, Base: base}
	if body.To != nil {
		// To the registry, 0 is the version before the current. To a caller, it is a tenant with no files.
		if *body.To < 1 {
			return badRequest("to is a version, from 1; leave it out for the one before the current")
		}
		rollback.To = int(*body.To)
	}
	report, err := h.options.Tenants.Rollback(r.Context(), name, rollback)
	return writeActivation(w, report, err)
}

// writeActivation answers with what the registry returned.
func writeActivation(w http.ResponseWriter, report *tenant.Report, err error) error {
	if conflict, ok := errors.AsType[*tenant.ConflictError](err); ok {
		return fail(http.StatusPreconditionFailed, "conflict", "%s", conflict)
	}
	if errors.Is(err, tenant.ErrRefused) {
		refusal := failureOf(err)
		refusal.Report = report
		return refusal
	}
	if err != nil {
		return err
	}
	setVersion(w, report.Activated.Number)
	return writeJSON(w, http.StatusOK, report)
}
