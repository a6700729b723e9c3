package nodefile

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestYAMLInPartsReadsAsItDoesWhole(t *testing.T) {
	item := rapid.SampledFrom([]string{
		"- a", "- b # c", "- name: a\n  weight: 2", "-\n  name: a", "- {name: a,\n zone: z}", "# - a", "", "-",
		"- name: a\n  address: |\n    - x\n", "- name: a\n  address: |+\n    x\n\n", "- name: \"a\n- b\"", "- {name: a,\n- b}", "- &a a", "- a\n  - b",
		"- 'a\nreplicas: 2'", "- - a", "- *a", "- a # *",
	})
	inParts := 0
	rapid.Check(t, func(t *rapid.T) {
		indent := rapid.SampledFrom([]string{"\n", "\n  "}).Draw(t, "indent")
		text := rapid.SampledFrom([]string{"", "nodes:", "nodes:", "---\nreplicas: 2\nnodes: # x", "algorithm: \"a", "algorithm: |", "table:\n  a:"}).Draw(t, "head") +
			strings.ReplaceAll("\n"+strings.Join(rapid.SliceOfN(item, 2, 4).Draw(t, "items"), "\n"), "\n", indent) +
			rapid.SampledFrom([]string{"", "\n", "\nreplicas: 3", "\n---\n", "\n\""}).Draw(t, "tail")
		got, err := readYAMLInParts(text, 1)
		if err != nil {
			return
		}
		inParts++
		if want, err := readWholeYAML(text); err != nil || string(got.json) != string(want.json) {
			t.Fatalf("%s\nin parts: %s\nwhole: %+v, %v", text, got.json, want, err)
		}
	})
	if inParts == 0 {
		t.Error("no file was read in parts")
	}
}

func TestYAMLInFlowStyleIsReadInParts(t *testing.T) {
	if _, err := readYAMLInParts("# *.test\nnodes:\n  - {name: a, weight: 2}\n  - {name: b}\n", 1); err != nil {
		t.Error(err)
	}
}
