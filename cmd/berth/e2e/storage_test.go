package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"example.com/berth/api"
	"example.com/berth/cmd/berth/internal/berthtest"
	"example.com/berth/registry/storetest"
	"example.com/berth/registry/testkit"
	"example.com/berth/service/servicetest"
)

// quickOrLong chooses by the -long flag.
func quickOrLong[T any](quick, long T) T {
	if testkit.Long() {
		return long
	}
	return quick
}

func mustDo(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantOutcome runs berth, which must end with the status and say each phrase.
func wantOutcome(t testing.TB, args []string, status int, phrases ...string) {
	t.Helper()
	got := berthtest.Run(t, args...)
	if got.Status != status {
		t.Fatalf("berth %q: got %+v, want status %d", args, got, status)
	}
	for _, phrase := range phrases {
		if !strings.Contains(got.Stdout+got.Stderr, phrase) {
			t.Fatalf("berth %q: got %+v, want it to say %q", args, got, phrase)
		}
	}
}

// fillRegistry gives a server two sets, with a rollback and a version that is not active.
func fillRegistry(s *berthtest.Server) {
	s.T.Helper()
	s.Apply("cache", numberedNodes(3))
	s.Apply("cache", numberedNodes(4))
	s.Apply("cache", numberedNodes(200))
	servicetest.Decode[api.Set](s.Do(http.MethodPut, "/sets/cache/active", `{"rollback": true, "comment": "too many"}`))
	s.Apply("cdn", numberedNodes(5, `"algorithm": "ring"`, `"replicas": 2`))
	s.Store("cdn", numberedNodes(6, `"algorithm": "ring"`, `"replicas": 2`))
}

// filledContents is how the commands describe what fillRegistry stores.
const filledContents = "2 sets, 5 versions and 5 activations"

// filledAnswers returns a server's answers about what fillRegistry stores,
// other than the revisions, which a restore moves.
func filledAnswers(s *berthtest.Server) string {
	s.T.Helper()
	keys := "&key=" + strings.Join(strings.Split("abcdefghijklmnopqrstuvwxyz", ""), "&key=")
	var answers strings.Builder
	var revision string // of the set that is being asked about
	add := func(path string) {
		reply := s.Get(path)
		if reply.Status != http.StatusOK {
			s.T.Fatalf("%s: got %d %s", path, reply.Status, reply.Body)
		}
		answers.WriteString(strings.Replace(reply.Body, revision, "", 1))
	}
	for _, set := range servicetest.Decode[api.SetPage](s.Get("/sets")).Sets {
		fmt.Fprintln(&answers, set.Set, set.Active, set.Latest, set.Previous)
		revision = fmt.Sprintf(`"revision":%d,`, set.Revision)
		add("/locate?set=" + set.Set + keys)
		add("/sets/" + set.Set + "/versions")
		for version := range set.Latest {
			add(fmt.Sprintf("/sets/%s/versions/%d", set.Set, version+1))
			add(fmt.Sprintf("/locate?set=%s&version=%d%s", set.Set, version+1, keys))
		}
	}
	return answers.String()
}

func wantAnswers(s *berthtest.Server, want string) {
	s.T.Helper()
	if got := filledAnswers(s); got != want {
		s.T.Fatalf("the answers changed:\n got %.1500s\nwant %.1500s", got, want)
	}
}

// raceClient makes the calls of a storetest.Race over HTTP.
func raceClient(s *berthtest.Server) storetest.Client {
	client := s.API()
	return func(ctx context.Context, op storetest.Op) (storetest.Result, error) {
		result, err := raceCall(ctx, client, op)
		problem, refused := errors.AsType[*api.Problem](err)
		switch {
		case !refused:
			return result, err
		case problem.Type == api.StaleRevision:
			return storetest.Result{Refusal: storetest.Stale}, nil
		case problem.Type == api.NoRollback:
			return storetest.Result{Refusal: storetest.NoRollback}, nil
		case problem.Type == api.NotFound && strings.Contains(problem.Detail, "has no version"):
			return storetest.Result{Refusal: storetest.NoVersion}, nil
		case problem.Type == api.NotFound:
			return storetest.Result{Refusal: storetest.NoSet}, nil
		case problem.Type != api.Unavailable && problem.Type != api.CannotWrite:
			s.T.Errorf("%v: %v", op, problem)
		}
		return result, err
	}
}

func raceCall(ctx context.Context, client *api.ClientWithResponses, op storetest.Op) (result storetest.Result, _ error) {
	switch op.Verb {
	case storetest.Put:
		params := &api.StoreVersionParams{Activate: &op.Activate, Expect: op.Expect}
		reply, err := client.StoreVersionWithResponse(ctx, op.Set, params, storetest.Topology(op.Content))
		if err != nil {
			return result, err
		}
		if reply.JSON201 != nil {
			return storetest.Result{Version: reply.JSON201.Version, New: true}, nil
		}
		return storetest.Result{Version: reply.JSON200.Version}, nil
	case storetest.Delete:
		_, err := client.DeleteSetWithResponse(ctx, op.Set, &api.DeleteSetParams{Expect: *op.Expect})
		return result, err
	case storetest.ReadVersion:
		reply, err := client.GetVersionWithResponse(ctx, op.Set, op.Version, nil)
		if err != nil {
			return result, err
		}
		return storetest.Result{Content: storetest.Content(reply.JSON200.Topology)}, nil
	case storetest.ReadHistory:
		reply, err := client.ListActivationsWithResponse(ctx, op.Set, &api.ListActivationsParams{Limit: new(1000)})
		if err != nil {
			return result, err
		}
		for _, a := range reply.JSON200.Activations {
			result.History = append(result.History, [2]int64{a.Revision, a.Version})
		}
		return result, nil
	case storetest.ReadSet:
		reply, err := client.GetSetWithResponse(ctx, op.Set, nil)
		if err != nil {
			return result, err
		}
		return raceResult(reply.JSON200)
	default:
		request := api.ActivationRequest{Expect: op.Expect, Rollback: op.Verb == storetest.Rollback}
		if !request.Rollback {
			request.Version = &op.Version
		}
		reply, err := client.ActivateWithResponse(ctx, op.Set, request)
		if err != nil {
			return result, err
		}
		return raceResult(reply.JSON200)
	}
}

func raceResult(set *api.Set) (storetest.Result, error) {
	if set.Stale {
		return storetest.Result{}, errors.New("a reply that is marked stale promises nothing")
	}
	return storetest.Result{Active: set.Active, Latest: set.Latest, Previous: set.Previous, Revision: set.Revision}, nil
}

// raceOn waits until a race has had so many more writes acknowledged.
func raceOn(t *testing.T, race *storetest.Race, writes int) {
	t.Helper()
	goal := race.Acknowledged() + writes
	servicetest.Eventually(t, "writes are acknowledged", func() bool { return race.Acknowledged() >= goal })
}
