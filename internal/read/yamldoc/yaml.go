package yamldoc

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/bylaw/bylaw/internal/match/fold"
	"github.com/bylaw/bylaw/internal/text"
)

// converter turns the library's nodes into ours. An alias shares its anchor's
// node, so a file that would blow up is refused without being expanded.
type converter struct {
	*source
	anchors map[*yaml.Node]*anchor
	// emptyTags holds the line and column of each "!" that stands alone.
	emptyTags map[[2]int]bool
	// masked is set when the library was given stand-ins for Unicode's line separators.
	masked bool

	// size and deepest describe all values so far, as if expanded.
	size, deepest int
	refused       bool
}

type anchor struct {
	node         *Node // nil while the anchor's own value is being read
	size, height int
}

func (f *source) parseYAML() []*Node {
	// The library refuses the directive of YAML 1.2, and a byte order mark left by
	// joining two files. Neither changes what a document means here.
	if bytes.HasPrefix(f.data, []byte("%YAML 1.2")) {
		f.data = bytes.Replace(f.data, []byte("1.2"), []byte("1.1"), 1)
	}
	if joined := []byte("\n\ufeff"); bytes.Contains(f.data, joined) {
		f.data = bytes.ReplaceAll(f.data, joined, []byte("\n"))
	}
	if !f.checkCarriageReturns() {
		return nil
	}
	data, masked := maskSeparators(f.data)
	c := converter{source: f, anchors: map[*yaml.Node]*anchor{}, emptyTags: f.findEmptyTags(), masked: masked}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var documents []*Node
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil {
			if !errors.Is(err, io.EOF) {
				f.reportSyntax(err)
			}
			return documents
		}
		root := c.convert(document.Content[0], 1, false)
		if c.refused {
			return documents
		}
		if root.kind != null {
			documents = append(documents, root)
		}
	}
}

// findEmptyTags finds the empty tags that the library drops without a trace. One that
// follows an anchor is placed there, as its value is.
func (f *source) findEmptyTags() map[[2]int]bool {
	emptyTags := map[[2]int]bool{}
	if !hasLoneBang(f.data) {
		return emptyTags
	}
	for _, span := range emptyTag().FindAllIndex(f.data, -1) {
		line, column := f.locate(span[0])
		emptyTags[[2]int{line, column}] = true
	}
	return emptyTags
}

var emptyTag = text.Regexp(`(&[\w-]+[ \t]+)?!(\s|$)`)

// hasLoneBang passes quickly over a file whose conditions use "!".
func hasLoneBang(data []byte) bool {
	for {
		_, after, found := bytes.Cut(data, []byte("!"))
		if !found || len(after) == 0 || after[0] <= ' ' {
			return found
		}
		data = after
	}
}

func (c *converter) convert(from *yaml.Node, depth int, inFlow bool) *Node {
	if from.Kind == yaml.AliasNode {
		return c.resolveAlias(from, depth)
	}
	if from.Anchor == "" {
		return c.value(from, depth, inFlow)
	}
	a := &anchor{}
	c.anchors[from] = a
	sizeBefore, deepestBefore := c.size, c.deepest
	c.deepest = depth
	node := c.value(from, depth, inFlow)
	*a = anchor{node: node, size: c.size - sizeBefore, height: c.deepest - depth}
	c.deepest = max(c.deepest, deepestBefore)
	return node
}

func (c *converter) resolveAlias(alias *yaml.Node, depth int) *Node {
	a := c.anchors[alias.Alias]
	switch {
	case c.refused:
	case a == nil || a.node == nil:
		c.refused = true
		c.report(alias.Line, alias.Column, "the alias *%s is inside its own anchor, which makes a cycle", alias.Value)
	case c.aliased+a.size > MaxAliased:
		c.refused = true
		c.report(alias.Line, alias.Column, "aliases expand to more than the limit of %d values; give the shared rules a policy of their own", MaxAliased)
	case c.descend(alias, depth+a.height):
		c.size += a.size
		c.aliased += a.size
		return a.node
	}
	return &Node{kind: broken}
}

func (c *converter) descend(at *yaml.Node, depth int) bool {
	if depth > MaxDepth && !c.refused {
		c.refused = true
		c.reportDepth(at.Line, at.Column)
	}
	c.deepest = max(c.deepest, depth)
	return !c.refused
}

func (c *converter) value(from *yaml.Node, depth int, inFlow bool) *Node {
	n := &Node{kind: broken, line: int32(from.Line), column: int32(from.Column)}
	c.size += 1 + len(from.Value)/64
	if !c.descend(from, depth) {
		return n
	}
	if from.Style&yaml.TaggedStyle != 0 || len(c.emptyTags) > 0 && c.emptyTags[[2]int{from.Line, from.Column}] {
		c.report(from.Line, from.Column, "%s", tagAdvice)
		if from.Kind == yaml.ScalarNode {
			return n
		}
	}
	switch from.Kind {
	case yaml.SequenceNode:
		n.kind, n.items = list, make([]*Node, len(from.Content))
		for i, item := range from.Content {
			n.items[i] = c.convert(item, depth+1, from.Style&yaml.FlowStyle != 0)
		}
	case yaml.MappingNode:
		n.kind = mapping
		c.fill(n, from.Content, depth+1)
	default:
		if c.masked {
			from.Value = unmask.Replace(from.Value)
		}
		n.kind, n.text = scalar, from.Value
		n.unquoted = from.Style == 0
		if from.Tag == "!!null" {
			n.kind = null
		}
		n.runOn = n.unquoted && c.runsOn(from, inFlow)
	}
	return n
}

const curlyAdvice = "begins with a curly quote, which YAML keeps as part of the text; use a straight one"

func (n *Node) hasCurlyQuote() bool {
	first, _ := utf8.DecodeRuneInString(n.text)
	return n.unquoted && first >= utf8.RuneSelf && strings.ContainsRune("“”„‘’", first)
}

const tagAdvice = `an unquoted value cannot begin with "!", which YAML takes for a tag and drops; ` +
	"quote it to exclude one of the configurations or providers; elsewhere there is no negation, so list it under the opposite key"

// runsOn reports whether an unquoted scalar could be several items: it has a
// comma, a space between brackets, or goes on past its line.
func (c *converter) runsOn(n *yaml.Node, inFlow bool) bool {
	switch {
	case fold.Graphic(n.Value, ','):
		return false
	case strings.Contains(n.Value, ","):
		return true
	case !strings.ContainsAny(n.Value, " \t\n"):
		return false
	case inFlow:
		return true
	}
	// The length keeps this linear when a whole file is one line.
	line := c.lineAt(n.Line)
	return len(line) < 4*text.MaxName && !bytes.Contains(line, []byte(n.Value))
}

// fill adds a mapping's own keys, and then the merged ones that it lacks.
func (c *converter) fill(n *Node, pairs []*yaml.Node, depth int) {
	var merged []*Node
	n.fields = make([]field, 0, len(pairs)/2)
	for i := 0; i+1 < len(pairs); i += 2 {
		key, value := c.convert(pairs[i], depth, false), c.convert(pairs[i+1], depth, false)
		switch {
		case key.kind == broken:
		case key.kind == list || key.kind == mapping:
			c.report(pairs[i].Line, pairs[i].Column, "a key must be a single word, not %s", key.kind)
		case key.unquoted && (strings.HasPrefix(key.text, noBreakSpace) || strings.Contains(key.text, ":"+noBreakSpace)):
			c.report(pairs[i].Line, pairs[i].Column, "the key %s %s", text.Quote(key.text), spaceAdvice)
		case key.hasCurlyQuote():
			c.report(pairs[i].Line, pairs[i].Column, "the key %s %s", text.Quote(key.text), curlyAdvice)
		case pairs[i].Tag != "!!merge":
			c.add(n, new(*key), value)
		case merged != nil:
			c.report(pairs[i].Line, pairs[i].Column, `the key "<<" is repeated; write one, with a list: <<: [*a, *b]`)
		case value.kind == list:
			merged = value.items
		default:
			merged = []*Node{value}
		}
	}
	for _, from := range merged {
		if from.kind != mapping && from.kind != broken {
			c.report(int(n.line), int(n.column), `"<<" merges keys with values, not %s`, from.kind)
		}
		for _, f := range from.fields {
			if n.field(f.key.text) == nil {
				n.fields = append(n.fields, f)
			}
		}
	}
}
