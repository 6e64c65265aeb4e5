package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/bylaw/bylaw/policy"
)

// stream answers one request a line, until the input ends. Blank lines are skipped.
func (s *session) stream(ctx context.Context, in io.Reader, out *bufio.Writer) error {
	lines := bufio.NewReaderSize(flushFirst{in, out}, 64<<10)
	var long, answer []byte
	for ended := false; !ended; {
		line, err := lines.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			long, err = readRest(lines, append(long[:0], line...))
			line = long
		}
		if ended = errors.Is(err, io.EOF); err != nil && !ended {
			return err
		}
		if len(line) <= policy.MaxRequestSize {
			line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		}
		if len(line) > 0 {
			answer = append(s.decideLine(ctx, line).AppendJSON(answer[:0]), '\n')
			if _, err := out.Write(answer); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *session) decideLine(ctx context.Context, line []byte) policy.Answer {
	request, err := policy.ParseRequest(line)
	if err == nil {
		return s.decide(ctx, request)
	}
	invalid := policy.Invalid(err.Error())
	s.viewer.For(policy.Subject{}).Report(policy.Event{Answer: invalid})
	return invalid
}

// readRest reads to the end of a line, and keeps no more than it takes to
// refuse one that is too long.
func readRest(lines *bufio.Reader, line []byte) ([]byte, error) {
	for {
		part, err := lines.ReadSlice('\n')
		if len(line) <= policy.MaxRequestSize {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

// flushFirst sends the answers so far before each read that could wait.
type flushFirst struct {
	in  io.Reader
	out *bufio.Writer
}

func (f flushFirst) Read(p []byte) (int, error) {
	if err := f.out.Flush(); err != nil {
		return 0, err
	}
	return f.in.Read(p)
}
