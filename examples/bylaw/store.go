package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the PostgreSQL driver

	"github.com/bylaw/bylaw/approval/sqlstore"
	"github.com/bylaw/bylaw/approval/sqlstore/sqlite"
)

const storeHelp = "the approval database: an SQLite file, or a postgres:// URL"

func isURL(address string) bool { return strings.Contains(address, "://") }

func openStore(ctx context.Context, address string) (*sqlstore.Store, error) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	switch scheme, _, _ := strings.Cut(address, "://"); {
	case address == "":
		return nil, errors.New("name the approval database with --store DB")
	case !isURL(address):
		return sqlite.Open(ctx, address)
	case scheme != "postgres" && scheme != "postgresql":
		return nil, errors.New("--store takes a file or a postgres:// URL")
	}
	db, err := sql.Open("pgx", address)
	if err != nil {
		return nil, err
	}
	store, err := sqlstore.New(ctx, db)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open the approval database: %w", err), db.Close())
	}
	return store, nil
}
