package registry

import (
	"context"
	"errors"
	"io"

	"example.com/berth/migrations"
)

// Backup writes a copy of the whole registry as it was at one moment during the
// call. It holds no transaction while it writes, so a slow w delays nobody.
// After an error, what has been written is a backup that is known to be cut off.
func (r *Registry) Backup(ctx context.Context, w io.Writer) error {
	out := newArchiveWriter(w)
	copied := map[string]head{}
	// The heads, read at one moment, fix what the backup holds. If a set is
	// deleted before its records are copied, a later moment is taken instead,
	// and only what is new since the last has to be added.
	for round := 0; ; round++ {
		v, heads, err := allHeads(ctx, r.store)
		if err != nil {
			return err
		}
		if round == 0 {
			if err := out.write(archiveHeader{Format: migrations.Latest, Taken: now(), Floor: v.root.Floor}); err != nil {
				return err
			}
		}
		whole := true
		for _, h := range heads {
			err := r.copySet(ctx, out, copied[h.Name], h)
			if errors.Is(err, errGone) {
				whole = false
			} else if err != nil {
				return err
			}
			copied[h.Name] = h
		}
		if whole {
			return r.finishBackup(out, heads)
		}
	}
}

// copySet writes what a set has gained since an earlier head.
func (r *Registry) copySet(ctx context.Context, out *archiveWriter, since, h head) error {
	if since.exists() && since.First != h.First {
		if err := out.write(archiveLine{Drop: h.Name}); err != nil {
			return err
		}
		since = head{}
	}
	return walk(ctx, r.store, since, h, func(_ shelf, e Entry) error { return r.copyRecord(out, e) })
}

func (r *Registry) copyRecord(out *archiveWriter, e Entry) error {
	body, err := unseal(r.store, e)
	if err != nil {
		return err
	}
	return out.write(archiveLine{Key: e.Key, Value: body})
}

func (r *Registry) finishBackup(out *archiveWriter, heads []head) error {
	for _, h := range heads {
		if err := r.copyRecord(out, encode(headPrefix+h.Name, h)); err != nil {
			return err
		}
	}
	return out.close()
}
