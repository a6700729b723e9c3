package registry

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"time"

	"example.com/berth/migrations"
)

// A restore cannot know which numbers were given out after its backup was taken.
// It skips this many, and one more for each millisecond of the backup's age, so
// that restoring the same backup again also skips those of the time between.
const restoreSkip = 1_000_000

// Restore fills a store that has never held a set from a backup, and checks it
// as Check does. Each set keeps its versions and gets a new revision.
//
// It is all or nothing. Until the last commit, the root record says that a
// restore is running, and no Registry reads or writes the store. After an error
// Restore empties the store again; if it is killed, the next Restore does.
func Restore(ctx context.Context, store Store, backup io.Reader, verify func(Version) error) (Contents, error) {
	archive, err := newArchiveReader(backup)
	if err != nil {
		return Contents{}, err
	}
	r := &restorer{store: store, marker: encode(rootKey, root{Restoring: rand.Text()})}
	undo, err := r.begin(ctx)
	if err != nil {
		return Contents{}, err
	}
	contents, err := r.fill(ctx, archive, verify)
	if err == nil {
		return contents, nil
	}
	_ = store.Commit(context.WithoutCancel(ctx), undo) // failing that, the marker hides what is left
	if d, ok := errors.AsType[damage](err); ok {
		err = fmt.Errorf("%w: %s", ErrBadBackup, d.cause)
	}
	return Contents{}, err
}

type restorer struct {
	store  Store
	marker Entry // the root record for as long as the store is this restorer's
	batch  []Entry
	bytes  int
}

// begin takes the store, and returns the transaction that gives it back.
func (r *restorer) begin(ctx context.Context) (undo Txn, err error) {
	records := []string{headPrefix, string(versions), string(topologies), string(activations)}
	take := Txn{If: []Entry{{Key: formatKey}}, Delete: records, Put: []Entry{encode(formatKey, migrations.Latest), r.marker}}
	undo = Txn{If: []Entry{r.marker}, Delete: []string{""}}

	format, err := migrating{r.store}.Format(ctx)
	if err != nil {
		return Txn{}, err
	}
	if format != 0 {
		v, _, err := peek(ctx, r.store)
		if err != nil {
			return Txn{}, err
		}
		if v.root.Used {
			return Txn{}, fmt.Errorf("%w: %s holds sets, or has held some", ErrNotEmpty, r.store)
		}
		take.If = v.seen
		if v.root.Restoring == "" {
			undo.Delete, undo.Put = records, v.seen
		}
	}
	if err = r.store.Commit(ctx, take); errors.Is(err, ErrConflict) {
		return r.begin(ctx)
	}
	return undo, err
}

func (r *restorer) fill(ctx context.Context, archive *archiveReader, verify func(Version) error) (Contents, error) {
	err := archive.each(func(line archiveLine) error {
		if line.Drop == "" {
			return r.add(ctx, seal(line.Key, line.Value))
		}
		if err := r.flush(ctx); err != nil {
			return err
		}
		return r.commit(ctx, Txn{Delete: shelves(line.Drop)})
	})
	if err != nil {
		return Contents{}, err
	}

	restored := root{Used: true, Floor: floorAfter(archive)}
	heads, err := r.addHeads(ctx, restored, archive)
	if err != nil {
		return Contents{}, err
	}
	contents, err := checkSets(ctx, r.store, heads, verify)
	if err != nil {
		return Contents{}, err
	}
	contents.Activations -= contents.Sets // those of the restore itself
	return contents, r.commit(ctx, Txn{Put: []Entry{encode(rootKey, restored)}})
}

func floorAfter(archive *archiveReader) int64 {
	highest := max(archive.Floor, 0)
	for _, h := range archive.heads {
		highest = max(highest, h.Latest, h.Revision)
	}
	return highest + restoreSkip + max(time.Since(archive.Taken).Milliseconds(), 0)
}

// addHeads stores the heads at new revisions, so that no client that saw a
// later state than the backup's can mistake the restored one for old news.
func (r *restorer) addHeads(ctx context.Context, restored root, archive *archiveReader) ([]head, error) {
	comment := "From the backup of " + archive.Taken.UTC().Format(time.RFC3339)
	var heads []head
	for _, h := range archive.heads {
		if h.Deleted {
			continue // the floor now keeps its numbers from being used again
		}
		v := view{root: restored, head: h}
		if err := r.add(ctx, v.record(Restored, h.Active, comment)); err != nil {
			return nil, err
		}
		if err := r.add(ctx, encode(headPrefix+h.Name, v.head)); err != nil {
			return nil, err
		}
		heads = append(heads, v.head)
	}
	return heads, r.flush(ctx)
}

func (r *restorer) add(ctx context.Context, e Entry) error {
	if len(r.batch)+1 == MaxParts || r.bytes+len(e.Value) > BatchBytes-SmallValue {
		if err := r.flush(ctx); err != nil {
			return err
		}
	}
	for _, earlier := range r.batch {
		if earlier.Key == e.Key {
			return fmt.Errorf("%w: it has record %q twice", ErrBadBackup, e.Key)
		}
	}
	r.batch, r.bytes = append(r.batch, e), r.bytes+len(e.Value)
	return nil
}

func (r *restorer) flush(ctx context.Context) error {
	if len(r.batch) == 0 {
		return nil
	}
	txn := Txn{Put: r.batch}
	r.batch, r.bytes = nil, 0
	return r.commit(ctx, txn)
}

func (r *restorer) commit(ctx context.Context, txn Txn) error {
	txn.If = []Entry{r.marker}
	err := r.store.Commit(ctx, txn)
	if errors.Is(err, ErrConflict) {
		return fmt.Errorf("%w: another restore has taken over %s", ErrNotEmpty, r.store)
	}
	return err
}
