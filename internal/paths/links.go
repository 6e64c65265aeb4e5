package paths

import (
	"path"
	"strings"
)

// Fixed returns the folder that the pattern begins at, and the names below it that
// it spells with no wildcard. The folder is empty where it is missing.
func (p *Pattern) Fixed(f Folders) (folder string, names []string) {
	for name := range strings.SplitSeq(p.glob, "/") {
		if name == "" || strings.ContainsAny(name, `*?[{\`) {
			break
		}
		names = append(names, name)
	}
	return p.base(f), names
}

func (p *Pattern) base(f Folders) string {
	base := [...]string{atRoot: f.Root, atHome: f.Home, atDisk: "/"}[p.anchor]
	for i := 0; i < p.up && base != ""; i++ {
		base = path.Dir(base)
	}
	return base
}
