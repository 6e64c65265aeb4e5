-- An approval database of schema version 1, with one pending request.
BEGIN TRANSACTION;
CREATE TABLE bylaw_approvals (
		id TEXT PRIMARY KEY, version INTEGER NOT NULL, state TEXT NOT NULL, call_key TEXT,
		tenant TEXT NOT NULL, user_name TEXT NOT NULL, opened_at BIGINT NOT NULL, ends_at BIGINT, record TEXT NOT NULL);
INSERT INTO "bylaw_approvals" VALUES('ap_versiononeaaaaaa',1,'pending','2cee3e87512ea0ede81899aaf66d1d19ab7b3adcce24027997bdaadcdf580d57','"acme"','"ada"',1798893738501723,NULL,'{"id":"ap_versiononeaaaaaa","version":1,"state":"pending","subject":{"tenant":"acme","user":"ada","groups":["support"]},"tool":"mcp:stripe/create_refund","args":"{\"amount\": 20.5, \"to\": [\"a\", true, null]}","cwd":"/app","call_id":"call-1","digest":"942359e1a4c2c33026a173b4904ca93788dd9343950ab70f2902af4659651020","key":"2cee3e87512ea0ede81899aaf66d1d19ab7b3adcce24027997bdaadcdf580d57","asks":[{"set_by":"policy","policy":"p","rule":"tools.default","source":"p.yaml:1:18","message":"mcp:stripe/create_refund is not listed, so it needs approval"}],"opened_at":"2027-01-02T12:42:18.501723Z"}');
CREATE TABLE bylaw_schema (version INTEGER NOT NULL);
INSERT INTO "bylaw_schema" VALUES(1);
CREATE UNIQUE INDEX bylaw_approvals_call ON bylaw_approvals (call_key) WHERE call_key IS NOT NULL;
CREATE INDEX bylaw_approvals_pending ON bylaw_approvals (opened_at) WHERE state = 'pending';
COMMIT;
