// Package livestore proves rollouts on real Redis servers. Two applications write,
// delete and read throughout, and every read is checked, while the commands in
// docs/redis move the data and things go wrong around them.
package livestore

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/berth/cmd/berth/internal/berthtest"
	"example.com/berth/registry/testkit"
	"example.com/berth/service/servicetest"
)

func TestNoReadIsWrongAndNoCopyIsLeftBehind(t *testing.T) {
	for name, start := range map[string]func(*testing.T) *world{
		"bbolt":    func(t *testing.T) *world { return newWorld(t, 1, "copy.sh", "drop.sh") },
		"replicas": func(t *testing.T) *world { return newWorld(t, 3, "copy.sh", "drop.sh") },
		"partitions": func(t *testing.T) *world {
			return newWorld(t, 1, "copy-partitions.sh", "drop-partitions.sh", "--algorithm", "partitioned", "--option", fmt.Sprint("partitions=", partitions))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := start(t)
			w.berth(0, w.run(append(w.add("n5", "n6"), "--step", "20%")...)...)
			w.check("growing", true)
			w.abortAndRetry()
			w.pauseClients()
			w.killAtRandom()
			w.failANode()
			w.raceOperators()
		})
	}
}

// afterOneStep returns the flag of a copy command that ends its second range with another command.
func (w *world) afterOneStep(then string) []string {
	return []string{"--copy", w.copy + ` && case $BERTH_RANGE in 0-*) ;; *) ` + then + ` ;; esac`}
}

// abortAndRetry retires a node, at the second attempt.
func (w *world) abortAndRetry() {
	retire := w.run("--remove", "n1")
	w.berth(1, slices.Concat(retire, w.afterOneStep("false"))...)
	if rollout := w.set().Rollout; !rollout.Shifting() || rollout.Progress == 0 {
		w.t.Fatalf("the rollout stopped at %+v", rollout)
	}
	w.berth(0, "rollout", "abort", "kv", "--drop", w.drop)
	w.check("an abort", true)
	for i, key := range cold[:100] { // What was copied before the abort is now out of date.
		w.apps[0].write(w.t.Context(), w.store, key, i%2 == 0)
	}
	w.berth(0, retire...)
	w.check("retiring a node", true)
}

// pauseClients stops each application between its lookups and its writes, which then miss the new side.
func (w *world) pauseClients() {
	var resume []func()
	for i, key := range cold[100:160] {
		r, err := w.apps[i%2](key)
		must(w.t, err)
		w.t.Cleanup(r.done)
		version, value := w.store.begin(key, i%3 == 0)
		resume = append(resume, func() {
			defer r.done()
			must(w.t, w.store.write(r, key, version, value))
		})
	}
	run := w.start(w.run(append(w.add("n1"), "--step", "50%")...)...)
	run.await("Waiting for go-app and http-app")
	if strings.Contains(run.printed(), "Running the copy") {
		w.t.Errorf("the copy began before the set was settled:\n%s", run.printed())
	}
	for _, write := range resume {
		write()
	}
	run.wait(0)
	w.check("a pause", true)
}

// killAtRandom kills the command or a server again and again, each time just after
// one of the things that the command reports.
func (w *world) killAtRandom() {
	rounds, mostKills := 1, 4
	if testkit.Long() {
		rounds, mostKills = 20, 12
	}
	for round := range rounds {
		line := w.run("--weight", fmt.Sprint("n2=", 4-3*(round%2)), "--step", "8%")
		for kills := range mostKills {
			run := w.start(line...)
			lines, began := rand.IntN(4), time.Now()
			servicetest.Eventually(w.t, "the command goes on", func() bool {
				return run.hasEnded() || strings.Count(run.printed(), "\nRunning ")+strings.Count(run.printed(), "\nStep ") >= lines
			})
			time.Sleep(rand.N(time.Since(began)/2 + 50*time.Millisecond))
			if server := rand.IntN(len(w.servers)); kills%2 == 1 {
				w.servers[server].Kill()
				w.servers[server] = berthtest.Start(w.t, w.flags[server]...)
			}
			_ = run.cmd.Process.Kill() // It may have ended.
			if run.wait(-1, 0, 1, 4) == 0 && kills > 0 {
				break
			}
		}
		if w.start(line...).wait(0, 4) == 4 { // The last write of a killed command arrived late.
			w.berth(0, line...)
		}
		w.check("kills", true)
	}
}

// failANode loses a node and all that it holds in the middle of a rollout, and later brings it back.
func (w *world) failANode() {
	line := w.run("--remove", "n4", "--step", "5%")
	run := w.start(slices.Concat(line, w.afterOneStep("sleep 3600"))...)
	run.await("Step 1 of")
	w.store.nodes["n3"].kill()
	w.berth(0, "down", "kv", "n3", "--yes")
	run.wait(1, 4) // It sees either its copy fail or the set change.
	if printed := w.berth(0, append(line, "--step", "50%")...); !strings.Contains(printed, "copied again") {
		w.t.Errorf("it did not copy again:\n%s", printed)
	}
	w.check("a failure", false)

	w.store.nodes["n3"].start(w.t)
	w.berth(0, w.run("--up", "n3", "--step", "50%")...)
	w.check("a node's return", true)
}

// raceOperators starts one change twice and another once, and tries to go around them.
func (w *world) raceOperators() {
	before := w.set()
	expect := []string{"--expect", fmt.Sprint(before.Revision)}
	grow, shrink := w.run(append(w.add("n4"), expect...)...), w.run(append(expect, "--remove", "n5")...)
	runs := []*operator{w.start(grow...), w.start(shrink...), w.start(grow...)}
	servicetest.Eventually(w.t, "a rollout starts", func() bool { return w.set().Revision > before.Revision })
	w.start("apply", "kv", "--remove", "n6", "--yes").wait(1, 4)
	w.start("rollback", "kv", "--yes").wait(1, 4)
	succeeded := 0
	for _, run := range runs {
		if run.wait(0, 1, 4) == 0 {
			succeeded++
		}
	}
	if after := w.set(); succeeded == 0 || after.Previous != before.Active {
		w.t.Errorf("%d succeeded, and the set went from %+v to %+v; want one change", succeeded, before, after)
	}
	w.check("a race", true)
}

func TestTheChecksCatchCommandsThatDoNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, "copy.sh", "drop.sh")
	wantFaults := func(kinds ...string) {
		t.Helper()
		faults := w.audit(true)
		for _, kind := range kinds {
			if !slices.ContainsFunc(faults, func(fault string) bool { return strings.HasPrefix(fault, kind) }) {
				t.Errorf("none of %d faults is %q", len(faults), kind)
			}
		}
	}
	w.copy, w.drop = "true", "true"
	w.berth(0, w.run(w.add("n5", "n6")...)...)
	wantFaults("lost", "left behind")
	for i, key := range cold {
		w.apps[0].write(t.Context(), w.store, key, i%2 == 0)
	}
	w.berth(0, w.run("--remove", "n5", "--remove", "n6")...)
	wantFaults("stale", "resurrected")
}
