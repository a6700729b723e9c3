package storetest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/cespare/xxhash/v2"

	"example.com/berth/registry"
	"example.com/berth/registry/backup"
	"example.com/berth/registry/topology"
)

// A Client makes a call. An error means that there was no answer, so a write
// may or may not take effect.
type Client func(ctx context.Context, op Op) (Result, error)

// A Race has clients store, activate, roll back, delete and read at random, all
// on one set at a time, and then holds every answer against a model. That shows
// at once that the calls are linearizable, that no acknowledged write is lost
// or torn, and that no number is used twice. Its zero value is ready to use.
type Race struct {
	mu           sync.Mutex
	clock        int64
	sets         [][]porcupine.Operation // the calls on each set
	unanswered   int                     // writes to the last set
	acknowledged int
}

// The check's cost doubles with each unanswered write, so a Race moves on to a
// new set after this many, or this many calls.
const (
	unansweredPerSet = 4
	callsPerSet      = 150
)

// Run makes calls, one at a time, until ctx ends or one gets no answer.
func (r *Race) Run(ctx context.Context, client Client, seed uint64) error {
	random := rand.New(rand.NewPCG(seed, 0))
	var known Result
	for i := 0; ctx.Err() == nil; i++ {
		// A call in flight is left to finish, so that ending the race loses no answer.
		result, err := r.call(context.WithoutCancel(ctx), client, r.currentSet(), randomOp(random, known, fmt.Sprintf("%d.%d", seed, i)))
		if err != nil {
			return err
		}
		if result.Revision != 0 || result.Refusal == NoSet {
			known = result
		}
	}
	return nil
}

func randomOp(random *rand.Rand, known Result, unique string) Op {
	verbs := []Verb{Put, Put, Put, Put, Put, Activate, Activate, Rollback, Rollback, Delete, ReadSet, ReadSet, ReadVersion, ReadHistory}
	op := Op{Verb: verbs[random.IntN(len(verbs))]}
	switch op.Verb {
	case Put:
		op.Content, op.Activate = unique, random.IntN(2) == 0
		if random.IntN(4) == 0 {
			op.Content = "common"
		}
	case Activate, ReadVersion:
		op.Version = max(1, known.Latest+1-random.Int64N(4))
	}
	if op.Verb == Delete || op.writes() && random.IntN(3) == 0 {
		op.Expect = &known.Revision
	}
	return op
}

func (op Op) writes() bool { return !strings.HasPrefix(string(op.Verb), "read") }

func (r *Race) currentSet() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.sets) == 0 || r.unanswered >= unansweredPerSet || len(r.sets[len(r.sets)-1]) >= callsPerSet {
		r.sets, r.unanswered = append(r.sets, nil), 0
	}
	return len(r.sets) - 1
}

func (r *Race) call(ctx context.Context, client Client, set int, op Op) (Result, error) {
	op.Set = fmt.Sprint("race-", set)
	r.mu.Lock()
	r.clock++
	call := porcupine.Operation{Input: op, Call: r.clock, Return: math.MaxInt64}
	r.mu.Unlock()

	result, err := client(ctx, op)

	r.mu.Lock()
	defer r.mu.Unlock()
	r.clock++
	switch {
	case err == nil:
		call.Output, call.Return = result, r.clock
		if op.writes() && result.Refusal == "" {
			r.acknowledged++
		}
	case op.writes():
		r.unanswered++
	default:
		return result, err
	}
	r.sets[set] = append(r.sets[set], call)
	return result, err
}

// Acknowledged counts the writes that have succeeded.
func (r *Race) Acknowledged() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.acknowledged
}

// Verify reads back every set, version and history, and then checks all calls.
// No Run may be running.
func (r *Race) Verify(t *testing.T, client Client) {
	t.Helper()
	calls := 0
	for set := range r.sets {
		final := must(r.call(t.Context(), client, set, Op{Verb: ReadSet}))(t)
		must(r.call(t.Context(), client, set, Op{Verb: ReadHistory}))(t)
		for version := range final.Latest {
			must(r.call(t.Context(), client, set, Op{Verb: ReadVersion, Version: version + 1}))(t)
		}
		if verdict := porcupine.CheckOperationsTimeout(model, r.sets[set], 2*patience); verdict != porcupine.Ok {
			for _, call := range r.sets[set] {
				t.Logf("%d-%d %v: %+v", call.Call, call.Return, call.Input, call.Output)
			}
			t.Fatalf("the calls on set race-%d are not linearizable: %s", set, verdict)
		}
		calls += len(r.sets[set])
	}
	if r.acknowledged == 0 {
		t.Fatal("no write was acknowledged")
	}
	t.Logf("%d calls on %d sets are linearizable, with %d acknowledged writes", calls, len(r.sets), r.acknowledged)
}

// Topology returns the topology that a content stands for. Some fill several pages.
func Topology(content string) topology.Topology {
	names := make([]string, 1<<(xxhash.Sum64String(content)%9))
	for i := range names {
		names[i] = fmt.Sprintf("%s/%d", content, i)
	}
	return draft(names...).Topology
}

// Content is the inverse of Topology. For any other topology it gives "torn".
func Content(t topology.Topology) string {
	if len(t.Nodes) > 0 {
		if content, _, _ := strings.Cut(t.Nodes[0].Name, "/"); slices.EqualFunc(t.Nodes, Topology(content).Nodes, topology.Node.Equal) {
			return content
		}
	}
	return "torn"
}

// direct is the Client that calls a Registry.
func direct(r *registry.Registry) Client {
	refusals := map[error]Refusal{registry.ErrNoSet: NoSet, registry.ErrNoVersion: NoVersion, registry.ErrStale: Stale, registry.ErrNoRollback: NoRollback}
	return func(ctx context.Context, op Op) (Result, error) {
		result, err := callRegistry(ctx, r, op)
		for target, refusal := range refusals {
			if errors.Is(err, target) {
				return Result{Refusal: refusal}, nil
			}
		}
		return result, err
	}
}

func callRegistry(ctx context.Context, r *registry.Registry, op Op) (result Result, err error) {
	var set registry.Set
	change := registry.WriteOptions{Expect: op.Expect}
	switch op.Verb {
	case Put:
		stored, err := r.Put(ctx, op.Set, registry.Draft{Topology: Topology(op.Content), Activate: op.Activate}, change)
		return Result{Version: stored.Version.Number, New: stored.New}, err
	case Delete:
		return Result{}, errOf(r.Delete(ctx, op.Set, *op.Expect))
	case ReadVersion:
		version, err := r.Version(ctx, op.Set, op.Version)
		return Result{Content: Content(version.Topology)}, err
	case ReadHistory:
		history, _, err := r.Activations(ctx, op.Set, 0, 1000)
		for _, a := range history {
			result.History = append(result.History, [2]int64{a.Revision, a.Version})
		}
		return result, err
	case Activate:
		set, err = r.Activate(ctx, op.Set, op.Version, change)
	case Rollback:
		set, err = r.Rollback(ctx, op.Set, change)
	case ReadSet:
		set, err = r.Set(ctx, op.Set)
	}
	return Result{Active: set.Active, Latest: set.Latest, Previous: set.Previous, Revision: set.Revision}, err
}

func testLinearizable(t *testing.T, newStore NewStore) {
	store := newStore(t)
	var race Race
	var runners sync.WaitGroup
	ctx, stop := context.WithTimeout(t.Context(), patience)
	for seed := range uint64(6) {
		client := direct(open(t, store))
		runners.Go(func() {
			if err := race.Run(ctx, client, seed); err != nil {
				t.Error(err)
			}
		})
	}
	for race.Acknowledged() < 300 && ctx.Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
	stop()
	runners.Wait()
	race.Verify(t, direct(open(t, store)))
	must(backup.Check(t.Context(), store, anyVersion))(t)
}
