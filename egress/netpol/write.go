package netpol

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

type writer struct{ out []byte }

func (w *writer) line(depth int, format string, args ...any) {
	w.out = append(fmt.Appendf(append(w.out, strings.Repeat("  ", depth)...), format, args...), '\n')
}

func (w *writer) service(s Service, protocols ...string) {
	w.line(2, "- to:")
	w.line(4, "- namespaceSelector: %s", selector(map[string]string{"kubernetes.io/metadata.name": s.Namespace}))
	w.line(5, "podSelector: %s", selector(s.Pods))
	w.ports(s.Ports, protocols...)
}

// blocks writes nothing for no blocks, since a rule with no peer opens everything.
func (w *writer) blocks(blocks []*ipBlock, ports []uint16) {
	for i, block := range blocks {
		if i == 0 {
			w.line(2, "- to:")
		}
		w.line(4, "- ipBlock:")
		w.line(6, "cidr: %q", block.cidr)
		for j, except := range block.except {
			if j == 0 {
				w.line(6, "except:")
			}
			w.line(7, "- %q", except)
		}
	}
	if blocks != nil {
		w.ports(ports, "TCP")
	}
}

func (w *writer) ports(ports []uint16, protocols ...string) {
	for i, port := range ports {
		if i == 0 {
			w.line(3, "ports:")
		}
		for _, protocol := range protocols {
			w.line(4, "- {protocol: %s, port: %d}", protocol, port)
		}
	}
}

func selector(labels map[string]string) string {
	if len(labels) == 0 {
		return "{}"
	}
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, strconv.Quote(key)+": "+strconv.Quote(labels[key]))
	}
	return "{matchLabels: {" + strings.Join(pairs, ", ") + "}}"
}
