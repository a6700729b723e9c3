package bulk

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/berth/registry/topology"
	"example.com/berth/service/keyio"
	"example.com/berth/service/preview"
	"example.com/berth/service/scenario"
)

// WritePartitionMoves writes the partitions that a change moves as JSON Lines.
func WritePartitionMoves(w io.Writer, change scenario.Change) error {
	out := bufio.NewWriter(w)
	encoder := jsontext.NewEncoder(out)
	if err := change.PartitionMoves(func(move preview.PartitionMove) error { return json.MarshalEncode(encoder, &move) }); err != nil {
		return err
	}
	return out.Flush()
}

// PartitionSizes reads the size of each of a side's partitions, from a list of
// keys with sizes in which each key is a partition's number.
func PartitionSizes(side scenario.Side, list keyio.Source) (preview.Sizes, error) {
	if side.Table() == nil {
		return nil, topology.Errorf("sizes", "%s has no partitions to give sizes for; give the size of each key instead", side.Topology().Algorithm)
	}
	const unknown = -1
	sizes := slices.Repeat(preview.Sizes{unknown}, side.Table().Live.Len())
	var b keyio.Batch
	for done := false; !done; {
		err := list.Next(&b, batchKeys)
		if done = errors.Is(err, io.EOF); err != nil && !done {
			return nil, err
		}
		for i, key := range b.Keys {
			switch partition, err := strconv.Atoi(key); {
			case err != nil || partition < 0 || partition >= len(sizes):
				return nil, topology.Errorf("sizes", "%.80q is not the number of a partition, from 0 to %d", key, len(sizes)-1)
			case len(b.Sizes) == 0:
				return nil, topology.Errorf("sizes", "partition %d has no size", partition)
			case sizes[partition] != unknown:
				return nil, topology.Errorf("sizes", "partition %d is given twice", partition)
			default:
				sizes[partition] = b.Sizes[i]
			}
		}
	}
	if missing := slices.Index(sizes, unknown); missing >= 0 { // A list that is cut short would fit anywhere.
		return nil, topology.Errorf("sizes", "partition %d has no size; give 0 for an empty one", missing)
	}
	return sizes, nil
}
