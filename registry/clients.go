package registry

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"example.com/berth/registry/internal/record"
	"example.com/berth/registry/kv"
)

// MaxClients is the most clients that a set can have.
const MaxClients = 10_000

// A Client is a process that a set's rollouts wait for. Joining, acknowledging
// and leaving are stored, but do not raise the set's revision.
type Client struct {
	Name     string
	Ticket   string // tells the holder of the name from earlier ones
	Revision int64  // it has no operation in flight on an older one, and will start none
}

// Clients are those of one set, at one moment.
type Clients struct {
	Revision int64    // the set's
	List     []Client // by revision, and then by name
	Lagging  int      // how many are behind the set, which is settled if none is
}

// Compare orders clients as [Clients] lists them.
func (c Client) Compare(d Client) int {
	return cmp.Or(cmp.Compare(c.Revision, d.Revision), cmp.Compare(c.Name, d.Name))
}

// Clients returns all of a set's clients.
func (r *Registry) Clients(ctx context.Context, set string) (Clients, error) {
	v, found, err := r.readSet(ctx, set, record.Rosters.Of(set), record.Clients.Of(set))
	if err != nil {
		return Clients{}, err
	}
	stored, err := record.DecodeClients(r.store, set, found[0], found[1])
	clients := Clients{Revision: v.Head.Revision, List: make([]Client, len(stored))}
	for i, c := range stored {
		clients.List[i] = Client(c)
		if c.Revision < clients.Revision {
			clients.Lagging++
		}
	}
	slices.SortFunc(clients.List, Client.Compare)
	return clients, err
}

// EachClient visits the clients of all sets, reading a page at a time.
func (r *Registry) EachClient(ctx context.Context, visit func(set string, c Client)) error {
	page := record.Clients.All()
	for page.Limit = 1000; ; {
		_, found, err := record.Read(ctx, r.store, page)
		if err != nil {
			return err
		}
		for _, e := range found[0] {
			c, err := record.Decode[record.Client](r.store, e)
			if err != nil {
				return err
			}
			_, set := record.ParseKey(e.Key)
			visit(set, Client(c))
			page.From = kv.Key(e.Key).To
		}
		if len(found[0]) < page.Limit {
			return nil
		}
	}
}

// Join makes the caller a client at the set's current revision, with a new ticket.
// It takes the name from whoever holds it. Expect is as in [WriteOptions], here and
// for the other calls of clients.
func (r *Registry) Join(ctx context.Context, set, name string, expect *int64) (Client, error) {
	return r.changeRoster(ctx, set, name, expect, func(c *clientView) error {
		if !c.joined() && c.roster.Clients >= MaxClients {
			return fmt.Errorf("%w: set %q has the limit of %d; evict those that are gone, and give a process the same name at each start", ErrTooManyClients, set, MaxClients)
		}
		if !c.joined() {
			c.roster.Clients++
		}
		c.client = Client{Name: name, Ticket: rand.Text(), Revision: c.Head.Revision}
		txn := kv.Txn{If: slices.Concat(c.Conditions, c.conditions), Put: []kv.Entry{c.clientEntry(), c.rosterEntry()}}
		return r.store.Commit(ctx, txn)
	})
}

// Acknowledge raises a client's revision. One that is no higher writes nothing,
// but still shows that the ticket holds the name.
func (r *Registry) Acknowledge(ctx context.Context, set string, client Client, expect *int64) (Client, error) {
	return r.changeClient(ctx, set, client.Name, expect, func(c *clientView) error {
		if err := c.checkTicket(client.Ticket); err != nil {
			return err
		}
		if client.Revision > c.Head.Revision {
			return fmt.Errorf("%w: set %q is at revision %d, so %d cannot be acknowledged", ErrBadRevision, set, c.Head.Revision, client.Revision)
		}
		if client.Revision <= c.client.Revision {
			return nil
		}
		// The roster is left out, so that clients never conflict with each other.
		c.client.Revision = client.Revision
		return r.store.Commit(ctx, kv.Txn{If: append(c.Conditions, c.conditions[0]), Put: []kv.Entry{c.clientEntry()}})
	})
}

// Leave removes the client that holds the ticket.
func (r *Registry) Leave(ctx context.Context, set, name, ticket string, expect *int64) error {
	return r.remove(ctx, set, name, expect, func(c *clientView) error { return c.checkTicket(ticket) })
}

// Evict removes whichever client holds the name.
func (r *Registry) Evict(ctx context.Context, set, name string, expect *int64) error {
	return r.remove(ctx, set, name, expect, func(c *clientView) error {
		if !c.joined() {
			return fmt.Errorf("%w: nobody has joined set %q as %q", ErrNoClient, set, name)
		}
		return nil
	})
}

func (r *Registry) remove(ctx context.Context, set, name string, expect *int64, check func(*clientView) error) error {
	_, err := r.changeRoster(ctx, set, name, expect, func(c *clientView) error {
		if err := check(c); err != nil {
			return err
		}
		c.roster.Clients--
		return r.store.Commit(ctx, kv.Txn{
			If: slices.Concat(c.Conditions, c.conditions), Delete: []kv.Range{kv.Key(record.ClientKey(set, name))}, Put: []kv.Entry{c.rosterEntry()},
		})
	})
	return err
}

// A clientView is what one read saw of a set and of one client.
type clientView struct {
	record.View
	client     Client // without a ticket if nobody holds the name
	roster     record.Roster
	conditions []kv.Entry // on the client, and on the roster
}

// changeClient is write for a client's record.
func (r *Registry) changeClient(ctx context.Context, set, name string, expect *int64, attempt func(*clientView) error) (Client, error) {
	if err := record.CheckClientName(name); err != nil {
		return Client{}, err
	}
	return write(r, set, WriteOptions{Expect: expect}, func(w *writer) (Client, error) {
		c, err := w.readClient(ctx, name)
		if err != nil {
			return Client{}, err
		}
		err = attempt(c)
		return c.client, err
	})
}

func (w *writer) readClient(ctx context.Context, name string) (*clientView, error) {
	own, roster := kv.Key(record.ClientKey(w.name, name)), record.Rosters.Of(w.name)
	v, found, err := w.read(ctx, own, roster)
	if err != nil {
		return nil, err
	}
	c := &clientView{View: v, client: Client{Name: name}, conditions: []kv.Entry{{Key: own.From}, {Key: roster.From}}}
	for i := range found {
		copy(c.conditions[i:], found[i])
	}
	if c.roster, err = record.DecodeRoster(w.store, found[1]); err != nil || len(found[0]) == 0 {
		return c, err
	}
	stored, err := record.Decode[record.Client](w.store, found[0][0])
	c.client = Client(stored)
	return c, err
}

func (c *clientView) joined() bool { return c.client.Ticket != "" }

func (c *clientView) checkTicket(ticket string) error {
	switch {
	case !c.joined():
		return fmt.Errorf("%w: %q is no longer a client of set %q; it must join again", ErrEvicted, c.client.Name, c.Head.Name)
	case ticket != c.client.Ticket:
		return fmt.Errorf("%w: another process has joined set %q as %q; give each process a name of its own", ErrNameTaken, c.Head.Name, c.client.Name)
	}
	return nil
}

func (c *clientView) clientEntry() kv.Entry {
	return record.Encode(c.conditions[0].Key, record.Client(c.client))
}

func (c *clientView) rosterEntry() kv.Entry { return record.Encode(c.conditions[1].Key, c.roster) }

// rosterPatience is how long a join or a leave waits for its turn.
const rosterPatience = 10 * time.Second

// rosterLocks make one process's joins and leaves of a set take turns. Its commits
// would be right without, but all except one would conflict, again and again.
type rosterLocks [64]chan struct{}

func newRosterLocks() (locks rosterLocks) {
	for i := range locks {
		locks[i] = make(chan struct{}, 1)
	}
	return locks
}

// changeRoster is changeClient for an attempt that writes the roster.
func (r *Registry) changeRoster(ctx context.Context, set, name string, expect *int64, attempt func(*clientView) error) (Client, error) {
	lock := r.rosters[xxhash.Sum64String(set)%uint64(len(r.rosters))]
	select {
	case lock <- struct{}{}:
		defer func() { <-lock }()
		return r.changeClient(ctx, set, name, expect, attempt)
	case <-time.After(rosterPatience):
		return Client{}, fmt.Errorf("%w: too many clients are joining or leaving set %q at once; try again shortly", ErrUnavailable, set)
	case <-ctx.Done():
		return Client{}, ctx.Err()
	}
}
