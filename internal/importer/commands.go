package importer

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/bylaw/bylaw/internal/match/shell"
	"github.com/bylaw/bylaw/tools"
)

// shells are the programs whose scripts bylaw decides in their place.
var shells = []string{"sh", "ash", "dash", "bash", "rbash", "ksh", "mksh", "zsh", "pwsh", "powershell", "eval", "trap"}

// wrappers are the programs that need no allow of their own in bylaw.
var wrappers = []string{
	"builtin", "busybox", "caffeinate", "chronic", "command", "env", "exec", "gtimeout", "gxargs", "ionice", "nice", "nocorrect",
	"noglob", "nohup", "setsid", "stdbuf", "taskset", "time", "timeout", "toybox", "unbuffer", "watch", "xargs",
}

// These match where a command's text can begin and end in a line.
const (
	commandStart = `(^|[\s;&|(/\x60])`
	commandEnd   = `($|[\s;&|)\x60])`
)

// mayLeaveProject matches what follows a cd to the home folder, to an absolute path or through "..".
const mayLeaveProject = `\s*($|[;&|\n])|\s+[\x22\x27]?([-/~]|\S*\.\.)`

// commandCondition is for a pattern of a command's text, in which "*" is any text, spaces
// included. With more set, further words may follow.
func commandCondition(pattern string, more bool) condition {
	c := condition{wide: wideCommand(pattern)}
	if narrow, ok := narrowCommand(pattern, more); ok {
		c.narrow = []tools.Rule{narrow}
	} else {
		c.loss = "it is not the fixed words of one command"
	}
	return c
}

// wildcardCommand is for a pattern whose final " *" also matches the bare command.
func wildcardCommand(pattern string) condition {
	pattern = strings.TrimSpace(pattern)
	if strings.Trim(pattern, "*") == "" {
		return always
	}
	if head, more := strings.CutSuffix(pattern, " *"); more && !strings.Contains(head, "*") {
		return commandCondition(strings.TrimSpace(head), true)
	}
	return commandCondition(pattern, strings.HasSuffix(pattern, "*"))
}

// isPlain reports whether the shell would read a text as it stands, apart from its stars.
func isPlain(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(" _./:=@%+,^*-", r)
	})
}

func isCommand(s string) bool {
	_, complaint := shell.Compile(s)
	return complaint == ""
}

// cutAssignments splits the names of a command's leading variables from the rest.
func cutAssignments(pattern string) (names []string, rest string) {
	for rest = pattern; ; {
		word, after, _ := strings.Cut(rest, " ")
		name, _, assigns := strings.Cut(word, "=")
		if !assigns || !shell.IsVariable(name) {
			return names, rest
		}
		names, rest = append(names, name), strings.TrimSpace(after)
	}
}

// spellFinalColon keeps the loader from taking a final ":*" for Claude Code's form of a prefix.
func spellFinalColon(command string) string {
	if head, ends := strings.CutSuffix(command, ":*"); ends {
		return head + "':'*"
	}
	return command
}

func narrowCommand(pattern string, more bool) (_ tools.Rule, ok bool) {
	variables, command := cutAssignments(pattern)
	narrow := tools.Rule{Command: []string{spellFinalColon(command)}, Exact: !more, Env: variables}
	if variables == nil {
		return narrow, isCommand(narrow.Command[0])
	}
	// The key env admits any value, or none, so the line is also held to the original's text.
	expression := "^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, `[\w./:-]*`)
	if more {
		expression += `( [\w ./:=@,-]*)?`
	}
	narrow.When = lineMatches(expression + "$")
	return narrow, isPlain(pattern) && isCommand(narrow.Command[0])
}

func wideCommand(pattern string) (wide []tools.Rule) {
	_, command := cutAssignments(pattern)
	program, _, _ := strings.Cut(command, " ")
	parsed := command
	if isPlain(command) {
		parsed = spellFinalColon(spreadStars(command))
	}
	knowsProgram := !strings.HasPrefix(program, "*") && isCommand(parsed)
	if knowsProgram {
		wide = append(wide, tools.Rule{Command: []string{parsed}})
	}
	// A rule for a shell's bare name leaves out the scripts that bylaw can read.
	if !knowsProgram || !isPlain(command) || strings.Contains(program, "*") || slices.Contains(shells, parsed) {
		wide = append(wide, tools.Rule{When: lineMatches(textExpression(pattern))})
	} else if hasOptionAfterStar(command) {
		wide = append(wide, tools.Rule{When: inQuotedText(command)})
	}
	return wide
}

// spreadStars restates a pattern whose stars span words. In an ask or a deny, an option or
// a word with a star may stand anywhere, so each other word after the first star gets stars.
func spreadStars(pattern string) string {
	head, tail, starred := strings.Cut(pattern, "*")
	if !starred {
		return strings.Join(strings.Fields(head), " ")
	}
	words := strings.Fields(head)
	if len(words) > 0 && !strings.HasSuffix(head, " ") {
		words[len(words)-1] += "*"
	}
	for field := range strings.FieldsSeq("*" + tail) {
		if strings.HasPrefix(field, "-") && !strings.Contains(strings.TrimSuffix(field, "*"), "*") {
			words = append(words, field)
			continue
		}
		for part := range strings.FieldsFuncSeq(field, func(r rune) bool { return r == '*' }) {
			words = append(words, "*"+part+"*")
		}
	}
	return strings.Join(words, " ")
}

// textExpression is a regular expression that finds a pattern's text anywhere in a line.
func textExpression(pattern string) string {
	expression := regexp.QuoteMeta(strings.Join(strings.Fields(strings.Trim(pattern, "*")), " "))
	expression = strings.NewReplacer(`\*`, ".*", " ", `\s+`, `'`, `[\x22\x27]?`, `"`, `[\x22\x27]?`).Replace(expression)
	if !strings.HasPrefix(pattern, "*") {
		expression = commandStart + expression
	}
	if !strings.HasSuffix(pattern, "*") {
		expression += commandEnd
	}
	return "(?is)" + expression
}

// optionBeforeSubcommand is a regular expression for an option that stands among a
// command's leading words, as in "git -C api commit". It is empty if there is no such place.
func optionBeforeSubcommand(command string) string {
	words := strings.Fields(command)
	plain := 1
	for plain < len(words) && !strings.HasPrefix(words[plain], "-") && !strings.Contains(words[plain], "*") {
		plain++
	}
	if plain == 1 {
		return ""
	}
	// No program in bylaw's table has subcommands at a greater depth.
	const deepest = 3
	between := ""
	for _, word := range slices.Backward(words[1:min(plain-1, deepest)]) {
		between = `(\s+` + regexp.QuoteMeta(word) + between + ")?"
	}
	return regexp.QuoteMeta(words[0]) + between + `\s+[-+]`
}

func lineMatches(expression string) string {
	return "args.command.matches(" + celString(expression) + ")"
}

// celString writes a text in CEL, raw where that can be, so that an expression stays readable.
func celString(s string) string {
	if strconv.CanBackquote(s) && !strings.Contains(s, `"`) {
		return `r"` + s + `"`
	}
	return strconv.Quote(s)
}

// argumentMatches is a condition on the text of an argument that may be missing.
func argumentMatches(name, expression string) string {
	key := strconv.Quote(name)
	return key + " in args && string(args[" + key + "]).matches(" + celString(expression) + ")"
}

// wildcardExpression is a regular expression for a whole text, where "*" is any text.
func wildcardExpression(pattern string) string {
	return "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$"
}
