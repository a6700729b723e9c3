package e2e

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"example.com/berth/api"
	"example.com/berth/cmd/berth/internal/berthtest"
	"example.com/berth/registry/storetest"
	"example.com/berth/registry/testkit"
	"example.com/berth/service/servicetest"
)

const staleMetric = "berth_stale"

// A siege is three replicas on three members of etcd, under writes and lookups.
type siege struct {
	*testing.T
	cluster  *storetest.Cluster
	replicas []*berthtest.Server
	relieve  [3]func(meanwhile func()) // ends the load on a replica, and lets its writes finish
	race     storetest.Race
	seeds    atomic.Uint64
	lookups  atomic.Int64
	version  int64 // of the set that is looked up
}

// TestReplicasOutlastFaults shows that no acknowledged write is lost, that the
// writes are linearizable, and that no lookup on a surviving server fails.
func TestReplicasOutlastFaults(t *testing.T) {
	t.Parallel()
	s := &siege{T: t, cluster: storetest.StartCluster(t, 3)}
	s.replicas = startReplicas(t, etcdFlags(s.cluster))
	s.activateNext()
	for i := range s.replicas {
		s.load(i)
		defer func() { s.relieve[i](func() {}) }()
	}
	faults := []func(round int){s.killLeader, s.loseQuorum, s.killReplica}
	if testkit.Long() {
		faults = append(faults, s.freezeLeader, s.killCluster)
	}
	for round := range quickOrLong(1, 10) {
		for _, fault := range faults {
			raceOn(t, &s.race, 30)
			fault(round)
			s.activateNext()
		}
	}
	for _, relieve := range s.relieve {
		relieve(func() {})
	}
	s.race.Verify(t, s.patientClient())
	wantOutcome(t, append([]string{"check"}, etcdFlags(s.cluster)...), 0, "is sound")
	t.Logf("%d lookups, of which none failed", s.lookups.Load())
}

// load puts two writers and one reader on a replica.
func (s *siege) load(i int) {
	ctx, stop := context.WithCancel(s.Context())
	var running sync.WaitGroup
	reader, writer := s.replicas[i].API(), raceClient(s.replicas[i])
	for range 2 {
		running.Go(func() {
			for s.race.Run(ctx, writer, s.seeds.Add(1)) != nil {
				time.Sleep(200 * time.Millisecond)
			}
		})
	}
	running.Go(func() {
		for newest := int64(0); ; time.Sleep(2 * time.Millisecond) {
			got, err := locateOnly(ctx, reader)
			if ctx.Err() != nil {
				return
			}
			if err != nil || got.Version < newest {
				s.Errorf("after version %d, a lookup on replica %d gave %+v, %v", newest, i, got, err)
				return
			}
			newest = got.Version
			s.lookups.Add(1)
		}
	})
	s.relieve[i] = func(meanwhile func()) {
		stop()
		meanwhile()
		running.Wait()
	}
}

// activateNext shows that writes work, and that every replica hears of them.
func (s *siege) activateNext() {
	s.version++
	servicetest.Eventually(s, "a write succeeds", func() bool {
		return s.replicas[s.version%3].Do(http.MethodPost, "/sets/cache/versions?activate=true", onlyNode(s.version)).Status < 300
	})
	awaitVersion(s, s.version, s.replicas...)
}

// patientClient repeats a read that meets an election.
func (s *siege) patientClient() storetest.Client {
	client := raceClient(s.replicas[0])
	return func(ctx context.Context, op storetest.Op) (result storetest.Result, err error) {
		servicetest.Eventually(s, fmt.Sprint(op), func() bool {
			result, err = client(ctx, op)
			return err == nil
		})
		return result, err
	}
}

func (s *siege) killLeader(int) {
	leader := s.cluster.Leader()
	s.cluster.Kill(leader)
	s.activateNext()
	s.cluster.Start(leader)
}

// freezeLeader leaves its connections open and silent, as a partition does.
func (s *siege) freezeLeader(int) {
	leader := s.cluster.Leader()
	s.cluster.Signal(leader, syscall.SIGSTOP)
	s.activateNext()
	s.cluster.Signal(leader, syscall.SIGCONT)
}

func (s *siege) loseQuorum(round int) { s.outage(round%3, (round+1)%3) }

func (s *siege) killCluster(int) { s.outage(0, 1, 2) }

func (s *siege) outage(members ...int) {
	for _, member := range members {
		s.cluster.Kill(member)
	}
	for _, replica := range s.replicas {
		servicetest.Eventually(s, "lookups are marked stale", func() bool {
			return servicetest.Decode[api.Located](replica.Get(fmt.Sprint("/locate?set=cache&key=k&version=", s.version))).Stale
		})
		if replica.Metric(staleMetric) != 1 || replica.Get("/readyz").Status != http.StatusOK {
			s.Error("a replica that is cut off must say so in its metrics, and stay ready")
		}
	}
	began := time.Now()
	s.replicas[0].Do(http.MethodPost, "/sets/other/versions", onlyNode(1)).Refused(api.Unavailable, "etcd")
	if took := time.Since(began); took > 10*time.Second {
		s.Errorf("the refusal took %v", took)
	}
	for _, member := range members {
		s.cluster.Start(member)
	}
}

// killReplica kills a server while its writes are in flight, and replaces it.
func (s *siege) killReplica(round int) {
	i := round % 3
	s.relieve[i](s.replicas[i].Kill)
	raceOn(s.T, &s.race, 10)
	s.replicas[i] = berthtest.Start(s.T, etcdFlags(s.cluster)...)
	s.load(i)
}
