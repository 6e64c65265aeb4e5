package toolargs

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// usualNames says what an argument holds, by its name in lower case with no "_" or "-".
var usualNames = sync.OnceValue(func() map[string]kind {
	names := map[string]kind{"url": linksOrHosts, "urls": links, "uri": links, "uris": links}
	for name := range strings.FieldsSeq("source sources destination dest src dst") {
		names[name] = files
	}
	for role := range strings.FieldsSeq("- source src destination dest dst target input output out old new from to local absolute relative save notebook") {
		for noun := range strings.FieldsSeq("path file filepath filename dir dirpath directory directorypath folder folderpath") {
			name := strings.TrimPrefix(role, "-") + noun
			names[name], names[name+"s"] = files, files
		}
	}
	names["directories"] = files
	return names
})

// usualKind says what an argument of some name usually holds.
func usualKind(name []byte) (holds kind, known bool) {
	var room [32]byte
	plain := room[:0]
	for len(name) > 0 && len(plain) < len(room)-utf8.UTFMax {
		r, size := utf8.DecodeRune(name)
		name = name[size:]
		if r != '_' && r != '-' {
			plain = utf8.AppendRune(plain, unicode.ToLower(unicode.ToUpper(r)))
		}
	}
	holds, known = usualNames()[string(plain)]
	return holds, known
}

// readUsual takes the arguments that the tool does not list, and that have a usual name.
func (c *call) readUsual() {
	first := len(c.words)
	for i := range c.from.Len() {
		name := c.from.Name(i)
		holds, known := usualKind(name)
		if !known || holds != files && !c.tool.usualURLs {
			continue
		}
		if !slices.ContainsFunc(c.tool.arguments, func(a argument) bool { return a.name == string(name) }) {
			c.words = append(c.words, c.block.Keep(name))
		}
	}
	// The order is then the same for arguments that came as JSON and as a map.
	slices.Sort(c.words[first:])
	for _, name := range slices.Compact(c.words[first:]) {
		c.scratch = append(c.scratch[:0], name...)
		holds, _ := usualKind(c.scratch)
		c.read(argument{name, holds, c.tool.usualPaths}, c.tool.guesses)
	}
}
