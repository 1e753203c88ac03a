package effect

import "go.yaml.in/yaml/v4"

// List is a list in the configuration, for which one entry may also stand alone.
type List[T any] []T

// UnmarshalYAML reads a list or a single entry.
func (l *List[T]) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.SequenceNode {
		node = &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{node}, Line: node.Line, Column: node.Column}
	}
	return node.Load((*[]T)(l), yaml.WithKnownFields())
}

// ShortOrLong reads a setting that has two spellings: a mapping goes into long, anything else into short.
func ShortOrLong[S, L any](node *yaml.Node, short *S, long *L) error {
	if node.Kind == yaml.MappingNode {
		return node.Load(long, yaml.WithKnownFields())
	}
	return node.Load(short)
}
