// Package backup saves a registry to an archive, restores it from one, and
// checks archives and stores. It works on a registry's store, of either kind.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io"

	"example.com/berth/migrations"
	"example.com/berth/registry/internal/record"
	"example.com/berth/registry/kv"
)

// Match these with errors.Is. Nothing has changed.
var (
	// ErrNotEmpty is returned by Restore for a store that has ever held a set.
	ErrNotEmpty = errors.New("the store is not empty")
	// ErrInvalid is returned for a backup that is cut off, altered or not a backup.
	ErrInvalid = errors.New("invalid backup")
)

// Write writes a copy of the whole registry as it was at one moment during the
// call. It holds no transaction while it writes, so a slow w delays nobody.
// After an error, what has been written is a backup that is known to be cut off.
func Write(ctx context.Context, store kv.Store, w io.Writer) error {
	out := newArchiveWriter(w)
	copied := map[string]record.Head{}
	// The heads, read at one moment, fix what the backup holds. If a set is
	// deleted or pruned before its records are copied, a later moment is taken instead,
	// and only what is new since the last has to be added.
	for round := range maxRounds {
		v, heads, err := allHeads(ctx, store)
		if err != nil {
			return err
		}
		if round == 0 {
			if err := out.write(archiveHeader{Format: migrations.Latest, Taken: record.Now(), Floor: v.Root.Floor}); err != nil {
				return err
			}
		}
		whole := true
		for _, h := range heads {
			err := copySet(ctx, store, out, copied[h.Name], h)
			if errors.Is(err, errGone) {
				whole = false
			} else if err != nil {
				return err
			}
			copied[h.Name] = h
		}
		if whole {
			return finish(ctx, store, out, heads)
		}
	}
	return fmt.Errorf("%w: sets were deleted or pruned under the backup %d times over; take it when there are fewer writes", kv.ErrUnavailable, maxRounds)
}

const maxRounds = 20

// copySet writes what a set has gained since an earlier head.
func copySet(ctx context.Context, store kv.Store, out *archiveWriter, since, h record.Head) error {
	if since.Exists() && !continues(since, h) {
		if err := out.write(archiveLine{Drop: h.Name}); err != nil {
			return err
		}
		since = record.Head{}
	}
	return walk(ctx, store, since, h, func(_ *record.Kind, e kv.Entry) error { return copyRecord(store, out, e) })
}

func copyRecord(store kv.Store, out *archiveWriter, e kv.Entry) error {
	body, err := record.Unseal(store, e)
	if err != nil {
		return err
	}
	return out.write(archiveLine{Key: e.Key, Value: body})
}

// finish writes the clients and the heads. A client that has joined since the
// heads were read does no harm: after a restore, every client is behind.
func finish(ctx context.Context, store kv.Store, out *archiveWriter, heads []record.Head) error {
	err := walkClients(ctx, store, func(set string, _ []record.Client, entries []kv.Entry) (err error) {
		h, _ := findHead(heads, set)
		for _, e := range entries {
			if h.Exists() && err == nil {
				err = copyRecord(store, out, e)
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, h := range heads {
		if err := copyRecord(store, out, h.Entry()); err != nil {
			return err
		}
	}
	return out.close()
}
