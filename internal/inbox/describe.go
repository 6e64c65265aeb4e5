package inbox

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bylaw/bylaw/approval"
	"github.com/bylaw/bylaw/internal/text"
)

// How much is shown before the person asks for the rest.
const (
	argumentBytes = 4000
	blockLines    = 200
	blockBytes    = 16 << 10
)

const (
	bold  = "1"
	red   = "31"
	green = "32"
)

func paint(colour bool, style, s string) string {
	if !colour || style == "" {
		return s
	}
	return "\x1b[" + style + "m" + s + "\x1b[0m"
}

// block is an argument, or a pair of them, that is shown line by line.
type block struct {
	label, text string
	isDiff      bool
}

type arguments map[string]jsontext.Value

// describe returns a request with an edit as a diff, and a text of several lines as those
// lines. Unless all is set it may cut them short, and says whether it is whole.
func describe(r *approval.Request, all, colour bool) (shown string, whole bool) {
	rest := *r
	var blocks []block
	// Arguments that are not one plain object, as with a repeated name, are shown as they came.
	var args arguments
	if json.Unmarshal([]byte(r.Args), &args) == nil {
		blocks = slices.Concat(args.takeEdit(), args.takeEdits(), args.takeTexts())
	}
	if blocks != nil {
		others, _ := json.Marshal(args, json.Deterministic(true)) // they have just been read
		rest.Args = string(others)
	}
	everything := rest.Describe(0)
	shown = everything
	if !all {
		shown = rest.Describe(argumentBytes)
	}
	whole = shown == everything

	// The blocks are arguments, so they come before the context. No value can begin a line.
	argumentsEnd := len(shown)
	if i := strings.Index(shown, "\nContext:\n"); i >= 0 {
		argumentsEnd = i + 1
	}
	var out strings.Builder
	out.WriteString(shown[:argumentsEnd])
	for _, b := range blocks {
		whole = b.write(&out, all, colour) && whole
	}
	out.WriteString(shown[argumentsEnd:])
	return out.String(), whole
}

func (b block) write(out *strings.Builder, all, colour bool) (whole bool) {
	out.WriteString("  " + text.Visible(b.label) + ":\n")
	lines, written := strings.Split(strings.TrimSuffix(b.text, "\n"), "\n"), 0
	for i, line := range lines {
		written += len(line)
		if !all && (i == blockLines || written > blockBytes) {
			fmt.Fprintf(out, "  [cut short: %d more lines]\n", len(lines)-i)
			return false
		}
		style := ""
		if b.isDiff && line != "" {
			style = map[byte]string{'+': green, '-': red}[line[0]]
		}
		// The bar keeps a line from passing for one of the inbox's own.
		out.WriteString("  | " + paint(colour, style, visibleWithTabs(line)) + "\n")
	}
	return true
}

func visibleWithTabs(line string) string {
	parts := strings.Split(line, "\t")
	for i := range parts {
		parts[i] = text.Visible(parts[i])
	}
	return strings.Join(parts, "\t")
}

func (a arguments) text(name string) (s string, isText bool) {
	isText = a[name].Kind() == '"' && json.Unmarshal(a[name], &s) == nil
	return s, isText
}

// editNames has the names that tools give to the text that they replace, and to its replacement.
var editNames = [][2]string{{"old_string", "new_string"}, {"oldString", "newString"}, {"oldText", "newText"}, {"old_str", "new_str"}}

// takeEdit removes an edit's two texts, and returns their diff.
func (a arguments) takeEdit() (blocks []block) {
	for _, names := range editNames {
		old, hasOld := a.text(names[0])
		replacement, hasNew := a.text(names[1])
		if !hasOld || !hasNew || old == replacement {
			continue
		}
		delete(a, names[0])
		delete(a, names[1])
		// The texts are parts of a file, so the diff's headers and line numbers would mislead.
		diff := udiff.Unified("", "", old+"\n", replacement+"\n")
		var lines []string
		for _, line := range strings.Split(diff, "\n")[3:] {
			if strings.HasPrefix(line, "@@") {
				line = "..."
			}
			lines = append(lines, line)
		}
		blocks = append(blocks, block{names[0] + " -> " + names[1], strings.Join(lines, "\n"), true})
	}
	return blocks
}

// takeEdits does the same for a list of edits, if each holds nothing else.
func (a arguments) takeEdits() (blocks []block) {
	var edits []arguments
	if json.Unmarshal(a["edits"], &edits) != nil || len(edits) == 0 {
		return nil
	}
	for _, edit := range edits {
		own := edit.takeEdit()
		if own == nil || len(edit) > 0 {
			return nil
		}
		blocks = append(blocks, own...)
	}
	delete(a, "edits")
	return blocks
}

// takeTexts removes and returns the texts of several lines, such as a script, a patch or a new file.
func (a arguments) takeTexts() (blocks []block) {
	for _, name := range slices.Sorted(maps.Keys(a)) {
		if s, _ := a.text(name); strings.Contains(s, "\n") {
			isPatch := strings.HasPrefix(s, "*** Begin Patch") || strings.HasPrefix(s, "--- ") || strings.HasPrefix(s, "diff ")
			blocks = append(blocks, block{name, s, isPatch})
			delete(a, name)
		}
	}
	return blocks
}
