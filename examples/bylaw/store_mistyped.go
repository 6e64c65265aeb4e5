package main

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/bylaw/bylaw/internal/text"
)

// checkNotMistyped refuses a missing database file if one beside it has policies of a tenant, or
// with no name of any. A new and empty database would decide as if those had been removed.
func checkNotMistyped(ctx context.Context, missing, tenant string) error {
	folder, name := filepath.Split(missing)
	neighbours, _ := os.ReadDir(filepath.Clean(folder)) // Creating the file reports a wrong folder.
	for _, neighbour := range neighbours {
		path := filepath.Join(folder, neighbour.Name())
		if couldBeMeant(name, neighbour.Name()) && holdsTenant(ctx, path, tenant) {
			return fmt.Errorf("there is no database %s, and %s has tenants' policies that a new one would lack; name that one, or create this one with bylaw tenant put",
				text.Quote(missing), text.Quote(path))
		}
	}
	return nil
}

// couldBeMeant reports whether two names of files have the same stem or the same extension.
func couldBeMeant(typed, existing string) bool {
	typedStem, typedExtension, _ := strings.Cut(typed, ".")
	stem, extension, _ := strings.Cut(existing, ".")
	return strings.EqualFold(typedStem, stem) || strings.EqualFold(typedExtension, extension)
}

// holdsTenant opens a file only to read, since it may be another program's. Any failure means no.
func holdsTenant(ctx context.Context, path, tenant string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	path, err = filepath.Abs(path)
	if err != nil {
		return false
	}
	address := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: "mode=ro&_pragma=busy_timeout(1000)"}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return false
	}
	defer db.Close() //nolint:errcheck // only read
	var holds bool
	// Package sqlstore keeps each name quoted in ASCII.
	const query = `SELECT EXISTS (SELECT 1 FROM bylaw_tenants WHERE $1 OR tenant = $2)`
	err = db.QueryRowContext(ctx, query, tenant == "", strconv.QuoteToASCII(tenant)).Scan(&holds)
	return err == nil && holds
}
