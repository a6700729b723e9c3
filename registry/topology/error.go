package topology

import "fmt"

// An Error says what is wrong with a topology, or with a question put to one.
type Error struct {
	// Field is the path of the faulty value, such as "nodes[2].weight". It is
	// empty when the fault lies in the document as a whole.
	Field string
	// Node is the index of the node at fault, or -1.
	Node int
	// Message stands alone: it names the node, the field and the fix.
	Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an [*Error] about a field that belongs to no one node.
func Errorf(field, format string, args ...any) error {
	return &Error{Field: field, Node: -1, Message: fmt.Sprintf(format, args...)}
}

// NodeErrorf returns an [*Error] about a field of node i. The message is
// prefixed with the node's name.
func (t Topology) NodeErrorf(i int, field, format string, args ...any) error {
	return nodeError(i, t.Nodes[i].Name, field, fmt.Sprintf(format, args...))
}

func nodeError(i int, name, field, message string) error {
	path := fmt.Sprintf("nodes[%d]", i)
	who := path
	if name != "" {
		who = fmt.Sprintf("node %.80q", name)
	}
	if field != "" {
		path += "." + field
	}
	return &Error{Field: path, Node: i, Message: who + ": " + message}
}
