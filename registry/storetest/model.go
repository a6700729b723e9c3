package storetest

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/anishathalye/porcupine"
)

// An Op is one call on a set.
type Op struct {
	Verb     Verb
	Set      string
	Content  string // for Put; see Topology
	Activate bool   // for Put
	Version  int64  // for Activate and ReadVersion
	Expect   *int64 // for writes; Delete always has one
}

// A Verb names a call.
type Verb string

// The calls that a Race makes.
const (
	Put         Verb = "put"
	Activate    Verb = "activate"
	Rollback    Verb = "rollback"
	Delete      Verb = "delete"
	ReadSet     Verb = "read set"
	ReadVersion Verb = "read version"
	ReadHistory Verb = "read history"
)

// A Result is the answer to an Op. Only the fields that its verb gives are set.
type Result struct {
	Refusal Refusal

	Version int64 // Put
	New     bool  // Put

	Active, Latest, Previous, Revision int64 // Activate, Rollback, ReadSet

	Content string     // ReadVersion
	History [][2]int64 // ReadHistory: revisions with their versions, newest first
}

// A Refusal is an answer that says no.
type Refusal string

// The refusals that a Race meets.
const (
	NoSet      Refusal = "no such set"
	NoVersion  Refusal = "no such version"
	Stale      Refusal = "stale"
	NoRollback Refusal = "nothing to roll back"
)

// model is the slow, obvious twin of a registry with one set. A call that got
// no answer has a nil Result, and may take effect at any later time.
var model = porcupine.Model{
	Init:  func() any { return plainSet{} },
	Equal: reflect.DeepEqual,
	Step: func(state, op, result any) (bool, any) {
		next, want := state.(plainSet).apply(op.(Op))
		return result == nil || reflect.DeepEqual(result, want), next
	},
}

// plainSet is a value: apply never changes the slices that it shares.
type plainSet struct {
	latest, revision int64
	contents         []string // of the versions that end with latest
	standing         []int64  // the versions of the activations that stand, oldest first
	history          [][2]int64
}

func (s plainSet) apply(op Op) (plainSet, Result) {
	exists := len(s.standing) > 0
	switch {
	case !exists && op.Verb != Put:
		return s, Result{Refusal: NoSet}
	case op.Expect != nil && (exists && *op.Expect != s.revision || !exists && *op.Expect != 0):
		return s, Result{Refusal: Stale}
	case (op.Verb == Activate || op.Verb == ReadVersion) && s.content(op.Version) == "":
		return s, Result{Refusal: NoVersion}
	case op.Verb == Rollback && len(s.standing) == 1:
		return s, Result{Refusal: NoRollback}
	}
	switch op.Verb {
	case Put:
		return s.put(op.Content, op.Activate || !exists)
	case Delete:
		return plainSet{latest: s.latest, revision: s.revision + 1}, Result{}
	case ReadVersion:
		return s, Result{Content: s.content(op.Version)}
	case ReadHistory:
		return s, Result{History: s.history}
	case Activate:
		s = s.activate(op.Version)
	case Rollback:
		s = s.stand(s.standing[:len(s.standing)-1])
	}
	return s, Result{Active: s.fromTop(0), Previous: s.fromTop(1), Latest: s.latest, Revision: s.revision}
}

func (s plainSet) put(content string, activate bool) (plainSet, Result) {
	if activate && s.content(s.fromTop(0)) == content {
		return s, Result{Version: s.fromTop(0)}
	}
	isNew := s.content(s.latest) != content
	if isNew {
		s.latest, s.contents = s.latest+1, append(slices.Clip(s.contents), content)
	}
	if activate {
		s = s.activate(s.latest)
	}
	return s, Result{Version: s.latest, New: isNew}
}

func (s plainSet) activate(version int64) plainSet {
	if version == s.fromTop(0) {
		return s
	}
	return s.stand(append(slices.Clip(s.standing), version))
}

func (s plainSet) stand(standing []int64) plainSet {
	s.standing, s.revision = standing, s.revision+1
	s.history = append([][2]int64{{s.revision, s.fromTop(0)}}, s.history...)
	return s
}

func (s plainSet) fromTop(depth int) int64 {
	if depth >= len(s.standing) {
		return 0
	}
	return s.standing[len(s.standing)-1-depth]
}

func (s plainSet) content(version int64) string {
	if age := int(s.latest - version); age >= 0 && age < len(s.contents) {
		return s.contents[len(s.contents)-1-age]
	}
	return ""
}

func (op Op) String() string {
	expect := "any"
	if op.Expect != nil {
		expect = fmt.Sprint(*op.Expect)
	}
	return fmt.Sprintf("%s (content %q, activate %v, version %d, expect %s)", op.Verb, op.Content, op.Activate, op.Version, expect)
}
