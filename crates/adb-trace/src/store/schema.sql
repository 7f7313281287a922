CREATE TABLE metadata (
    -- One row: status, command line, versions.
    id   INTEGER PRIMARY KEY,
    json TEXT NOT NULL
);

CREATE TABLE spans (
    -- A tree of everything that has a start and an end. Row 0 is the process.
    id             INTEGER PRIMARY KEY,
    parent         INTEGER,
    kind           TEXT NOT NULL,    -- process, thread, coroutine, run, task, chain, model, tool, retriever, embedding
    name           TEXT NOT NULL,
    caller_frame   INTEGER,          -- the user frame that started it, and
    caller_line    INTEGER,          -- the line that the frame was on
    step           INTEGER,          -- LangGraph's step number, for a task
    path           TEXT,             -- a task's address, the same on every run
    start_position INTEGER NOT NULL,
    end_position   INTEGER,          -- null if it had not ended
    start_micros   INTEGER NOT NULL, -- since the recording began
    end_micros     INTEGER,
    outcome        TEXT,             -- done, failed, interrupted, cancelled
    called_at      INTEGER           -- the position of caller_line
);

CREATE TABLE sources (
    id       INTEGER PRIMARY KEY,
    path     TEXT NOT NULL,
    blob     BLOB,            -- the hash of its text in UTF-8; null if it could not be read or was dropped
    modified INTEGER NOT NULL -- saved after the process started
);

CREATE TABLE summaries (
    -- The index: which positions, lines, spans, frames and objects each chunk has.
    id      INTEGER PRIMARY KEY,
    summary BLOB NOT NULL -- zstd, MessagePack
);

CREATE TABLE chunks (
    -- The timeline, a few thousand positions to a row. The summary with the same id has the columns' hashes.
    id     INTEGER PRIMARY KEY,
    steps  BLOB NOT NULL, -- zstd
    heap   BLOB NOT NULL, -- zstd
    events BLOB NOT NULL  -- zstd, MessagePack
);

CREATE TABLE blobs (
    -- Source files and large strings, once each.
    hash BLOB PRIMARY KEY, -- blake3 of the unpacked data
    data BLOB NOT NULL     -- zstd
);

CREATE TABLE seal (
    -- One row: the exclusive or of the hashes of every row of metadata, spans, sources and summaries.
    id     INTEGER PRIMARY KEY,
    digest BLOB NOT NULL
);

CREATE VIEW runs AS SELECT * FROM spans WHERE kind = 'run';
CREATE VIEW tasks AS SELECT * FROM spans WHERE kind = 'task';
CREATE VIEW calls AS SELECT * FROM spans WHERE kind IN ('model', 'tool', 'retriever');
