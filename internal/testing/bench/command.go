package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func (n *names) command() []comparison {
	return []comparison{{"stream/1000", n.stream}, {"start", start}, {"hook/500", hookCommand}, {"hook/500-when", hookCondition}}
}

var scratch = sync.OnceValue(func() string {
	folder := must(os.MkdirTemp("", "bylaw-bench"))
	cleanups = append(cleanups, func() { _ = os.RemoveAll(folder) })
	return folder
})

func scratchFile(name string, content []byte) string {
	file := filepath.Join(scratch(), name)
	return must(file, os.WriteFile(file, content, 0o600))
}

// build compiles a program in the root module, as "go install" would.
func build(name, source string) string {
	program := filepath.Join(scratch(), name)
	execute(nil, nil, "go", "build", "-C", "../../..", "-o", program, source)
	return program
}

var bylawCommand = sync.OnceValue(func() string { return build("bylaw", "./examples/bylaw") })

var emptyProgram = sync.OnceValue(func() string {
	return build("empty", scratchFile("empty.go", []byte("package main\n\nfunc main() {}\n")))
})

func execute(in io.Reader, out io.Writer, program string, args ...string) {
	cmd := exec.Command(program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, os.Stderr
	must(0, cmd.Run())
}

// stream gives the time for each line of a file, with the command's start and load shared among them.
func (n *names) stream() []contender {
	const copies = 60
	w := n.toolWorkload(1_000)
	policies := scratchFile("stream.yaml", w.yaml())
	requests := scratchFile("requests.jsonl", bytes.Repeat(append(bytes.Join(w.requestLines(), []byte("\n")), '\n'), copies))
	reading := func(read func(io.Reader)) {
		file := must(os.Open(requests))
		read(file)
		must(0, file.Close())
	}
	decide := func(in io.Reader, out io.Writer) {
		execute(in, out, bylawCommand(), "decide", "--json", "-p", policies)
	}

	var answers bytes.Buffer
	reading(func(in io.Reader) { decide(in, &answers) })
	ours := w.bylaw()
	for i := range copies * queryCount {
		want := fmt.Appendf(nil, `"effect":%q`, ours.decide(w.queries[i%queryCount]))
		if answer := must(answers.ReadBytes('\n')); !bytes.Contains(answer, want) {
			panic(fmt.Sprintf("line %d of the stream lacks %s: %s", i+1, want, answer))
		}
	}

	perLine := func(name string, started float64, read func(io.Reader)) contender {
		return contender{name, func(b *testing.B) {
			for range b.N {
				reading(read)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*copies*queryCount), figure)
			b.ReportMetric(started, processes)
		}}
	}
	return []contender{
		perLine("bylaw", 1, func(in io.Reader) { decide(in, nil) }),
		perLine("scanning", 0, func(in io.Reader) {
			lines := bufio.NewScanner(in)
			for lines.Buffer(make([]byte, 64<<10), 0); lines.Scan(); {
				if !jsontext.Value(lines.Bytes()).IsValid() {
					panic("a request is not JSON")
				}
			}
			must(0, lines.Err())
		}),
	}
}

// start is one whole run of the command, which must end in an allow.
func start() []contender {
	running := func(name, program string, args ...string) contender {
		return contender{name, func(b *testing.B) {
			for range b.N {
				execute(nil, nil, program, args...)
			}
			b.ReportMetric(1, processes)
		}}
	}
	return []contender{
		running("bylaw", bylawCommand(), "decide", "-p", "../../../examples/policies", "--tenant", "acme", "--tool", "mcp:github/get_me"),
		running("an empty Go program", emptyProgram()),
	}
}
